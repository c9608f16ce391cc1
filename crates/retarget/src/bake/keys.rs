//! Collects solved poses into a clip's tracks, on the target's own joints, axes and unit.

use std::sync::Arc;

use glam::{Quat, Vec3};
use rigcast_anim::{JointKind, JointTracks, Keyable, Track, Transform};

use crate::pair::Pair;
use crate::pose::Pose;

/// A joint's translations, rotations and scales.
type Locals = (Vec<Vec3>, Vec<Quat>, Vec<Vec3>);

pub struct Keys<'a> {
    pair: &'a Pair,
    frames: usize,
    /// By joint; empty for as long as it has stayed at rest.
    locals: Vec<Locals>,
}

/// Adds a block's values, once there is any that is not `rest`.
fn extend<T: Copy + PartialEq>(
    track: &mut Vec<T>,
    first_frame: usize,
    rest: T,
    values: impl Iterator<Item = T> + Clone,
) {
    if !track.is_empty() || values.clone().any(|value| value != rest) {
        track.resize(first_frame, rest);
        track.extend(values);
    }
}

impl<'a> Keys<'a> {
    pub fn new(pair: &'a Pair, frames: usize) -> Self {
        Self { pair, frames, locals: vec![Default::default(); pair.target.rig.tree.world()] }
    }

    pub fn add<const N: usize>(&mut self, first_frame: usize, pose: &Pose<N>) {
        let (tree, lanes) = (&self.pair.target.rig.tree, 0..N.min(self.frames - first_frame));
        for (joint, (translations, rotations, scales)) in
            self.locals.iter_mut().enumerate().filter(|(joint, _)| !pose.rests(tree, *joint))
        {
            let (local, rest) = (pose.to_local(tree, joint), tree.locals[joint]);
            extend(translations, first_frame, rest.translation, lanes.clone().map(|lane| local.translation.lane(lane)));
            extend(rotations, first_frame, rest.rotation, lanes.clone().map(|lane| local.rotation.lane(lane)));
            local
                .scale
                .iter()
                .for_each(|scale| extend(scales, first_frame, rest.scale, lanes.clone().map(|lane| scale.lane(lane))));
        }
    }

    /// Driven joints are always keyed, so that clips blend; others only where they leave their rest.
    pub fn finish(self, times: &Arc<[f64]>) -> Vec<JointTracks> {
        let rig = &self.pair.target.rig;
        let mut driven = vec![false; rig.tree.world()];
        let chains = rig.chains.iter().zip(&self.pair.links).filter(|(_, link)| link.is_some());
        chains.flat_map(|(chain, _)| &chain.joints).chain([&rig.pelvis]).for_each(|&joint| driven[joint] = true);

        let tracks = |(joint, (translations, rotations, scales)): (usize, Locals)| {
            let own = &rig.skeleton.joints()[joint];
            let (stored, rest): (Transform, Transform) = (own.rest, rig.tree.locals[joint]);
            let hair = 2e-6
                * (rig.tree.at(joint).length() + self.pair.target.leg)
                * rig.tree.to_local_translation(joint).1.abs();
            let moves = |at: Vec3| joint == rig.pelvis || at.distance(stored.translation) > hair;
            let turns = |turn: Quat| driven[joint] || (stored.rotation.inverse() * turn).xyz().length() > 2e-6;
            let mut rotation = track(times, rotations, rest.rotation, turns);
            let mut previous = stored.rotation;
            for turn in rotation.iter_mut().flat_map(|track| &mut track.values) {
                *turn = if turn.dot(previous) < 0.0 { -*turn } else { *turn };
                previous = *turn;
            }
            let scale = track(times, scales, rest.scale, |scale| {
                !(scale / stored.scale).abs_diff_eq(Vec3::ONE, 1e-4) && scale != stored.scale
            });
            let tracks =
                JointTracks { translation: track(times, translations, rest.translation, moves), rotation, scale };
            if own.kind == JointKind::EndSite { JointTracks::default() } else { tracks }
        };
        let mut joints: Vec<JointTracks> = self.locals.into_iter().enumerate().map(tracks).collect();
        super::follow::add_keys(rig, &mut joints);
        joints
    }
}

fn track<T: Keyable>(times: &Arc<[f64]>, mut values: Vec<T>, rest: T, matters: impl Fn(T) -> bool) -> Option<Track<T>> {
    let wanted = values.iter().any(|&value| matters(value)) || values.len() < times.len() && matters(rest);
    wanted.then(|| {
        values.resize(times.len(), rest);
        Track::linear(times.clone(), values)
    })
}
