//! Drops keys for as long as the skin stays within a stated distance of where it was.
//!
//! Each track is first thinned alone. Errors add up along a limb, so the whole body is then played,
//! and keys are put back where it strays too far. The measure is taken at the corners of a box, in
//! each joint's space, around the vertices that the joint moves: no vertex can stray further.

use std::collections::BTreeSet;

use glam::{Affine3A, Vec3};

use crate::{Clip, Interpolation, Keyable, Mesh, Skeleton, Track, Transform};

/// How far the skin is taken to lie from a joint that moves none, in metres.
const BARE_DEPTH: f32 = 0.03;
/// The share of the error that one track may use up before the body is played.
const OWN_SHARE: f32 = 0.5;
/// A longer span is halved, not split at its worst frame: cycles would make that quadratic.
const LONG_SPAN: usize = 512;

#[derive(Clone, Copy)]
enum Part {
    Translation,
    Rotation,
    Scale,
}

/// A track with a key on every frame, and the frames that it keeps.
struct Channel {
    joint: usize,
    part: Part,
    kept: BTreeSet<usize>,
}

impl Channel {
    fn span(&self, frame: usize) -> (usize, usize) {
        let before = self.kept.range(..=frame).next_back().copied().unwrap_or(frame);
        (before, self.kept.range(frame..).next().copied().unwrap_or(frame))
    }
}

struct Reducer<'a> {
    clip: &'a Clip,
    skeleton: &'a Skeleton,
    times: &'a [f64],
    /// For each joint, the corners of its box.
    corners: Vec<[Vec3; 8]>,
    /// For each joint, the size of its parent's unit in the world, and how far the skin below it reaches.
    levers: Vec<(f32, f32)>,
}

impl Clip {
    /// `unit` is the metres in one unit of the file's world, and `max_error` is in metres. The
    /// bound holds on every frame. Only linear tracks with a key on each frame are thinned.
    pub fn reduced(&self, skeleton: &Skeleton, meshes: &[Mesh], unit: f32, max_error: f32) -> Self {
        let rotations = self.joints.iter().flat_map(|tracks| &tracks.rotation).map(|track| &track.times);
        let translations = self.joints.iter().flat_map(|tracks| &tracks.translation).map(|track| &track.times);
        let Some(times) = rotations.chain(translations).max_by_key(|times| times.len()) else { return self.clone() };
        let corners = corners(skeleton, meshes, BARE_DEPTH / unit);
        let reducer = Reducer { clip: self, skeleton, times, levers: levers(skeleton, &corners), corners };
        let mut channels = reducer.channels();
        channels.iter_mut().for_each(|channel| reducer.thin(channel, OWN_SHARE * max_error / unit));
        reducer.restore_keys(&mut channels, max_error / unit);
        let mut clip = self.clone();
        for Channel { joint, part, kept } in &channels {
            let tracks = &mut clip.joints[*joint];
            match part {
                Part::Translation => keep(&mut tracks.translation, kept),
                Part::Rotation => keep(&mut tracks.rotation, kept),
                Part::Scale => keep(&mut tracks.scale, kept),
            }
        }
        clip
    }
}

fn keep<T: Keyable>(track: &mut Option<Track<T>>, kept: &BTreeSet<usize>) {
    if let Some(track) = track {
        *track = Track::linear(
            kept.iter().map(|&k| track.times[k]).collect(),
            kept.iter().map(|&k| track.values[k]).collect(),
        );
    }
}

/// The value on a frame, and what it becomes with keys only at the ends of `span`.
fn true_and_thinned<T: Keyable>(track: &Option<Track<T>>, (from, to): (usize, usize), frame: usize) -> [T; 2] {
    let Track { times, values, .. } = track.as_ref().expect("a channel has a track");
    let share = || ((times[frame] - times[from]) / (times[to] - times[from])) as f32;
    [values[frame], if from == to { values[frame] } else { values[from].between(values[to], share()) }]
}

impl Reducer<'_> {
    fn channels(&self) -> Vec<Channel> {
        fn is_baked<T>(track: &Option<Track<T>>, times: &[f64]) -> bool {
            track.as_ref().is_some_and(|track| track.interpolation == Interpolation::Linear && *track.times == *times)
        }
        let mut channels = Vec::new();
        for (joint, tracks) in self.clip.joints.iter().enumerate() {
            let parts = [
                (Part::Translation, is_baked(&tracks.translation, self.times)),
                (Part::Rotation, is_baked(&tracks.rotation, self.times)),
                (Part::Scale, is_baked(&tracks.scale, self.times)),
            ];
            let baked = parts.into_iter().filter(|(_, is_baked)| *is_baked);
            channels.extend(baked.map(|(part, _)| Channel { joint, part, kept: [0, self.times.len() - 1].into() }));
        }
        channels
    }

    /// About how far the skin strays through this channel alone.
    fn own_error(&self, channel: &Channel, span: (usize, usize), frame: usize) -> f32 {
        let (tracks, (unit, reach)) = (&self.clip.joints[channel.joint], self.levers[channel.joint]);
        match channel.part {
            Part::Translation => {
                let [real, thinned] = true_and_thinned(&tracks.translation, span, frame);
                real.distance(thinned) * unit
            }
            Part::Rotation => {
                let [real, thinned] = true_and_thinned(&tracks.rotation, span, frame);
                2.0 * (real.conjugate() * thinned).xyz().length() * reach
            }
            Part::Scale => {
                let [real, thinned] = true_and_thinned(&tracks.scale, span, frame);
                real.distance(thinned) / real.abs().max_element().max(f32::MIN_POSITIVE) * reach
            }
        }
    }

    fn thin(&self, channel: &mut Channel, limit: f32) {
        let mut spans = vec![(0, self.times.len() - 1)];
        while let Some((from, to)) = spans.pop() {
            let errors = (from + 1..to).map(|frame| (self.own_error(channel, (from, to), frame), frame));
            if let Some((_, worst)) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|(error, _)| *error > limit) {
                let split = if to - from > LONG_SPAN { from.midpoint(to) } else { worst };
                channel.kept.insert(split);
                spans.extend([(from, split), (split, to)]);
            }
        }
    }

    /// How far the skin strays on a frame, and at which joint.
    fn body_error(&self, channels: &[Channel], frame: usize) -> (f32, usize) {
        let real = self.clip.pose_at(self.skeleton, self.times[frame]);
        let mut thinned = real.clone();
        for channel in channels {
            let (tracks, span) = (&self.clip.joints[channel.joint], channel.span(frame));
            let Transform { translation, rotation, scale } = &mut thinned[channel.joint];
            match channel.part {
                Part::Translation => *translation = true_and_thinned(&tracks.translation, span, frame)[1],
                Part::Rotation => *rotation = true_and_thinned(&tracks.rotation, span, frame)[1],
                Part::Scale => *scale = true_and_thinned(&tracks.scale, span, frame)[1],
            }
        }
        let (real, thinned) = (self.skeleton.world(&real), self.skeleton.world(&thinned));
        let error = |joint: usize| {
            let apart =
                |&corner: &Vec3| real[joint].transform_point3(corner).distance(thinned[joint].transform_point3(corner));
            (self.corners[joint].iter().map(apart).fold(0.0, f32::max), joint)
        };
        (0..real.len()).map(error).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
    }

    /// Each round puts back a key at every peak of the error, so the rounds come to an end.
    fn restore_keys(&self, channels: &mut [Channel], limit: f32) {
        let mut errors = vec![(0.0, 0); self.times.len()];
        let mut changed: BTreeSet<usize> = (0..self.times.len()).collect();
        while !changed.is_empty() {
            std::mem::take(&mut changed).into_iter().for_each(|frame| errors[frame] = self.body_error(channels, frame));
            let error_at = |frame: usize| errors.get(frame).map_or(0.0, |(error, _)| *error);
            let is_peak = |&frame: &usize| {
                error_at(frame) > limit && error_at(frame) >= error_at(frame + 1).max(error_at(frame.wrapping_sub(1)))
            };
            for frame in (0..errors.len()).filter(is_peak) {
                let ancestors_and_self: Vec<usize> = self.skeleton.ancestors_and_self(errors[frame].1).collect();
                let suspects = channels
                    .iter_mut()
                    .filter(|channel| ancestors_and_self.contains(&channel.joint) && !channel.kept.contains(&frame));
                let blame = |channel: &Channel| self.own_error(channel, channel.span(frame), frame);
                if let Some(channel) = suspects.max_by(|a, b| blame(a).total_cmp(&blame(b))) {
                    let (from, to) = channel.span(frame);
                    channel.kept.insert(frame);
                    changed.extend(from + 1..to);
                }
            }
        }
    }
}

fn corners(skeleton: &Skeleton, meshes: &[Mesh], bare_depth: f32) -> Vec<[Vec3; 8]> {
    let mut boxes: Vec<Option<(Vec3, Vec3)>> = vec![None; skeleton.len()];
    let mut cover = |joint: usize, point: Vec3| {
        let (low, high) = boxes[joint].get_or_insert((point, point));
        (*low, *high) = (low.min(point), high.max(point));
    };
    for mesh in meshes {
        for (vertex, &position) in mesh.positions.iter().enumerate() {
            let Some((slots, weights)) = mesh.influences.get(vertex).zip(mesh.weights.get(vertex)) else {
                cover(mesh.node, position);
                continue;
            };
            let binds = slots
                .iter()
                .zip(weights)
                .filter(|(_, weight)| **weight > 0.0)
                .map(|(&slot, _)| mesh.skin[usize::from(slot)]);
            binds.for_each(|bind| cover(bind.joint, bind.mesh_to_joint.transform_point3(position)));
        }
    }
    let of_box = |(bounds, world): (Option<(Vec3, Vec3)>, Affine3A)| {
        let depth = Vec3::splat(bare_depth / stretch(&world));
        let (low, high) = bounds.unwrap_or((-depth, depth));
        std::array::from_fn(|bits| Vec3::select(glam::BVec3::new(bits & 1 > 0, bits & 2 > 0, bits & 4 > 0), low, high))
    };
    boxes.into_iter().zip(skeleton.rest_world()).map(of_box).collect()
}

fn stretch(world: &Affine3A) -> f32 {
    [world.matrix3.x_axis, world.matrix3.y_axis, world.matrix3.z_axis]
        .map(|axis| axis.length())
        .into_iter()
        .fold(1e-9, f32::max)
}

fn levers(skeleton: &Skeleton, corners: &[[Vec3; 8]]) -> Vec<(f32, f32)> {
    let world = skeleton.rest_world();
    let mut levers: Vec<(f32, f32)> =
        (0..world.len()).map(|j| (skeleton.parent(j).map_or(1.0, |parent| stretch(&world[parent])), 0.0)).collect();
    for joint in (0..world.len()).rev() {
        let own = corners[joint].iter().map(|&corner| world[joint].transform_vector3(corner).length());
        levers[joint].1 = own.fold(levers[joint].1, f32::max);
        if let Some(parent) = skeleton.parent(joint) {
            let bone = world[joint].translation.distance(world[parent].translation);
            levers[parent].1 = levers[parent].1.max(levers[joint].1 + bone);
        }
    }
    levers
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use glam::Quat;

    use super::*;
    use crate::{Joint, JointKind, JointTracks, SkinBinding};

    /// A tail of eight 20 cm links that sway together, so that their errors add up, with a paddle on its end.
    #[test]
    fn no_vertex_strays_past_the_limit_and_most_keys_go() {
        let times: Arc<[f64]> = (0..=600).map(|frame| f64::from(frame) / 120.0).collect();
        let (mut skeleton, mut joints) = (Skeleton::default(), Vec::new());
        for link in 0..8_usize {
            let rest = Transform::from_translation(Vec3::Y * 20.0);
            skeleton.push(Joint { name: link.to_string(), parent: link.checked_sub(1), rest, kind: JointKind::Bone });
            let sway = times.iter().map(|&time| Quat::from_rotation_z(0.1 * (2.0 * time as f32).sin())).collect();
            joints.push(JointTracks { rotation: Some(Track::linear(times.clone(), sway)), ..JointTracks::default() });
        }
        let paddle = Mesh {
            positions: vec![Vec3::new(-30.0, 50.0, 0.0), Vec3::new(30.0, 50.0, 0.0)],
            skin: vec![SkinBinding { joint: 7, mesh_to_joint: Affine3A::IDENTITY }],
            influences: vec![[0; 4]; 2],
            weights: vec![[1.0, 0.0, 0.0, 0.0]; 2],
            ..Mesh::default()
        };
        let clip = Clip { name: "sway".into(), duration: 5.0, fps: 120.0, joints, curves: Vec::new() };
        let reduced = clip.reduced(&skeleton, std::slice::from_ref(&paddle), 0.01, 0.002);

        let skin = |clip: &Clip, time| paddle.posed_positions(&skeleton.world(&clip.pose_at(&skeleton, time)));
        let apart = |&time: &f64| skin(&clip, time).into_iter().zip(skin(&reduced, time)).map(|(a, b)| a.distance(b));
        let worst_cm = times.iter().flat_map(apart).fold(0.0, f32::max);
        assert!((0.1..=0.2001).contains(&worst_cm), "{worst_cm}");
        let keys: usize =
            reduced.joints.iter().flat_map(|tracks| &tracks.rotation).map(|track| track.times.len()).sum();
        assert!(keys < 8 * 601 / 6, "{keys}");
    }
}
