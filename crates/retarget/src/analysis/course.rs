//! Changes where a source goes over the floor, and leaves its poses as they are.

use std::f32::consts::FRAC_PI_4;

use glam::{Quat, Vec3};
use rigcast_math::geometry::{centroid, facing, heading, horizontal};
use rigcast_math::signal::smooth_path;
use rigcast_math::simd::{LANES, SimdQuat, SimdVec3, load_block};
use rigcast_rig::{CalibratedRig, JointId};

use super::Motion;

/// Seconds each way over which a course is smoothed. That takes in a whole stride, so the sway of one stays.
const COURSE_SECONDS: f32 = 1.2;
/// In leg lengths, the least travel that has a direction.
const MIN_TRAVEL: f32 = 0.4;

/// The floor between the hips, in each frame.
fn path(calibrated: &CalibratedRig, motion: &Motion) -> Vec<Vec3> {
    let place = |frame| horizontal(centroid(calibrated.hips.map(|joint| motion.position(frame, joint))));
    motion.frame_ids().map(place).collect()
}

/// Turns each frame by its `yaws` about where it is, `from`, and puts that at `to`.
fn relocate(calibrated: &CalibratedRig, motion: &mut Motion, yaws: &[f32], from: &[Vec3], to: &[Vec3]) {
    let rig = &calibrated.rig;
    // A root that carries no motion stays under the origin.
    let idle = rig.root.filter(|&root| motion.is_idle(root, calibrated.leg_length));
    let joints: Vec<JointId> = rig.tree.joints().filter(|&joint| Some(joint) != idle).collect();
    for (block, pose) in motion.blocks.iter_mut().enumerate() {
        let turn = SimdQuat::<LANES>::from_axis_angle(Vec3::Y.into(), load_block(yaws, block));
        let [from, to]: [SimdVec3<LANES>; 2] = [from, to].map(|places| load_block(places, block));
        for &joint in &joints {
            pose.position[joint] = turn.rotate(pose.position[joint] - from) + to;
            pose.rotation[joint] = (turn * pose.rotation[joint]).renormalized();
        }
    }
}

/// Takes the turns and bends out of the course, so that it ends with the heading that it began with.
pub fn straighten(calibrated: &CalibratedRig, motion: &mut Motion, fps: f32) {
    let (from, radius) = (path(calibrated, motion), (COURSE_SECONDS * fps) as usize);
    let course = smooth_path(&motion.headings(calibrated), radius);
    let yaws: Vec<f32> = course.iter().map(|heading| course[0] - heading).collect();
    let mut to = vec![from[0]];
    for frame in 1..from.len() {
        let turn = Quat::from_rotation_y(yaws[frame - 1].midpoint(yaws[frame]));
        to.push(to[frame - 1] + turn * (from[frame] - from[frame - 1]));
    }
    let travel = to[to.len() - 1] - to[0];
    if travel.length() > MIN_TRAVEL * calibrated.leg_length {
        let bends = smooth_path(&to, radius).into_iter().map(|place| (place - from[0]).reject_from(travel));
        to.iter_mut().zip(bends).for_each(|(place, bend)| *place -= bend);
    }
    relocate(calibrated, motion, &yaws, &from, &to);
}

/// A turn of a whole clip about a place on the floor, which is then put at another.
#[derive(Clone, Copy, Default)]
pub struct Relocation {
    pub yaw: f32,
    pub from: Vec3,
    pub to: Vec3,
}

impl Relocation {
    pub fn apply(self, calibrated: &CalibratedRig, motion: &mut Motion) {
        let frames = motion.frames;
        relocate(calibrated, motion, &vec![self.yaw; frames], &vec![self.from; frames], &vec![self.to; frames]);
    }
}

/// The move by which the clip begins where the source stands at rest, heading forward. The hips of one that `is_steady`
/// swing about its heading, so there that is their mean, and its travel is put exactly ahead, aside or between.
pub fn to_origin(calibrated: &CalibratedRig, motion: &Motion, is_steady: bool) -> Relocation {
    let (rig, headings, travel) = (&calibrated.rig, motion.headings(calibrated), motion.travel(calibrated));
    let (from, to, mut yaw) = match rig.root.filter(|&root| !motion.is_idle(root, calibrated.leg_length)) {
        Some(root) => {
            let (rotation, position) = motion.joint(0.into(), root);
            (horizontal(position), horizontal(rig.tree.rest_position(root)), heading(facing(rotation)))
        }
        None => {
            let yaw = if is_steady { headings.iter().sum::<f32>() / headings.len() as f32 } else { headings[0] };
            (path(calibrated, motion)[0], calibrated.standing_origin(), yaw)
        }
    };
    if is_steady && travel.length() > MIN_TRAVEL * calibrated.leg_length {
        yaw = heading(travel) - ((heading(travel) - yaw) / FRAC_PI_4).round() * FRAC_PI_4;
    }
    Relocation { yaw: -yaw, from, to }
}
