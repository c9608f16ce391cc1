//! The puppet as an ordinary skeleton and clip.

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};
use rigcast_anim::{Clip, Joint, JointKind, JointTracks, Keyable, Scene, Skeleton, Timeline, Track, Transform};

use crate::{Bone, Motion, Pose, Proportions};

impl Motion {
    /// The puppet's own skeleton, named by [`Bone::name`], playing this motion.
    pub fn scene(self, body: Proportions) -> Scene {
        let bones: Vec<Bone> = Bone::all().collect();
        let world = |pose: &Pose| -> Vec<Affine3A> {
            bones.iter().map(|&b| Affine3A::from_rotation_translation(pose.rotation(b), pose.position(b))).collect()
        };
        let joint = |bone: &Bone| (bone.name(), bones.iter().position(|&b| Some(b) == bone.parent()), JointKind::Bone);
        let skeleton = skeleton_of(bones.iter().map(joint), &world(&Pose::t_pose(body)));
        let clips = vec![clip_of(self.name(), &skeleton, self.poses(body).iter().map(world))];
        Scene { skeleton, clips, ..Scene::default() }
    }
}

/// A skeleton from each joint's name, parent and kind, and its matrix to the world at rest.
pub fn skeleton_of(joints: impl Iterator<Item = (String, Option<usize>, JointKind)>, world: &[Affine3A]) -> Skeleton {
    let mut skeleton = Skeleton::default();
    for (index, (name, parent, kind)) in joints.enumerate() {
        let mut rest = local(world, index, parent);
        if rest.scale.abs_diff_eq(Vec3::ONE, 1e-4) {
            rest.scale = Vec3::ONE;
        }
        skeleton.push(Joint { name, parent, rest, kind });
    }
    skeleton
}

/// A clip from each frame's matrices to the world. What never moves has one key, or none.
pub fn clip_of(name: &str, skeleton: &Skeleton, frames: impl Iterator<Item = Vec<Affine3A>>) -> Clip {
    let frames: Vec<Vec<Affine3A>> = frames.collect();
    let duration = (frames.len() - 1) as f64 / Motion::FPS;
    let times = Timeline::new(0.0, duration, Motion::FPS).key_times();
    let tracks = |(index, joint): (usize, &Joint)| {
        let locals: Vec<Transform> = frames.iter().map(|world| local(world, index, joint.parent)).collect();
        let unflipped = locals.iter().scan(joint.rest.rotation, |last, local| {
            *last = if local.rotation.dot(*last) < 0.0 { -local.rotation } else { local.rotation };
            Some(*last)
        });
        let slack = 1e-5 / frames[0][index].matrix3.x_axis.length();
        let places = locals.iter().map(|local| local.translation).collect();
        JointTracks {
            translation: track(&times, places, joint.rest.translation, |a, b| a.abs_diff_eq(b, slack)),
            rotation: track(&times, unflipped.collect(), joint.rest.rotation, |a: Quat, b| a.abs_diff_eq(b, 1e-5)),
            scale: None,
        }
    };
    let joints = skeleton.joints().iter().enumerate().map(tracks).collect();
    Clip { name: name.to_owned(), duration, fps: Motion::FPS, joints, curves: Vec::new() }
}

fn local(world: &[Affine3A], joint: usize, parent: Option<usize>) -> Transform {
    Transform::from_affine(parent.map_or(world[joint], |parent| world[parent].inverse() * world[joint]))
}

fn track<T: Keyable>(times: &Arc<[f64]>, values: Vec<T>, rest: T, same: impl Fn(T, T) -> bool) -> Option<Track<T>> {
    if values.iter().all(|&value| same(value, values[0])) {
        return (!same(values[0], rest)).then(|| Track::constant(values[0]));
    }
    Some(Track::linear(times.clone(), values))
}
