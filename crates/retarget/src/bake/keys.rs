//! Collects solved poses into a clip's tracks, on the target's own joints, axes and unit.

use std::sync::Arc;

use glam::{Quat, Vec3};
use index_vec::index_vec;
use rigcast_anim::{JointKind, JointTracks, Keyable, Track, Transform};
use rigcast_math::simd::{LANES, SimdFloat, SimdQuat, SimdVec3, vectorised};
use rigcast_rig::{ByJoint, FrameId, JointId, TargetPose};

use crate::pair::RigPair;

/// One joint's keys. A list is empty for as long as it has stayed at rest.
#[derive(Clone, Default)]
struct JointKeys {
    translations: Vec<Vec3>,
    rotations: Vec<Quat>,
    scales: Vec<Vec3>,
}

pub struct KeyRecorder<'a> {
    pair: &'a RigPair,
    frames: usize,
    locals: ByJoint<JointKeys>,
}

/// Fills a list with `rest` up to a frame, with room for all that can follow.
#[cold]
fn catch_up<T: Copy>(track: &mut Vec<T>, frame: usize, frames: usize, rest: T) {
    track.reserve_exact((frames + LANES).saturating_sub(track.len()));
    track.resize(frame, rest);
}

#[inline(never)]
fn add_vectors<const N: usize>(track: &mut Vec<Vec3>, [frame, frames]: [usize; 2], rest: Vec3, values: &SimdVec3<N>) {
    if track.len() < frame || track.is_empty() {
        catch_up(track, frame, frames, rest);
    }
    track.extend((0..N).map(|lane| values.lane(lane)));
}

/// Adds rotations to a track, each with the sign that lies nearer the one before, which a player needs.
#[inline(always)]
fn add_rotations<const N: usize>(track: &mut Vec<Quat>, rotations: SimdQuat<N>, mut last: Quat) {
    let (agreement, first) = (rotations.dot(last.into()), track.len());
    rotations.scale_components((-agreement).if_positive(-SimdFloat::ONE, SimdFloat::ONE)).append_to(track);
    // Rotations that are all within a quarter turn of one are within half a turn of each other.
    if (-agreement.abs() + 0.71).any_positive() {
        for key in &mut track[first..] {
            last = nearer(*key, last);
            *key = last;
        }
    }
}

impl<'a> KeyRecorder<'a> {
    pub fn new(pair: &'a RigPair, frames: usize) -> Self {
        Self { pair, frames, locals: index_vec![JointKeys::default(); pair.target.rig.tree.file_joint_count] }
    }

    /// Records `N` frames, from `first` on.
    pub fn add<const N: usize>(&mut self, first: FrameId, pose: &TargetPose<N>) {
        let frame = first.index();
        let (rig, frames, joints) = (&*self.pair.target.rig, self.frames, self.pair.target.rig.skeleton.joints());
        vectorised!(N, {
            for ((joint, own), rest) in self.locals.iter_mut_enumerated().zip(&rig.tree.rest_locals) {
                if let Some(translation) = pose.file_translation(&rig.tree, joint) {
                    add_vectors(&mut own.translations, [frame, frames], rest.translation, &translation);
                }
                if let Some(scale) = pose.file_scale(&rig.tree, joint) {
                    add_vectors(&mut own.scales, [frame, frames], rest.scale, &scale);
                }
                let Some(rotation) = pose.file_rotation(&rig.tree, joint) else { continue };
                let (track, stored) = (&mut own.rotations, joints[joint.index()].rest.rotation);
                if track.len() < frame || track.is_empty() {
                    catch_up(track, frame, frames, nearer(rest.rotation, *track.last().unwrap_or(&stored)));
                }
                add_rotations(track, rotation, *track.last().unwrap_or(&stored));
            }
        });
    }

    /// Driven joints are always keyed, so that clips blend; others only where they leave their rest.
    pub fn finish(self, times: &Arc<[f64]>) -> Vec<JointTracks> {
        let rig = &self.pair.target.rig;
        let mut driven: ByJoint<bool> = index_vec![false; rig.tree.joint_count()];
        let chains = rig.chains.iter().zip(&self.pair.source_chains).filter(|(_, link)| link.is_some());
        chains.flat_map(|(chain, _)| &chain.joints).chain([&rig.pelvis]).for_each(|&joint| driven[joint] = true);

        let tracks = |(joint, JointKeys { translations, rotations, scales }): (JointId, JointKeys)| {
            let own = &rig.skeleton.joints()[joint.index()];
            let (stored, rest): (Transform, Transform) = (own.rest, rig.tree.rest_locals[joint]);
            let tolerance = 2e-6
                * (rig.tree.rest_position(joint).length() + self.pair.target.leg_length)
                * rig.tree.to_local_translation(joint).1.abs();
            let moves = |position: Vec3| joint == rig.pelvis || position.distance(stored.translation) > tolerance;
            let is_rotated =
                |rotation: Quat| driven[joint] || (stored.rotation.inverse() * rotation).xyz().length() > 2e-6;
            let resting = nearer(rest.rotation, *rotations.last().unwrap_or(&stored.rotation));
            let rotation = track(times, rotations, resting, is_rotated);
            let scale = track(times, scales, rest.scale, |scale| {
                !(scale / stored.scale).abs_diff_eq(Vec3::ONE, 1e-4) && scale != stored.scale
            });
            let tracks =
                JointTracks { translation: track(times, translations, rest.translation, moves), rotation, scale };
            if own.kind == JointKind::EndSite { JointTracks::default() } else { tracks }
        };
        let mut joints: Vec<JointTracks> = self.locals.into_iter_enumerated().map(tracks).collect();
        super::shear::correct_keys(rig, &mut joints, times);
        super::follow::add_keys(rig, &mut joints);
        joints
    }
}

fn nearer(rotation: Quat, to: Quat) -> Quat {
    if rotation.dot(to) < 0.0 { -rotation } else { rotation }
}

fn track<T: Keyable>(times: &Arc<[f64]>, mut values: Vec<T>, rest: T, matters: impl Fn(T) -> bool) -> Option<Track<T>> {
    let wanted = values.iter().any(|&value| matters(value)) || values.len() < times.len() && matters(rest);
    wanted.then(|| {
        values.resize(times.len(), rest);
        Track::linear(times.clone(), values)
    })
}
