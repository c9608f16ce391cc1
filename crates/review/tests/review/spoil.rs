//! Ways to damage a clip. A joint is named by its VRM role or its own name.

use glam::{Affine3A, Quat, Vec3};
use rigcast_anim::{Clip, Track, Transform};
use rigcast_review::world_at;
use rigcast_rig::Character;

pub fn joint(who: &Character, name: &str) -> usize {
    who.roles().get(name).copied().or_else(|| who.skeleton().find(name)).unwrap_or_else(|| panic!("no {name}"))
}

pub fn shift(clip: &mut Clip, who: &Character, joint: &str, by: impl Fn(usize) -> Vec3) {
    let (joint, timeline) = (self::joint(who, joint), clip.timeline());
    let rest = who.skeleton().joints()[joint].rest;
    let moved = timeline
        .sample_times()
        .into_iter()
        .enumerate()
        .map(|(n, time)| clip.joints[joint].sample(rest, time).translation + by(n));
    clip.joints[joint].translation = Some(Track::linear(timeline.key_times(), moved.collect()));
}

pub fn rotate(clip: &mut Clip, who: &Character, joint: &str, axis: Vec3, degrees: impl Fn(usize) -> f32) {
    let (joint, timeline) = (self::joint(who, joint), clip.timeline());
    let rest = who.skeleton().joints()[joint].rest;
    let key = |(n, time)| {
        clip.joints[joint].sample(rest, time).rotation * Quat::from_axis_angle(axis, f32::to_radians(degrees(n)))
    };
    let turned = timeline.sample_times().into_iter().enumerate().map(key).collect();
    clip.joints[joint].rotation = Some(Track::linear(timeline.key_times(), turned));
}

/// Moves or turns a joint, about itself, in the space of the model.
pub fn carry(clip: &mut Clip, who: &Character, joint: &str, by: impl Fn(usize) -> (Vec3, Quat)) {
    let (joint, timeline) = (self::joint(who, joint), clip.timeline());
    let key = |frame: usize| {
        let (world, (offset, turn)) = (world_at(who, clip, frame), by(frame));
        let place = Vec3::from(world[joint].translation);
        let moved = Affine3A::from_rotation_translation(turn, place + offset - turn * place) * world[joint];
        let parent = who.skeleton().parent(joint).map_or(who.spec().space().file_to_model(), |parent| world[parent]);
        let local = Transform::from_affine(parent.inverse() * moved);
        (local.translation, local.rotation)
    };
    let (translations, rotations) = (0..timeline.frames).map(key).unzip();
    clip.joints[joint].translation = Some(Track::linear(timeline.key_times(), translations));
    clip.joints[joint].rotation = Some(Track::linear(timeline.key_times(), rotations));
}

/// Holds a joint as it is on the first frame.
pub fn freeze(clip: &mut Clip, who: &Character, joint: usize) {
    let first = clip.pose_at(who.skeleton(), 0.0)[joint];
    clip.joints[joint].rotation = Some(Track::constant(first.rotation));
    clip.joints[joint].translation = Some(Track::constant(first.translation));
}
