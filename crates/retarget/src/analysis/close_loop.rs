//! Leads the end of a clip into its start, in pose and in speed. All but the last moments stay as they are.

use glam::{Quat, Vec3};
use rigcast_anim::Curve;
use rigcast_math::geometry::scaled_axis;
use rigcast_math::signal::{Sample, smoothstep};
use rigcast_rig::{CalibratedRig, FrameId, JointId};

use super::Motion;

/// Seconds over which the pose is led back: the least, and the most, which is for a gap of a leg's length or more.
const POSE_SECONDS: [f32; 2] = [0.4, 1.0];
/// Seconds over which its speed is.
const SPEED_SECONDS: f32 = 0.2;

struct Seam {
    last: usize,
    /// The frames over which pose and speed are led back.
    pose_frames: f32,
    speed_frames: f32,
}

impl Seam {
    /// What to add to a value in each frame. `change` gives how much it changes from one frame to another.
    fn correction<T: Sample>(&self, gap: T, change: impl Fn(usize, usize) -> T) -> impl Fn(usize) -> T {
        let &Self { last, pose_frames, speed_frames } = self;
        // Each speed is that at the very end, and not half a frame inside.
        let speed = |end: usize, near: usize, far: usize| change(end, near) * 2.0 - change(end, far) * 0.5;
        let kink = if speed_frames > 0.0 { speed(0, 1, 2) + speed(last, last - 1, last - 2) } else { T::default() };
        move |frame: usize| {
            let left = last.saturating_sub(frame) as f32;
            let near = (1.0 - left / speed_frames.max(1.0)).max(0.0);
            gap * smoothstep(left, pose_frames, 0.0) - kink * (left * near * near)
        }
    }
}

/// Travel over the floor is kept.
pub fn close_loop(calibrated: &CalibratedRig, motion: &mut Motion, curves: &mut [Curve], fps: f32) {
    let (rig, last, travel) = (&calibrated.rig, motion.frames - 1, motion.travel(calibrated));
    let body = rig.tree.subtree(rig.pelvis);
    let gap = |&joint: &JointId| {
        (motion.position(FrameId::new(0), joint) + travel).distance(motion.position(last.into(), joint))
    };
    let widest = (body.iter().map(gap).fold(0.0, f32::max) / calibrated.leg_length).min(1.0);
    let frames_in = |seconds: f32| (seconds * fps).min(0.5 * last as f32).max(1.0);
    let seam = Seam {
        last,
        pose_frames: frames_in(POSE_SECONDS[0] + (POSE_SECONDS[1] - POSE_SECONDS[0]) * widest),
        // In a clip that loops already, a kink at the seam is one that its animator made.
        speed_frames: if last < 4 || motion.loops(calibrated) { 0.0 } else { frames_in(SPEED_SECONDS) },
    };

    // Joints are changed as seen from their parents, so that bones keep their length.
    let parent = |joint: JointId| if joint == rig.pelvis { rig.tree.world() } else { rig.tree.parent[joint] };
    let local = |frame: usize, joint: JointId| {
        let [(rotation, position), (above, origin)] =
            [joint, parent(joint)].map(|joint| motion.joint(frame.into(), joint));
        (above.inverse() * rotation, above.inverse() * (position - origin))
    };
    let first_changed = last.saturating_sub(seam.pose_frames.ceil() as usize);
    let led_back = |&joint: &JointId| -> Vec<(Quat, Vec3)> {
        let turn = |from: usize, to: usize| scaled_axis(local(from, joint).0.inverse() * local(to, joint).0);
        let shift = |from: usize, to: usize| local(to, joint).1 - local(from, joint).1;
        let kept = if joint == rig.pelvis { travel } else { Vec3::ZERO };
        let (turns, shifts) = (seam.correction(turn(last, 0), turn), seam.correction(shift(last, 0) + kept, shift));
        let corrected = |frame: usize| {
            let (rotation, offset) = local(frame, joint);
            (rotation * Quat::from_scaled_axis(turns(frame)), offset + shifts(frame))
        };
        (first_changed..=last).map(corrected).collect()
    };
    let locals: Vec<_> = body.iter().map(led_back).collect();
    for (&joint, locals) in body.iter().zip(locals) {
        for (frame, (rotation, offset)) in (first_changed..).map(FrameId::new).zip(locals) {
            let (above, origin) = motion.joint(frame, parent(joint));
            motion.set_joint(frame, joint, ((above * rotation).normalize(), origin + above * offset));
        }
    }
    for values in curves.iter_mut().map(|curve| &mut curve.track.values) {
        let gap = values[0] - values[last];
        for (frame, value) in values.iter_mut().enumerate() {
            *value += gap * smoothstep((last - frame) as f32, seam.pose_frames, 0.0);
        }
    }
}
