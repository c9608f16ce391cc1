//! Keyframe operations that several writers share.

use glam::{Quat, Vec3, Vec4};
use rigcast_anim::{Clip, JointTracks, Skeleton, Track, Transform};

use crate::error::Fallible;
use crate::limits;

/// The same rotations, each with the sign that lies nearer the one before.
pub fn unflipped(rotations: &[Quat]) -> impl Iterator<Item = Quat> + '_ {
    let mut last = rotations.first().copied().unwrap_or_default();
    rotations.iter().map(move |&rotation| {
        last = if rotation.dot(last) < 0.0 { -rotation } else { rotation };
        last
    })
}

/// Whether any key turns a joint away from its rest.
pub fn turns(tracks: &JointTracks, rest: Transform) -> bool {
    let away = |key: Quat| key.dot(rest.rotation).abs() < 1.0 - 1e-6;
    tracks.rotation.as_ref().is_some_and(|track| (0..track.times.len()).any(|key| away(track.key(key))))
}

/// Whether any key lies more than a hundredth of its size from `rest`.
pub fn departs_from(track: &Option<Track<Vec3>>, rest: Vec3) -> bool {
    let away = |key: Vec3| key.distance(rest) > 0.01 * rest.length() + 1e-4;
    track.as_ref().is_some_and(|track| (0..track.times.len()).any(|key| away(track.key(key))))
}

/// Refuses a clip that would make a file that nobody can read.
pub fn check(skeleton: &Skeleton, clip: &Clip) -> Fallible<()> {
    let name = &clip.name;
    if clip.joints.len() != skeleton.len() {
        return Err(format!(
            "clip \"{name}\" is for {} joints, but the target has {}",
            clip.joints.len(),
            skeleton.len()
        ));
    }
    if !(0.001..=limits::FPS).contains(&clip.fps) {
        return Err(format!("clip \"{name}\" has no usable frame rate: {}", clip.fps));
    }
    limits::frames(clip.duration, clip.fps).map_err(|cause| format!("clip \"{name}\": {cause}"))?;
    clip.check_gaps([0.0, clip.duration]).map_err(|cause| format!("clip \"{name}\": {cause}"))?;
    let broken = |tracks: &JointTracks| {
        let mut vectors = tracks.translation.iter().chain(&tracks.scale).flat_map(|track| &track.values);
        // Zero times any finite number is zero, and a sum runs faster than a test of each.
        let turns = tracks.rotation.iter().flat_map(|track| &track.values);
        !(vectors.all(|key| key.is_finite())
            && turns.fold(Vec4::ZERO, |sum, &key| sum + Vec4::from(key) * 0.0).is_finite())
    };
    match clip.joints.iter().position(broken) {
        Some(joint) => Err(format!("clip \"{name}\" holds NaN on joint \"{}\"", skeleton.name(joint))),
        None => Ok(()),
    }
}
