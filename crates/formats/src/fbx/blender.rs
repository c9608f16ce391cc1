//! What a written file allows for, where it goes to Blender or its character came from there.

use std::borrow::Cow;

use glam::{Affine3A, Vec3};
use rigcast_anim::{Clip, JointKind, Scene, Transform};

/// A fraction of the bone's length. Blender compares each coordinate to a millionth of itself.
const NUDGE: f32 = 4e-6;

/// Unreal leaves out the node of a Blender file's armature, and makes a root bone of any other. A clip must say that it
/// is from Blender where its character does, or their skeletons would differ.
pub fn creator(is_from_blender: bool) -> &'static str {
    if is_from_blender { "Blender character, retargeted by rigcast" } else { "rigcast" }
}

/// Blender's importer connects a bone that lies on its parent's Y axis, as hips over a root do, and then ignores its
/// translation. Each such bone that a clip moves is put a hair off that axis.
pub fn with_loose_bones<'a>(original: &'a Scene, clips: &[Clip]) -> Cow<'a, Scene> {
    let (joints, mut scene) = (original.skeleton.joints(), Cow::Borrowed(original));
    for (index, joint) in joints.iter().enumerate() {
        let (offset, length) = (joint.rest.translation, joint.rest.translation.y);
        let is_on_axis = length > 0.0 && offset.with_y(0.0).length() < 0.5 * NUDGE * length;
        let is_moved = |clip: &Clip| {
            let mut places =
                clip.joints.get(index).into_iter().flat_map(|own| &own.translation).flat_map(|own| &own.values);
            places.any(|place| place.distance(offset) > 100.0 * NUDGE * length)
        };
        let is_below_bone = joint.parent.is_some_and(|parent| joints[parent].kind == JointKind::Bone);
        if is_on_axis && is_below_bone && clips.iter().any(is_moved) {
            let rest = Transform { translation: offset + Vec3::X * NUDGE * length, ..joint.rest };
            let (scene, change): (_, Affine3A) = (scene.to_mut(), rest.to_affine().inverse() * joint.rest.to_affine());
            scene.skeleton.set_rest(index, rest);
            let binds = scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.skin).filter(|bind| bind.joint == index);
            binds.for_each(|bind| bind.mesh_to_joint = change * bind.mesh_to_joint);
        }
    }
    scene
}
