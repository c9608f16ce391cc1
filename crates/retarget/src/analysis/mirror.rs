//! Swaps left for right in a source and its settings, before contacts are looked for.

use glam::Vec3;
use rigcast_anim::Curve;
use rigcast_math::geometry::mirrored;
use rigcast_math::simd::SimdQuat;
use rigcast_rig::{ByJoint, CalibratedRig, ClipSpec, JointId};

use super::Motion;

/// The name of the other side's twin, or the name itself.
pub fn opposite(name: &str) -> String {
    let words = [("Left", "Right"), ("left", "right")].into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
    let endings =
        ["_", "."].into_iter().flat_map(|mark| ["LR", "RL", "lr", "rl"].map(|sides| (mark, sides.split_at(1))));
    let by_word = words.filter(|(from, _)| name.contains(from)).map(|(from, to)| name.replacen(from, to, 1));
    let by_ending = endings
        .filter_map(|(mark, (from, to))| Some(format!("{}{mark}{to}", name.strip_suffix(from)?.strip_suffix(mark)?)));
    by_word.chain(by_ending).next().unwrap_or_else(|| name.to_owned())
}

/// Each joint's twin: by its place in the opposite chain, or else by its name.
pub fn twins(calibrated: &CalibratedRig) -> ByJoint<JointId> {
    let rig = &calibrated.rig;
    let by_name = |joint: JointId| rig.labels.get(joint).and_then(|label| rig.joint(&opposite(label))).unwrap_or(joint);
    let mut twins: ByJoint<JointId> = rig.tree.rest.indices().map(by_name).collect();
    for chain in &rig.chains {
        let other = rig.chain_index(&opposite(&chain.name)).map_or(chain, |index| &rig.chains[index]);
        twins[rig.roll_carrier(chain)] = rig.roll_carrier(other);
        chain.joints.iter().zip(&other.joints).for_each(|(&joint, &twin)| twins[joint] = twin);
    }
    twins
}

/// Swaps left for right. Rotations are reflected as seen from the T-pose, which is symmetric where the rest need not be.
pub fn mirror(calibrated: &CalibratedRig, motion: &mut Motion, curves: &mut [Curve], clip_spec: &mut ClipSpec) {
    let (twins, neutral) = (twins(calibrated), &calibrated.t_pose.rotation);
    for pose in &mut motion.blocks {
        let original = pose.clone();
        for (joint, &twin) in twins.iter_enumerated() {
            let SimdQuat { v, w } = original.rotation[twin] * neutral[twin].inverse();
            pose.rotation[joint] = SimdQuat { v: v.mul_components(-mirrored(Vec3::ONE)), w } * neutral[joint];
            pose.position[joint] = original.position[twin].mul_components(mirrored(Vec3::ONE));
            if let Some(scale) = pose.scale.get_mut(joint) {
                (*scale, pose.growth[joint]) = (original.scale[twin], original.growth[twin]);
            }
        }
    }
    motion.keyed = twins.iter().map(|&twin| motion.keyed[twin]).collect();
    curves.iter_mut().for_each(|curve| curve.name = opposite(&curve.name));
    clip_spec.contacts = clip_spec.contacts.drain(..).map(|(chain, ranges)| (opposite(&chain), ranges)).collect();
    clip_spec.reach.iter_mut().for_each(|reach| reach.chain = opposite(&reach.chain));
    clip_spec.events.iter_mut().flat_map(|event| &mut event.chain).for_each(|chain| *chain = opposite(chain));
    for marker in clip_spec.markers.values_mut() {
        let [x, y, z] = marker.rotation;
        (marker.position, marker.rotation) = (mirrored(marker.position.into()).into(), [x, -y, -z]);
        for name in [&mut marker.joint, &mut marker.source_joint].into_iter().flatten() {
            *name = opposite(name);
        }
    }
}
