//! How freely each of the target's segments moves, and how far.

use glam::Vec3;
use rigcast_ik::{Freedom, Joint, JointFrame, correction_length};
use rigcast_math::simd::SimdVec3;
use rigcast_rig::{CalibratedRig, ChainId, JointId, Part, PoseView, SegmentKind, SegmentRole};

use crate::limb_ik::{Hinge, USUAL_LIMITS, bend_axis};

/// The most joints of a spine or a neck that bend. More would only share the same bend.
const MAX_BENDING_JOINTS: usize = 3;

/// A part's stiffness against a shoulder's, its steadiness in the world, and the radians that it may turn. A chain's
/// joints share its stiffness and its range.
struct Mobility(f32, f32, f32);

const PELVIS: Mobility = Mobility(6.0, 0.0, 1.0);
const SPINE: Mobility = Mobility(10.0, 0.0, 1.0);
const NECK: Mobility = Mobility(4.0, 0.0, 0.6);
const HEAD: Mobility = Mobility(3.0, 2.0, 0.7);
const CLAVICLE: Mobility = Mobility(5.0, 0.0, 0.45);
const UPPER_ARM: Mobility = Mobility(1.0, 0.0, 2.0);
const FOREARM: Mobility = Mobility(0.6, 0.3, 2.0);
const HAND: Mobility = Mobility(0.3, 0.2, 1.0);
const THIGH: Mobility = Mobility(1.5, 0.0, 1.4);
const SHIN: Mobility = Mobility(1.0, 0.0, 2.0);
const FOOT: Mobility = Mobility(0.4, 0.0, 0.9);
const APPENDAGE: Mobility = Mobility(0.3, 0.0, 3.0);

struct MovingJoint {
    segment: usize,
    parent: JointId,
    max_length: f32,
    /// For a knee or an elbow, with the radians between which it bends.
    hinge: Option<(Hinge, [f32; 2])>,
}

pub struct BodyJoints {
    /// By segment.
    pub joints: Vec<Joint>,
    moving: Vec<MovingJoint>,
}

fn hinge_of(calibrated: &CalibratedRig, role: &SegmentRole) -> Option<(Hinge, [f32; 2])> {
    let chain = &calibrated.rig.chains[role.chain?];
    let place = chain.joints.iter().position(|&joint| joint == role.joint)?;
    (place > 0 && matches!(role.kind, SegmentKind::Upper | SegmentKind::Lower)).then(|| {
        let hinge = Hinge {
            joints: [place - 1, place, place + 1].map(|place| chain.joints[place]),
            axis: calibrated.hinge_axis(chain, place),
        };
        (hinge, chain.limits.get(place - 1).copied().unwrap_or(USUAL_LIMITS))
    })
}

impl BodyJoints {
    /// `is_free` says which chains may move; it is asked with `None` for the pelvis.
    pub fn new(calibrated: &CalibratedRig, is_free: impl Fn(Option<ChainId>) -> bool) -> Self {
        let (rig, segmented, mut moving) = (&calibrated.rig, calibrated.segmented(), Vec::new());
        let joint = |(segment, role): (usize, &SegmentRole)| {
            let is_leg = role.chain.is_some_and(|chain| calibrated.legs.contains(&chain));
            let Mobility(mut stiffness, steadiness, mut range) =
                match (role.chain.map(|chain| rig.chains[chain].part), role.kind) {
                    (None, _) => PELVIS,
                    (Some(Some(Part::Spine)), SegmentKind::Trunk) => SPINE,
                    (Some(Some(Part::Neck)), SegmentKind::Trunk) => NECK,
                    (_, SegmentKind::Trunk) => CLAVICLE,
                    (_, SegmentKind::Head) => HEAD,
                    (_, SegmentKind::Upper) if is_leg => THIGH,
                    (_, SegmentKind::Lower) if is_leg => SHIN,
                    (_, SegmentKind::End | SegmentKind::Held) if is_leg => FOOT,
                    (_, SegmentKind::Upper) => UPPER_ARM,
                    (_, SegmentKind::Lower) => FOREARM,
                    (_, SegmentKind::End | SegmentKind::Held) => HAND,
                    (_, SegmentKind::Other) => APPENDAGE,
                };
            let mut bends = role.has_joint && is_free(role.chain);
            if matches!(role.kind, SegmentKind::Trunk | SegmentKind::Other) {
                let siblings = segmented.select(|other| other.has_joint && other.chain == role.chain);
                let count = siblings.iter().count().max(1);
                let stride = if role.kind == SegmentKind::Trunk { count.div_ceil(MAX_BENDING_JOINTS) } else { 1 };
                bends &= siblings.iter().step_by(stride).any(|bending| bending == segment);
                (stiffness, range) = (stiffness * count.div_ceil(stride) as f32, range / count.div_ceil(stride) as f32);
            }
            let hinge = hinge_of(calibrated, role);
            let freedom = match hinge {
                _ if !bends => Freedom::Fixed,
                _ if segment == 0 => Freedom::Free,
                Some(_) => Freedom::Hinge,
                None => Freedom::Ball,
            };
            let (parent, max_length) = (rig.tree.parent[role.joint], correction_length(range));
            moving.extend(bends.then_some(MovingJoint { segment, parent, max_length, hinge }));
            Joint { freedom, stiffness, steadiness: if role.has_joint { steadiness } else { 0.0 } }
        };
        let joints = segmented.roles.iter().enumerate().map(joint).collect();
        Self { joints, moving }
    }

    /// The segments that can move.
    pub fn moving(&self) -> impl ExactSizeIterator<Item = usize> + '_ {
        self.moving.iter().map(|joint| joint.segment)
    }

    /// Gives each moving segment its axes and bounds in one lane of a pose.
    pub fn set_frames<const N: usize>(&self, pose: PoseView<N>, lane: usize, frames: &mut [JointFrame]) {
        for joint in &self.moving {
            let axes = pose.rotation[joint.parent].lane(lane);
            let frame = &mut frames[joint.segment];
            *frame = JointFrame { axes, max_length: joint.max_length, ..JointFrame::default() };
            if let Some((Hinge { joints, axis }, [min, max])) = joint.hinge {
                let [base, middle, end] = joints.map(|joint| SimdVec3::<1>::from(pose.position[joint].lane(lane)));
                let axis = bend_axis(middle - base, end - middle, (pose.rotation[joints[0]].lane(lane) * axis).into());
                let bend = (middle - base).signed_angle_about(axis, end - middle).0[0];
                frame.axis = (axes.inverse() * axis.lane(0)).normalize_or(Vec3::X);
                frame.range = [(min - bend).min(0.0), (max - bend).max(0.0)].map(correction_length);
            }
        }
    }
}
