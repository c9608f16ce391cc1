//! A motion expressed on some of its joints, with no rest rotations and no scale, as BVH and VRMA hold it.

use glam::{Affine3A, Mat3A, Quat, Vec3};
use rigcast_anim::{Clip, Skeleton, Transform};

/// The world matrices of each frame of a clip.
pub fn world_frames<'a>(skeleton: &'a Skeleton, clip: &'a Clip) -> impl Iterator<Item = Vec<Affine3A>> + 'a {
    clip.timeline().sample_times().into_iter().map(|time| skeleton.world(&clip.pose_at(skeleton, time)))
}

pub struct Rigid<'a> {
    /// Each joint, and its parent's place in this list.
    joints: &'a [(usize, Option<usize>)],
    from_rest: Vec<Mat3A>,
}

impl<'a> Rigid<'a> {
    /// `rest` holds the world matrices of the pose that is to have no rotation.
    pub fn new(joints: &'a [(usize, Option<usize>)], rest: &[Affine3A]) -> Self {
        let from_rest = joints.iter().map(|&(joint, _)| crate::geometry::inverse_or_identity(rest[joint]).matrix3);
        Self { joints, from_rest: from_rest.collect() }
    }

    /// Each joint's position and rotation in its parent.
    pub fn locals(&self, world: &[Affine3A]) -> Vec<(Vec3, Quat)> {
        let place = |(&(joint, _), from_rest): (&(usize, Option<usize>), &Mat3A)| {
            let change = Affine3A { matrix3: world[joint].matrix3 * *from_rest, ..world[joint] };
            (Vec3::from(change.translation), Transform::from_affine(change).rotation)
        };
        let placed: Vec<(Vec3, Quat)> = self.joints.iter().zip(&self.from_rest).map(place).collect();
        let local = |(&(_, parent), &(position, rotation)): (&(usize, Option<usize>), &(Vec3, Quat))| {
            let (origin, axes) = parent.map_or((Vec3::ZERO, Quat::IDENTITY), |parent| placed[parent]);
            (axes.inverse() * (position - origin), axes.inverse() * rotation)
        };
        self.joints.iter().zip(&placed).map(local).collect()
    }
}
