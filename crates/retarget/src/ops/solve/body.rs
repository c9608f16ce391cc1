//! Resolves every rule's constraints on one frame. A bake and live input both come here.

use glam::Vec3;

use rigcast_ik::{Constraint, Point, Priority, Solver, Term};
use rigcast_math::simd::{SimdFloat, SimdQuat, SimdVec3, vectorised};
use rigcast_rig::{ChainId, FrameId, JointId, TargetPose};

use super::limbs::Limb;
use crate::frame::{FrameView, PosedPartner};
use crate::pair::RigPair;
use crate::whole_body::{BodyFrame, BodyJoints, BoundRule, Rule};

/// Iterations for a frame that starts from no correction, and for one that starts from its neighbour's.
pub const COLD_ITERATIONS: usize = 90;
pub const WARM_ITERATIONS: usize = 3;
/// In body heights, the lever at whose end a held rotation counts: about a foot's length.
const HOLD_LEVER: f32 = 0.1;

/// Body heights that a pose changes by, at which a correction keeps as much to the last one as to none.
const BRISK_CHANGE: f32 = 0.1;
const MAX_INERTIA: f32 = 200.0;

/// The weight of the last correction as a prior. A body that keeps still must not go on looking for a better pose.
pub fn inertia(change: f32) -> f32 {
    (BRISK_CHANGE / change).min(MAX_INERTIA)
}

/// What keeps the ends of limbs on their goals while the body moves. Its constraints are stated from the goals, and
/// it stands among the rules to give them an op's name and an ease.
pub struct Holds {
    pub moves_pelvis: bool,
}

impl Rule for Holds {
    fn max_constraints(&self) -> usize {
        0
    }

    fn state(&self, _: &mut BodyFrame) {}

    fn ease(&self) -> f32 {
        0.0
    }

    fn moves_pelvis(&self) -> bool {
        self.moves_pelvis
    }
}

struct HeldLimb {
    chain: ChainId,
    end: usize,
    is_leg: bool,
    full_body: bool,
}

pub struct BodySolve {
    pub pair: RigPair,
    /// The holds come last.
    pub rules: Vec<BoundRule>,
    joints: BodyJoints,
    limbs: Vec<HeldLimb>,
    /// The joint of each segment that can move.
    moved: Vec<JointId>,
}

/// Which rules a frame is stated with.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Everything,
    /// The ground, and the goals that are held.
    Essentials,
}

/// The working memory for one frame at a time.
pub struct Workspace {
    pub frame: BodyFrame,
    pub solver: Solver,
}

impl BodySolve {
    pub fn new(pair: &RigPair, rules: Vec<BoundRule>, limbs: &[Limb]) -> Self {
        let (target, segmented) = (&pair.target, pair.target.segmented());
        let is_solved = |chain: ChainId| !target.rig.chains[chain].goal || limbs.iter().any(|limb| limb.chain == chain);
        let moves_pelvis = rules.iter().any(|bound| bound.rule.moves_pelvis());
        let joints = BodyJoints::new(target, |chain| chain.map_or(moves_pelvis, is_solved));
        let held = |limb: &Limb| {
            Some(HeldLimb {
                chain: limb.chain,
                end: segmented.end_of(limb.chain)?,
                is_leg: limb.is_leg,
                full_body: limb.full_body,
            })
        };
        let moved = joints.moving().map(|segment| segmented.roles[segment].joint).collect();
        Self { pair: pair.clone(), rules, joints, limbs: limbs.iter().filter_map(held).collect(), moved }
    }

    /// The controls are a correction for each joint that can move, the pelvis's translation, and then each limb's lift.
    pub fn first_lift_channel(&self) -> usize {
        3 * (self.moved.len() + 1)
    }

    pub fn ease(&self) -> f32 {
        self.rules.iter().map(|bound| bound.rule.ease()).fold(0.0, f32::max)
    }

    pub fn workspace(&self) -> Workspace {
        let segmented = self.pair.target.segmented();
        let constraints =
            self.rules.iter().map(|bound| bound.rule.max_constraints()).sum::<usize>() + 4 * self.limbs.len();
        Workspace {
            frame: BodyFrame::new(&self.pair, constraints),
            solver: Solver::new(&segmented.body, self.joints.joints.clone(), segmented.height, constraints),
        }
    }

    /// States a frame whose limbs are on their goals already.
    pub fn state<const N: usize>(
        &self,
        view: FrameView<N>,
        (partners, at): (&[PosedPartner], FrameId),
        scope: Scope,
        frame: &mut BodyFrame,
    ) {
        let pose = view.state.pose.joints();
        frame.set_poses(&self.pair, [view.source.joints(), pose], view.lane);
        frame.set_partners(&self.pair, if scope == Scope::Everything { partners } else { &[] }, at);
        self.joints.set_frames(pose, view.lane, &mut frame.problem.frames);
        for (index, (bound, weight)) in self.rules.iter().zip(&view.state.rule_weights).enumerate() {
            (frame.rule, frame.strength) = (index, weight.0[view.lane]);
            if frame.strength > 0.0 && (scope == Scope::Everything || bound.rule.is_ground()) {
                bound.rule.state(frame);
            }
        }
        self.hold_goals(view, frame);
    }

    fn hold_goals<const N: usize>(&self, view: FrameView<N>, frame: &mut BodyFrame) {
        let (tag, height) = (self.rules.len() - 1, self.pair.target.segmented().height);
        let mut paired: Option<(Point, f32)> = None;
        for limb in &self.limbs {
            let Some(goal) = &view.state.goals[limb.chain] else { continue };
            let [hold, on_floor, pair] =
                [goal.hold_weight, goal.floor_weight, goal.pair_weight].map(|weight| weight.0[view.lane]);
            let (point, origin) =
                (Point { segment: limb.end, position: frame.problem.body.pivot(limb.end) }, frame.origin);
            // A stiff constraint takes hold at a small weight, so the weight comes in late.
            let mut add = |term: Term, priority: Priority, weight: f32, is_hold: bool| {
                let constraint =
                    Constraint { weight: weight * weight * weight, is_hold, ..Constraint::new(term, priority, tag) };
                frame.problem.constraints.extend((weight > 0.0).then_some(constraint));
            };
            let at = |offset: Vec3, free_axis: Vec3| Term::Position { point, from: None, offset, free_axis };
            let priority = if limb.is_leg { Priority::Ground } else { Priority::User };
            if limb.full_body {
                add(at(goal.position.lane(view.lane) - origin, Vec3::ZERO), priority, 1.0, false);
            } else {
                add(at(point.position, Vec3::ZERO), priority, hold, true);
            }
            add(Term::Orientation { segment: limb.end, lever: HOLD_LEVER * height }, priority, hold.max(pair), true);
            add(at(point.position, Vec3::Y), Priority::Contact, on_floor, true);
            if let Some((from, weight)) = paired.filter(|_| pair > 0.0) {
                let offset = point.position - from.position;
                add(
                    Term::Position { point, from: Some(from), offset, free_axis: Vec3::ZERO },
                    Priority::User,
                    pair.min(weight),
                    true,
                );
            }
            paired = paired.or((pair > 0.0).then_some((point, pair)));
        }
    }

    pub fn write_controls(&self, solver: &Solver, correction: &[Vec3], controls: &mut [f32]) {
        let vectors = self.joints.moving().map(|segment| correction[segment]).chain([solver.translation(correction)]);
        vectors.zip(controls.chunks_mut(3)).for_each(|(vector, controls)| vector.write_to_slice(controls));
    }

    /// Leaves the pose's FK current.
    pub fn correct<const N: usize>(&self, pose: &mut TargetPose<N>, controls: &[SimdFloat<N>]) {
        let rig = &self.pair.target.rig;
        vectorised!(N, {
            let translation = SimdVec3::from_slice(&controls[3 * self.moved.len()..]);
            pose.set_position(&rig.tree, rig.pelvis, pose.position[rig.pelvis] + translation);
            for (&joint, controls) in self.moved.iter().zip(controls.chunks(3)) {
                let correction = SimdVec3::from_slice(controls);
                if !correction.is_zero() {
                    let rotation = SimdQuat { v: correction * 0.5, w: SimdFloat::ONE }.normalized();
                    pose.local_rotation[joint] = rotation * pose.local_rotation[joint];
                }
            }
        });
        pose.update_joints(&rig.tree, rig.tree.order());
    }
}
