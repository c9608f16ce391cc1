//! Converts a scene to another up axis and unit, for formats that fix theirs. No node is added.

use std::borrow::Cow;

use glam::{Quat, Vec3};
use rigcast_anim::{Axis, Clip, Hints, Scene, Skeleton, Space, Track};

/// The up axis and the metres in a unit: what the file states, or else what its rig found.
pub fn stated(hints: &Hints, space: Option<Space>) -> (Axis, Option<f32>) {
    (hints.up.or(space.map(|space| space.up)).unwrap_or(Axis::Y), hints.unit.or(space.map(|space| space.unit)))
}

/// Rotates the topmost nodes and scales every length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpaceConversion {
    pub rotation: Quat,
    pub scale: f32,
}

impl SpaceConversion {
    pub const NONE: Self = Self { rotation: Quat::IDENTITY, scale: 1.0 };

    pub fn to_y_up(up: Axis, scale: f32) -> Self {
        Self { rotation: Quat::from_rotation_arc(up.vector(), Vec3::Y), scale }
    }

    /// The same, turned about the up axis until a file's stated front is +Z.
    pub fn facing(self, front: Option<Axis>) -> Self {
        let level = front.map(|front| Axis::nearest(self.rotation * front.vector()));
        let quarters = match level {
            Some(Axis::X) => -1.0,
            Some(Axis::NegX) => 1.0,
            Some(Axis::NegZ) => 2.0,
            _ => return self,
        };
        Self { rotation: Quat::from_rotation_y(quarters * std::f32::consts::FRAC_PI_2) * self.rotation, ..self }
    }

    /// The scene without its clips.
    pub fn scene(self, scene: &Scene) -> Cow<'_, Scene> {
        if self == Self::NONE {
            return Cow::Borrowed(scene);
        }
        let (mut skeleton, mut meshes) = (scene.skeleton.clone(), scene.meshes.clone());
        for (index, joint) in scene.skeleton.joints().iter().enumerate() {
            let (mut rest, rotation) = (joint.rest, self.rotation_of(&scene.skeleton, index));
            rest.translation = rotation * rest.translation * self.scale;
            rest.rotation = rotation * rest.rotation;
            skeleton.set_rest(index, rest);
        }
        for mesh in &mut meshes {
            let offsets = mesh.morphs.iter_mut().flat_map(|morph| &mut morph.offsets);
            mesh.positions.iter_mut().chain(offsets).for_each(|point| *point *= self.scale);
            mesh.skin.iter_mut().for_each(|bind| bind.mesh_to_joint.translation *= self.scale);
        }
        let (materials, hints) = (scene.materials.clone(), scene.hints.clone());
        Cow::Owned(Scene { skeleton, meshes, materials, hints, clips: Vec::new() })
    }

    pub fn clip<'a>(self, skeleton: &Skeleton, clip: &'a Clip) -> Cow<'a, Clip> {
        if self == Self::NONE {
            return Cow::Borrowed(clip);
        }
        let mut clip = clip.clone();
        for (index, tracks) in clip.joints.iter_mut().enumerate() {
            let rotation = self.rotation_of(skeleton, index);
            change(&mut tracks.translation, |value| rotation * value * self.scale);
            if rotation != Quat::IDENTITY {
                change(&mut tracks.rotation, |value| rotation * value);
            }
        }
        Cow::Owned(clip)
    }

    fn rotation_of(self, skeleton: &Skeleton, joint: usize) -> Quat {
        if skeleton.parent(joint).is_none() { self.rotation } else { Quat::IDENTITY }
    }
}

/// The changes here are linear, so they suit a spline's tangents too.
fn change<T: Copy>(track: &mut Option<Track<T>>, how: impl Fn(T) -> T) {
    track.iter_mut().flat_map(|track| &mut track.values).for_each(|value| *value = how(*value));
}
