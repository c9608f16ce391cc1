//! The most that a file may hold. Each limit is checked before anything of that size is allocated.

use crate::error::Fallible;

/// Bytes in one file, or in one compressed part of it once unpacked.
pub const FILE_BYTES: u64 = 4 << 30;
/// Nodes of any kind in one file.
pub const JOINTS: usize = 65_535;
/// Nodes from a root down to a leaf.
pub const DEPTH: usize = 1_024;
/// Frames in one clip: over nine hours at 120 Hz.
pub const FRAMES: usize = 4_000_000;
/// Frames times animated joints, over all clips of a file.
pub const JOINT_FRAMES: usize = 400_000_000;
/// Clips times nodes in one file.
pub const CLIP_JOINTS: usize = 8_000_000;
/// Bytes in the name of a BVH joint or the path of a USD joint.
pub const NAME_BYTES: usize = 16_384;
/// Vertices in one mesh.
pub const VERTICES: usize = 16_000_000;
/// Sets of texture coordinates that are read from one mesh.
pub const UV_SETS: usize = 8;
/// Joints that move one vertex.
pub const INFLUENCES: usize = 256;
/// Frames a second.
pub const FPS: f64 = rigcast_anim::MAX_FPS;

pub(crate) fn check(what: &str, count: usize, limit: usize) -> Fallible<()> {
    if count > limit {
        return Err(format!("{count} {what} are more than the limit of {limit}; split the file or export less"));
    }
    Ok(())
}

/// The frames that a span makes, if they are within the limit.
pub(crate) fn frames(seconds: f64, fps: f64) -> Fallible<usize> {
    let frames = ((seconds * fps).round() as usize).saturating_add(1);
    check("frames", frames, FRAMES).map(|()| frames)
}
