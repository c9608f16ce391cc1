//! Finds a source's props, and when a hand holds one.

use std::ops::Range;

use glam::{Affine3A, Quat, Vec3};
use rigcast_anim::JointKind;
use rigcast_math::signal::{smooth, true_runs};
use rigcast_rig::{ChainId, FrameId, JointId, Part, Side};

use super::Analysis;
use super::hands::extent;

/// Leg lengths from a palm to what it holds: to its mesh, or to its node where it has none.
const MAX_GAP: [f32; 2] = [0.13, 0.45];
/// A grip slips by less than so many leg lengths a second, and by this fraction of the prop's own speed.
const MAX_SLIP: f32 = 0.12;
const SLIP_FRACTION: f32 = 0.25;
/// A shorter touch is no grip, and a shorter break does not end one.
const MIN_SECONDS: f32 = 0.15;
/// Leg lengths that a prop goes, at the least, while it is carried.
const MIN_TRAVEL: f32 = 0.01;
/// More bare nodes than this that move beside a skeleton are its markers or controls.
const MAX_BARE_NODES: usize = 4;
const CONTROL_WORDS: [&str; 9] = ["ik", "ctrl", "control", "effector", "target", "pole", "goal", "marker", "camera"];

/// A rigid thing that moves by itself in a source's file.
pub struct Prop {
    pub node: JointId,
    /// From its node's own space to model space at rest.
    pub rest: Affine3A,
    /// The box around its meshes, in its node's own space.
    pub bounds: Option<[Vec3; 2]>,
    /// By frame, its rotation from rest and its position.
    pub poses: Vec<(Quat, Vec3)>,
}

/// When one hand holds a prop.
pub struct Hold {
    pub arm: ChainId,
    pub spans: Vec<Range<usize>>,
    /// By frame, from the prop's node to the palm.
    pub offsets: Vec<Vec3>,
}

fn is_control(name: &str) -> bool {
    let (name, has_ik) = (name.to_lowercase(), name.contains("IK"));
    let mut words = name.split(|letter: char| !letter.is_alphabetic());
    has_ik || words.any(|word| word == CONTROL_WORDS[0]) || CONTROL_WORDS[1..].iter().any(|word| name.contains(word))
}

impl Prop {
    pub fn new(analysis: &Analysis, node: JointId) -> Self {
        let rig = &analysis.source.rig;
        let world = rig.skeleton.world(rig.tree.file_rest_pose());
        let below = analysis.source.loose_meshes.iter().filter(|mesh| rig.tree.is_ancestor_or_self(node, mesh.joint));
        let corners = below.flat_map(|mesh| {
            let to_node = world[node.index()].inverse() * world[mesh.joint.index()];
            box_points([mesh.low, mesh.high]).map(move |point| to_node.transform_point3(point))
        });
        Self {
            node,
            rest: rig.spec.space().file_to_model() * world[node.index()],
            bounds: corners.map(|at| [at; 2]).reduce(|[low, high], [at, _]| [low.min(at), high.max(at)]),
            poses: analysis.motion.frame_ids().map(|frame| analysis.motion.joint(frame, node)).collect(),
        }
    }

    /// From its node's own space to model space, in a pose and at a size.
    pub fn matrix(&self, (rotation, position): (Quat, Vec3), size: f32) -> Affine3A {
        Affine3A::from_scale_rotation_translation(Vec3::splat(size), rotation, position)
            * Affine3A::from_mat3(self.rest.matrix3.into())
    }

    /// Points on its box, in its node's own space.
    pub fn outline(&self) -> Vec<Vec3> {
        self.bounds.into_iter().flat_map(box_points).collect()
    }

    /// Those that are no part of the skeleton, and that a hand of one of the performers carries.
    pub fn held_by(owner: &Analysis, performers: &[&Analysis]) -> Vec<Self> {
        let (rig, keyed) = (&owner.source.rig, &owner.motion.keyed);
        let (tree, kind) = (&rig.tree, |joint: JointId| rig.skeleton.joints()[joint.index()].kind);
        let is_loose = |&joint: &JointId| {
            (keyed[joint].offset || keyed[joint].rotation)
                && !tree.is_ancestor_or_self(rig.pelvis, joint)
                && !tree.is_ancestor_or_self(joint, rig.pelvis)
                && !is_control(&rig.labels[joint])
        };
        let in_skeleton = |joint: JointId| {
            let is_shared =
                |above: JointId| kind(above) == JointKind::Bone && tree.is_ancestor_or_self(above, rig.pelvis);
            tree.ancestors_and_self(joint).any(is_shared)
        };
        let carriers =
            owner.source.loose_meshes.iter().filter_map(|mesh| tree.ancestors_and_self(mesh.joint).find(is_loose));
        let mut nodes: Vec<JointId> = carriers.collect();
        // A bone with no mesh that stands beside the skeleton's own top is one of its controls.
        let is_bare = |&joint: &JointId| {
            (kind(joint) == JointKind::Other || rig.skeleton.parent(joint.index()).is_none())
                && !in_skeleton(joint)
                && !nodes
                    .iter()
                    .any(|&node| tree.is_ancestor_or_self(node, joint) || tree.is_ancestor_or_self(joint, node))
        };
        let bare: Vec<JointId> = tree.file_joints().filter(is_loose).filter(is_bare).collect();
        nodes.extend(bare.iter().filter(|_| bare.len() <= MAX_BARE_NODES));
        nodes.sort_unstable();
        nodes.dedup();
        let is_carried = |prop: &Self| {
            let holds = performers.iter().flat_map(|performer| prop.holds(performer));
            holds.flat_map(|hold| hold.spans).any(|span| prop.travels(span, owner.leg_length()))
        };
        nodes.into_iter().map(|node| Self::new(owner, node)).filter(is_carried).collect()
    }

    fn travels(&self, frames: Range<usize>, leg_length: f32) -> bool {
        let path: Vec<Vec3> = self.poses[frames].iter().map(|(_, position)| *position).collect();
        extent(&path) > MIN_TRAVEL * leg_length
    }

    fn gap(&self, frame: usize, point: Vec3) -> f32 {
        let matrix = self.matrix(self.poses[frame], 1.0);
        let [low, high] = self.bounds.unwrap_or_default();
        matrix.transform_point3(matrix.inverse().transform_point3(point).max(low).min(high)).distance(point)
    }

    /// One for each hand of a performer that ever holds it.
    pub fn holds(&self, performer: &Analysis) -> Vec<Hold> {
        let (calibrated, leg_length) = (&performer.calibrated, performer.leg_length());
        let (least, max_gap) = (performer.frames_in(MIN_SECONDS), MAX_GAP[usize::from(self.bounds.is_none())]);
        let speeds = |path: &mut dyn Iterator<Item = Vec3>| -> Vec<f32> {
            let path = smooth(&path.collect::<Vec<_>>(), performer.frames_in(0.03));
            let step = |frame: usize| path[frame.saturating_sub(1)].distance(path[(frame + 1).min(path.len() - 1)]);
            (0..path.len()).map(|frame| 0.5 * step(frame) * performer.fps() / leg_length).collect()
        };
        let own_speeds = speeds(&mut self.poses.iter().map(|(_, position)| *position));
        let hold = |side: Side| {
            let arm = calibrated.rig.part_index(Part::Arm(side))?;
            let hand = calibrated.rig.chains[arm].end();
            let palms = performer.motion.path(hand, calibrated.limb_skin(arm)?.palm);
            let offsets: Vec<Vec3> =
                palms.iter().zip(&self.poses).map(|(palm, (_, position))| palm - position).collect();
            // A ball that is tracked as a point does not turn with the hand, and a hand may turn on a handle.
            let on_prop = speeds(&mut offsets.iter().zip(&self.poses).map(|(offset, pose)| pose.0.inverse() * offset));
            let in_hand = |(frame, offset): (usize, &Vec3)| {
                performer.motion.joint(FrameId::new(frame), hand).0.inverse() * offset
            };
            let in_hand = speeds(&mut offsets.iter().enumerate().map(in_hand));
            let is_near = |frame: usize| self.gap(frame, palms[frame]) < max_gap * leg_length;
            let grips =
                |frame: usize| on_prop[frame].min(in_hand[frame]) < MAX_SLIP + SLIP_FRACTION * own_speeds[frame];
            let mut held: Vec<bool> = (0..palms.len()).map(|frame| grips(frame) && is_near(frame)).collect();
            for pause in true_runs(&held.iter().map(|held| !held).collect::<Vec<_>>()) {
                if pause.len() < least && pause.start > 0 && pause.end < held.len() {
                    held[pause].fill(true);
                }
            }
            let mut spans = true_runs(&held);
            // With no mesh to touch, only moving together shows a grip.
            spans.retain(|span| {
                span.len() >= least.min(held.len()) && (self.bounds.is_some() || self.travels(span.clone(), leg_length))
            });
            (!spans.is_empty()).then_some(Hold { arm, spans, offsets })
        };
        Side::BOTH.into_iter().filter_map(hold).collect()
    }
}

/// The corners of a box, and the middles of its edges and faces.
fn box_points([low, high]: [Vec3; 2]) -> impl Iterator<Item = Vec3> {
    let shares = (0..27).map(|index| Vec3::new((index % 3) as f32, (index / 3 % 3) as f32, (index / 9) as f32) * 0.5);
    shares.filter(|shares| *shares != Vec3::splat(0.5)).map(move |shares| low + (high - low) * shares)
}
