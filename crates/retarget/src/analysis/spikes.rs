//! Takes out the keys at which a capture's tracking jumps away for a frame or two, and comes back.

use std::borrow::Cow;

use glam::{Quat, Vec3};
use rigcast_anim::{Clip, Interpolation, Keyable, Track};
use rigcast_rig::{CalibratedRig, Chain, JointId, ModelPose, Part};

/// The most keys in a spike.
const MAX_WIDTH: usize = 2;
/// Keys that are farther apart than this many seconds were set by hand.
const MAX_KEY_SECONDS: f64 = 0.05;
/// In leg lengths, the least that a spike moves a joint by.
const MIN_DISTANCE: f32 = 0.04;
/// Radians. However long or short the limb that it swings, the least spike lies between these.
const MIN_ANGLE: [f32; 2] = [0.05, 0.25];
/// A spike is this many times any step of the motion around it.
const SHARPNESS: f32 = 4.0;
/// Seconds within which a calibration pose that was filtered along with the motion has died away.
const SMEAR_SECONDS: f64 = 0.07;
/// The spikes that a note names.
const MAX_NAMED: usize = 4;

/// Bridges a track's spikes of at least `least`, and gives the time of each. `None` if it has none.
fn bridged<T: Keyable>(track: &Track<T>, least: f32, distance: impl Fn(T, T) -> f32) -> Option<(Track<T>, Vec<f64>)> {
    (track.interpolation == Interpolation::Linear).then_some(())?;
    let (mut values, mut times) = (Cow::Borrowed(&track.values[..]), Vec::new());
    for first in 1..values.len() {
        if distance(values[first - 1], values[first]) < 0.5 * least {
            continue;
        }
        for (before, after) in (first + 1..values.len()).take(MAX_WIDTH).map(|after| (first - 1, after)) {
            let steps = (after - before) as f32;
            let bridge = |key: usize| values[before].between(values[after], (key - before) as f32 / steps);
            let away = (first..after).map(|key| distance(values[key], bridge(key))).fold(f32::MAX, f32::min);
            let pace = distance(values[before.saturating_sub(1)], values[before])
                .max(distance(values[after], values[(after + 1).min(values.len() - 1)]))
                .max(distance(values[before], values[after]) / steps);
            let is_dense = track.times[after] - track.times[before] <= MAX_KEY_SECONDS * f64::from(steps);
            if is_dense && away > least.max(SHARPNESS * pace) {
                let bridge: Vec<T> = (first..after).map(bridge).collect();
                values.to_mut()[first..after].copy_from_slice(&bridge);
                times.push(track.times[first]);
                break;
            }
        }
    }
    (!times.is_empty()).then(|| (Track::linear(track.times.clone(), values.into_owned()), times))
}

/// Whether a clip whips from a pose with its arms spread into its motion, as no performer can.
fn opens_with_smear(calibrated: &CalibratedRig, clip: &Clip) -> bool {
    let rig = &calibrated.rig;
    let Some(arms) = rig.limb_pair(Part::Arm).filter(|_| clip.duration > 2.0 * SMEAR_SECONDS) else { return false };
    let [mut first, settled, later] = [0.0, 1.0, 2.0]
        .map(|step| ModelPose::from_locals(&rig.tree, &clip.pose_at(&rig.skeleton, step * SMEAR_SECONDS)));
    let moved = |from: &ModelPose, to: &ModelPose| {
        rig.limbs().map(|limb| from.position[limb.end()].distance(to.position[limb.end()])).fold(0.0, f32::max)
    };
    let whips = moved(&first, &settled) > (0.3 * calibrated.leg_length).max(SHARPNESS * moved(&settled, &later));
    first.face_forward(rig);
    let is_spread = |arm: &Chain| first.bone(arm.start(), arm.end()).x.abs() > 0.6 * first.length(&arm.joints);
    whips && first.is_neutral(rig) && arms.into_iter().all(is_spread)
}

/// Gives the keys before a time the value that the track has then.
fn hold_until<T: Keyable>(track: &mut Option<Track<T>>, time: f64) {
    if let Some(track) = track.as_mut().filter(|track| track.interpolation == Interpolation::Linear) {
        let (value, keys) = (track.sample(time), track.times.partition_point(|&own| own < time));
        track.values[..keys].fill(value);
    }
}

/// The clip without its spikes, and a note on them. `None` if it has none between the times of `span`.
pub fn remove(calibrated: &CalibratedRig, clip: &Clip, span: [f64; 2]) -> Option<(Clip, String)> {
    let (rig, least) = (&calibrated.rig, MIN_DISTANCE * calibrated.leg_length);
    let (mut clean, mut found) = (Cow::Borrowed(clip), Vec::<(f64, JointId)>::new());
    if span[0] == 0.0 && opens_with_smear(calibrated, clip) {
        for tracks in &mut clean.to_mut().joints {
            hold_until(&mut tracks.rotation, SMEAR_SECONDS);
            hold_until(&mut tracks.translation, SMEAR_SECONDS);
        }
        found.push((0.0, rig.pelvis));
    }
    for joint in rig.tree.file_joints() {
        // A prop may well be put in another place from one frame to the next.
        if !rig.in_chain(joint) && !rig.tree.is_ancestor_or_self(joint, rig.pelvis) {
            continue;
        }
        let reach = rig.tree.subtree(joint).iter().map(|&below| calibrated.standing.bone(joint, below).length());
        let angle = (least / reach.fold(0.0, f32::max)).clamp(MIN_ANGLE[0], MIN_ANGLE[1]);
        let turn = |from: Quat, to: Quat| 2.0 * (from - to).length().min((from + to).length());
        if let Some((track, times)) =
            clean.joints[joint.index()].rotation.as_ref().and_then(|track| bridged(track, angle, turn))
        {
            clean.to_mut().joints[joint.index()].rotation = Some(track);
            found.extend(times.into_iter().map(|time| (time, joint)));
        }
        let length = least * rig.tree.to_local_translation(joint).1.abs();
        let moved =
            clean.joints[joint.index()].translation.as_ref().and_then(|track| bridged(track, length, Vec3::distance));
        if let Some((track, times)) = moved {
            clean.to_mut().joints[joint.index()].translation = Some(track);
            found.extend(times.into_iter().map(|time| (time, joint)));
        }
    }
    found.retain(|(time, _)| (span[0]..=span[1]).contains(time));
    found.sort_by(|a, b| a.0.total_cmp(&b.0));
    found.dedup_by(|a, b| a.0 == b.0);
    let name = |&(time, joint): &(f64, JointId)| format!("frame {} ({})", (time * clip.fps).round(), rig.labels[joint]);
    let mut places = found.iter().take(MAX_NAMED).map(name).collect::<Vec<_>>().join(", ");
    if found.len() > MAX_NAMED {
        places += &format!(" and {} more", found.len() - MAX_NAMED);
    }
    (!found.is_empty()).then(|| (clean.into_owned(), format!("removed tracking spikes at {places}")))
}
