//! How far one result of a clip is from another.

use rigcast_anim::{Clip, JointKind};
use rigcast_retarget::tooling::{Character, find_joint, joint_labels};
use serde::Serialize;

use crate::body::world_at;
use crate::fingerprint::skin_point;
use crate::measure::runs;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct JointMovement {
    pub joint: String,
    /// Of its skin, so that a turn on the spot counts.
    pub millimetres: f32,
    /// Where that is greatest.
    pub frame: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Movement {
    /// Those that moved by more than the tolerance, furthest first.
    pub joints: Vec<JointMovement>,
    /// The first and last frame of each stretch in which any did.
    pub frames: Vec<[usize; 2]>,
}

/// Joints are paired by name, and frames by time, as far as the shorter clip goes.
pub fn movement(before: (&Character, &Clip), after: (&Character, &Clip), tolerance_mm: f32) -> Movement {
    let skeleton = after.0.skeleton();
    let bones = joint_labels(skeleton)
        .into_iter()
        .enumerate()
        .filter(|(joint, _)| skeleton.joints()[*joint].kind == JointKind::Bone);
    let paired = bones.filter_map(|(new, joint)| {
        Some((find_joint(before.0.skeleton(), &joint)?, new, JointMovement { joint, millimetres: 0.0, frame: 0 }))
    });
    let mut joints: Vec<(usize, usize, JointMovement)> = paired.collect();
    let (retimed, leg) = (Clip { fps: after.1.fps, ..before.1.clone() }, after.0.leg_length());
    let mut moved = vec![false; retimed.timeline().frames.min(after.1.timeline().frames)];
    for (frame, moved) in moved.iter_mut().enumerate() {
        let (old_world, new_world) = (world_at(before.0, &retimed, frame), world_at(after.0, after.1, frame));
        for (old, new, furthest) in &mut joints {
            let apart = |corner: usize| {
                skin_point(&old_world[*old], corner, leg).distance(skin_point(&new_world[*new], corner, leg))
            };
            let millimetres = apart(0).max(apart(1)) * 1000.0;
            *moved |= millimetres > tolerance_mm;
            if millimetres > furthest.millimetres {
                (furthest.millimetres, furthest.frame) = (millimetres, frame);
            }
        }
    }
    let mut joints: Vec<JointMovement> =
        joints.into_iter().map(|(_, _, joint)| joint).filter(|joint| joint.millimetres > tolerance_mm).collect();
    joints.sort_by(|a, b| b.millimetres.total_cmp(&a.millimetres));
    Movement { joints, frames: runs(&moved).into_iter().map(|run| [run.start, run.end - 1]).collect() }
}
