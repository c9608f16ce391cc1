//! Poses, as the caller lays them out.

use std::mem::offset_of;

use rigcast_retarget::JointPose;

use crate::status::{Failure, NULL};

/// A joint's transform in its parent's space, in the axes and unit of the skeleton's own file.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RigcastPose {
    pub translation: [f32; 3],
    /// A quaternion: x, y, z, w.
    pub rotation: [f32; 4],
    pub scale: [f32; 3],
}

const _: () = assert!(
    size_of::<RigcastPose>() == size_of::<JointPose>()
        && offset_of!(RigcastPose, translation) == offset_of!(JointPose, translation)
        && offset_of!(RigcastPose, rotation) == offset_of!(JointPose, rotation)
        && offset_of!(RigcastPose, scale) == offset_of!(JointPose, scale)
);

impl From<JointPose> for RigcastPose {
    fn from(JointPose { translation, rotation, scale }: JointPose) -> Self {
        Self { translation, rotation, scale }
    }
}

fn check(first: *const RigcastPose, count: usize) -> Result<(), Failure> {
    let fits = count <= isize::MAX as usize / size_of::<RigcastPose>();
    (!first.is_null()).then_some(()).ok_or(NULL)?;
    (fits && first.is_aligned()).then_some(()).ok_or(Failure::Argument("a pose is misaligned, or impossibly long"))
}

pub(crate) unsafe fn poses<'a>(first: *const RigcastPose, count: usize) -> Result<&'a [JointPose], Failure> {
    // SAFETY: The layouts are equal, and the caller vouches for the count.
    check(first, count).map(|()| unsafe { std::slice::from_raw_parts(first.cast(), count) })
}

/// A source pose to read and a target pose to write.
pub(crate) unsafe fn in_and_out<'a>(
    (source, source_count): (*const RigcastPose, usize),
    (target, target_count): (*mut RigcastPose, usize),
) -> Result<(&'a [JointPose], &'a mut [JointPose]), Failure> {
    check(target, target_count)?;
    if source < target.wrapping_add(target_count) && target.cast_const() < source.wrapping_add(source_count) {
        return Err(Failure::Argument("the source's pose and the target's overlap"));
    }
    // SAFETY: As for `poses`, and the two are apart.
    unsafe { Ok((poses(source, source_count)?, std::slice::from_raw_parts_mut(target.cast(), target_count))) }
}
