//! A written file's motion, put back on the target's own skeleton.
//!
//! Formats rename joints, bake rests and change axes, so a file is matched to the character by the
//! pose that it rests in.

use std::collections::HashMap;

use glam::{Affine3A, Quat, Vec3};
use rigcast_anim::{Clip, JointKind, JointTracks, Scene, Skeleton, Space, Track, Transform};
use rigcast_rig::Character;

/// `None` if the file does not hold this character.
pub(super) fn played_on(target: &Character, file: &Scene, clip: Clip) -> Option<Clip> {
    let skeleton = target.skeleton();
    let alike = |(a, b): (&rigcast_anim::Joint, &rigcast_anim::Joint)| {
        (&a.name, a.parent, a.rest) == (&b.name, b.parent, b.rest)
    };
    if skeleton.len() == file.skeleton.len() && skeleton.joints().iter().zip(file.skeleton.joints()).all(alike) {
        return Some(clip);
    }
    let (counterparts, mut file_rest) = (counterparts(target, file), file.skeleton.rest_world());
    // BVH, which alone states no unit, is in the target's own world. Its joints that slide have no offset to rest at.
    if file.hints.unit.is_none() {
        let own = skeleton.rest_world();
        counterparts
            .iter()
            .zip(own)
            .filter_map(|(counterpart, own)| counterpart.zip(Some(own)))
            .for_each(|(counterpart, own)| file_rest[counterpart].translation = own.translation);
    }
    let stated = Space {
        up: file.hints.up.unwrap_or(Space::MODEL.up),
        forward: file.hints.forward.unwrap_or(Space::MODEL.forward),
        unit: 1.0,
    };
    let to_target = target.spec().space().file_to_model_rotation().inverse();
    let turns = [Quat::IDENTITY, to_target, to_target * stated.file_to_model_rotation()];
    let rests = [skeleton.rest_pose(), target.posed(&Default::default()), target.posed(&target.t_pose())];
    let (rest, file_to_target) = rests.iter().find_map(|rest| {
        let world = skeleton.world(rest);
        let bones =
            counterparts.iter().enumerate().filter(|(joint, _)| skeleton.joints()[*joint].kind == JointKind::Bone);
        let pairs: Vec<[Vec3; 2]> = bones
            .filter_map(|(joint, counterpart)| {
                Some([file_rest[(*counterpart)?], world[joint]].map(|at| at.translation.into()))
            })
            .collect();
        Some((rest, turns.iter().find_map(|&turn| similarity(&pairs, turn))?))
    })?;

    let (world, back) = (skeleton.world(rest), file_to_target.inverse());
    let offsets: Vec<_> = counterparts
        .iter()
        .zip(&world)
        .map(|(counterpart, world)| {
            counterpart.map(|counterpart| (counterpart, file_rest[counterpart].inverse() * back * *world))
        })
        .collect();
    let timeline = clip.timeline();
    let mut locals: Vec<Vec<Transform>> = vec![Vec::with_capacity(timeline.frames); skeleton.len()];
    for time in timeline.sample_times() {
        let played = file.skeleton.world(&clip.pose_at(&file.skeleton, time));
        let mut world: Vec<Affine3A> = Vec::with_capacity(skeleton.len());
        for (joint, offset) in offsets.iter().enumerate() {
            let parent = skeleton.parent(joint).map_or(Affine3A::IDENTITY, |parent| world[parent]);
            let local = offset.map(|(counterpart, offset)| {
                Transform::from_affine(parent.inverse() * file_to_target * played[counterpart] * offset)
            });
            let local = local.filter(Transform::is_finite).unwrap_or(rest[joint]);
            world.push(parent * local.to_affine());
            locals[joint].push(local);
        }
    }
    let times = timeline.key_times();
    let tracks = |keys: Vec<Transform>| JointTracks {
        translation: Some(Track::linear(times.clone(), keys.iter().map(|key| key.translation).collect())),
        rotation: Some(Track::linear(times.clone(), keys.iter().map(|key| key.rotation).collect())),
        scale: Some(Track::linear(times.clone(), keys.iter().map(|key| key.scale).collect())),
    };
    Some(Clip { joints: locals.into_iter().map(tracks).collect(), ..clip })
}

/// The file's joint for each joint of the target, matched by role or by name without punctuation.
fn counterparts(target: &Character, file: &Scene) -> Vec<Option<usize>> {
    let labels = |skeleton: &Skeleton| -> Vec<(String, usize)> {
        let mut order: Vec<usize> = (0..skeleton.len()).collect();
        order.sort_by_key(|&joint| skeleton.joints()[joint].kind != JointKind::Bone);
        let (mut labels, mut seen) = (vec![Default::default(); skeleton.len()], HashMap::new());
        for joint in order {
            let name: String = skeleton.name(joint).chars().filter(|letter| letter.is_alphanumeric()).collect();
            labels[joint] = (name.clone(), *seen.entry(name).and_modify(|count| *count += 1).or_insert(0));
        }
        labels
    };
    let in_file: HashMap<(String, usize), usize> = labels(&file.skeleton).into_iter().zip(0..).collect();
    let mut counterparts: Vec<Option<usize>> =
        labels(target.skeleton()).iter().map(|label| in_file.get(label).copied()).collect();
    for (role, joint) in target.roles() {
        counterparts[joint] = counterparts[joint].or(file.hints.roles.get(&role).copied());
    }
    counterparts
}

/// The scale and shift that, after `turn`, put the first of each pair on the second.
fn similarity(pairs: &[[Vec3; 2]], turn: Quat) -> Option<Affine3A> {
    let middle = [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).sum::<Vec3>() / pairs.len() as f32);
    let spread =
        [0, 1].map(|side| pairs.iter().map(|pair| pair[side].distance(middle[side])).sum::<f32>() / pairs.len() as f32);
    let scale = spread[1] / spread[0];
    let fitted =
        Affine3A::from_scale_rotation_translation(Vec3::splat(scale), turn, middle[1] - turn * middle[0] * scale);
    let fits = |[from, to]: &[Vec3; 2]| fitted.transform_point3(*from).distance(*to) < 0.005 * spread[1];
    (scale.is_normal() && pairs.iter().all(fits)).then_some(fitted)
}
