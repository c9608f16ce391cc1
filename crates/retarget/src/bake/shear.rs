//! Keys for the joints below an uneven scale.

use std::sync::Arc;

use rigcast_anim::{JointTracks, Track, Transform};
use rigcast_rig::{ByJoint, JointId, Rig};

pub fn correct_keys(rig: &Rig, joints: &mut [JointTracks], times: &Arc<[f64]>) {
    let Some(shear) = &rig.tree.shear else { return };
    let (stored, mut scratch) = (rig.skeleton.rest_pose(), ByJoint::new());
    let pose = |&time: &f64| {
        let mut locals: Vec<Transform> =
            joints.iter().zip(&stored).map(|(own, &rest)| own.sample(rest, time)).collect();
        shear.correct(&rig.tree, &mut locals, &mut scratch);
        locals
    };
    let poses: Vec<Vec<Transform>> = times.iter().map(pose).collect();
    for (joint, tracks) in joints.iter_mut().enumerate().filter(|(joint, _)| shear.changes(JointId::new(*joint))) {
        let locals = || poses.iter().map(|pose| pose[joint]);
        let rotations = locals().scan(stored[joint].rotation, |last, local| {
            *last = if local.rotation.dot(*last) < 0.0 { -local.rotation } else { local.rotation };
            Some(*last)
        });
        *tracks = JointTracks {
            translation: Some(Track::linear(times.clone(), locals().map(|local| local.translation).collect())),
            rotation: Some(Track::linear(times.clone(), rotations.collect())),
            scale: Some(Track::linear(times.clone(), locals().map(|local| local.scale).collect())),
        };
    }
}
