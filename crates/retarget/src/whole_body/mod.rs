//! What ops use to state constraints on the whole body, and how the target's segments may move to meet them.
//!
//! An op does not move the body itself. It binds a [`Rule`], and switches that on in each frame that it runs. The
//! `solve` op then asks every rule for its constraints, and resolves them together.

mod arms;
mod joints;
mod report;
mod sites;

use std::sync::Arc;

use glam::Vec3;
use rigcast_collide::{Obstacle, PosedBody, SegmentSet};
use rigcast_ik::{Constraint, Help, JointFrame, Priority, Problem, Term};
use rigcast_rig::{DocumentPath, FrameId, JointId, PoseView, Rig};

use crate::frame::PosedPartner;
use crate::pair::RigPair;
pub use arms::{Arm, ArmPair};
pub use joints::BodyJoints;
pub use report::{Miss, MissKind, MissLog};
pub use sites::{MAX_SITES, Site};

/// States constraints on one frame, from that frame's poses alone: so the same pose always gives the same result.
pub trait Rule: Send + Sync {
    fn max_constraints(&self) -> usize;

    /// Measures the source, and asks the same of the target. It must not allocate.
    fn state(&self, frame: &mut BodyFrame);

    /// The seconds over which its corrections are to come and go.
    fn ease(&self) -> f32;

    /// Whether it keeps the skin out of the floor, which must then hold between keys too.
    fn is_ground(&self) -> bool {
        false
    }

    /// Whether its constraints may move the pelvis.
    fn moves_pelvis(&self) -> bool {
        false
    }
}

/// A rule, with the op that it is of.
#[derive(Clone)]
pub struct BoundRule {
    pub rule: Arc<dyn Rule>,
    pub op: String,
    pub path: DocumentPath,
}

/// Both bodies in one frame. Each stands on the plane Y = 0, with its pelvis over the origin.
pub struct BodyFrame {
    pub source: PosedBody,
    pub problem: Problem,
    /// Where that origin is in the source's model space, and in the target's.
    source_origin: Vec3,
    pub origin: Vec3,
    /// Of the rule that is being stated: its place among the plan's, and its op's weight.
    pub rule: usize,
    pub strength: f32,
    /// By partner, whether its pose is final.
    pub solved_partners: Vec<bool>,
}

/// Poses a body in the space that has its origin at `origin`.
pub fn set_pose<const N: usize>(body: &mut PosedBody, rig: &Rig, pose: PoseView<N>, lane: usize, origin: Vec3) {
    body.set_pose(|joint| {
        let joint = JointId::new(joint);
        (pose.rotation[joint].lane(lane), rig.tree.rest_position(joint), pose.position[joint].lane(lane) - origin)
    });
}

impl BodyFrame {
    pub fn new(pair: &RigPair, max_constraints: usize) -> Self {
        let bodies =
            |pair: &RigPair| [&pair.source, &pair.target].map(|own| PosedBody::new(own.segmented().body.clone()));
        let [mut source, mut target] = bodies(pair);
        (source.partners, target.partners) =
            pair.partners.iter().map(|(_, partner)| <(_, _)>::from(bodies(partner))).unzip();
        let frames = vec![JointFrame::default(); target.body().segments().len()];
        let problem = Problem { body: target, frames, constraints: Vec::with_capacity(max_constraints) };
        let (source_origin, origin, solved_partners) = Default::default();
        Self { source, problem, source_origin, origin, rule: 0, strength: 1.0, solved_partners }
    }

    /// Takes one lane of both poses, and forgets the constraints so far.
    pub fn set_poses<const N: usize>(&mut self, pair: &RigPair, [source, target]: [PoseView<N>; 2], lane: usize) {
        self.source_origin = source.position[pair.source.rig.pelvis].lane(lane).with_y(pair.source_floor);
        self.origin = target.position[pair.target.rig.pelvis].lane(lane).with_y(pair.target_floor);
        set_pose(&mut self.source, &pair.source.rig, source, lane, self.source_origin);
        set_pose(&mut self.problem.body, &pair.target.rig, target, lane, self.origin);
        self.problem.constraints.clear();
    }

    /// Puts the partners around the poses that it has, with their own floors on that plane.
    pub fn set_partners(&mut self, pair: &RigPair, partners: &[PosedPartner], frame: FrameId) {
        self.solved_partners.clear();
        for (place, ((_, own), posed)) in pair.partners.iter().zip(partners).enumerate() {
            let (source, origin) = (posed.source[frame.block()].joints(), self.source_origin.with_y(own.source_floor));
            set_pose(&mut self.source.partners[place], &own.source.rig, source, frame.lane(), origin);
            let (target, origin) = (posed.target.view(frame), self.origin.with_y(own.target_floor));
            set_pose(&mut self.problem.body.partners[place], &own.target.rig, target, frame.lane(), origin);
            self.solved_partners.push(posed.is_solved);
        }
    }

    pub fn target(&mut self) -> &mut PosedBody {
        &mut self.problem.body
    }

    pub fn add(&mut self, term: Term, priority: Priority, weight: f32, help: Help) {
        self.problem.constraints.push(Constraint { weight, help, ..Constraint::new(term, priority, self.rule) });
    }

    /// As [`Self::add`], for a term that the pose already meets.
    pub fn hold(&mut self, term: Term, priority: Priority, weight: f32, help: Help) {
        let constraint = Constraint { weight, help, is_hold: true, ..Constraint::new(term, priority, self.rule) };
        self.problem.constraints.push(constraint);
    }

    /// What to ask for, when `activation` of the way is to be gone from what the pose has to what is `wanted`.
    pub fn towards(&self, current: f32, wanted: f32, activation: f32) -> f32 {
        current + (wanted - current) * (activation * self.strength)
    }

    pub fn clearance(&mut self, segments: SegmentSet, obstacle: Obstacle, min: f32) -> Term {
        let current = if self.strength < 1.0 { self.target().distance(segments, obstacle, min) } else { min };
        Term::Clearance { segments, obstacle, min: self.towards(current, min, 1.0) }
    }
}

/// The target at rest on its floor, for measuring what overlaps there already.
pub fn target_at_rest(pair: &RigPair) -> PosedBody {
    let (target, mut body) = (&pair.target, PosedBody::new(pair.target.segmented().body.clone()));
    let floor = Vec3::Y * target.floor.unwrap_or(-1e3);
    body.set_pose(|joint| {
        let joint = JointId::new(joint);
        (target.standing.rotation[joint], target.rig.tree.rest_position(joint), target.standing.position[joint] - floor)
    });
    body
}

/// Turns a depth or a gap on the source into one on the target. It errs towards the smaller.
pub fn gap_ratio(pair: &RigPair) -> f32 {
    pair.size_ratio.min(pair.target.segmented().height / pair.source.segmented().height)
}

/// A skin that is only estimated is some centimetres out, so a gap that small in it counts as a touch.
pub fn trusted_gap(leg_length: f32, is_measured: bool, gap: f32) -> f32 {
    if is_measured { gap } else { gap * rigcast_math::signal::smoothstep(gap, 0.02 * leg_length, 0.09 * leg_length) }
}
