//! How far one result of a clip is from another.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Affine3A, Vec3};
use rigcast_anim::{Clip, JointKind, Track};
use rigcast_rig::{Character, find_joint, joint_labels};
use serde::Serialize;

use crate::body::world_at;
use crate::fingerprint::{SKIN_OFFSET, curve_label, skin_point};
use crate::measure::runs;

/// A smaller change of a curve, as a share of its range, is rounding.
const CURVE_ROUNDING: f32 = 0.002;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct JointMovement {
    pub joint: String,
    /// Of its skin, so that a turn on the spot counts.
    pub millimetres: f32,
    /// Where that is greatest.
    pub frame: usize,
}

/// On the frame where a curve differs most.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CurveChange {
    pub curve: String,
    pub frame: usize,
    pub then: f32,
    pub now: f32,
}

/// Names that only one side has.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct NameChanges {
    pub removed: Vec<String>,
    pub added: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Movement {
    /// Those that moved by more than the tolerance, furthest first.
    pub joints: Vec<JointMovement>,
    /// The first and last frame of each stretch in which any did.
    pub frames: Vec<[usize; 2]>,
    pub curves: Vec<CurveChange>,
    pub joint_names: NameChanges,
    pub curve_names: NameChanges,
}

impl NameChanges {
    fn between([then, now]: [BTreeSet<String>; 2]) -> Self {
        Self { removed: then.difference(&now).cloned().collect(), added: now.difference(&then).cloned().collect() }
    }
}

/// Joints and curves are paired by name, and frames by time, as far as the shorter clip goes.
pub fn movement(before: (&Character, &Clip), after: (&Character, &Clip), tolerance_mm: f32) -> Movement {
    let skeleton = after.0.skeleton();
    let paired = joint_labels(skeleton).into_iter().enumerate().filter_map(|(new, joint)| {
        let old = find_joint(before.0.skeleton(), &joint)?;
        // A mesh or a socket that only rides on its parent would repeat the parent's movement.
        let counts = skeleton.joints()[new].kind == JointKind::Bone || before.1.joints[old] != after.1.joints[new];
        counts.then_some((old, new, JointMovement { joint, millimetres: 0.0, frame: 0 }))
    });
    let mut joints: Vec<(usize, usize, JointMovement)> = paired.collect();
    let (retimed, leg) = (Clip { fps: after.1.fps, ..before.1.clone() }, after.0.leg_length());
    let mut moved = vec![false; retimed.timeline().frames.min(after.1.timeline().frames)];
    for (frame, moved) in moved.iter_mut().enumerate() {
        let (old_world, new_world) = (world_at(before.0, &retimed, frame), world_at(after.0, after.1, frame));
        for (old, new, furthest) in &mut joints {
            let millimetres = skin_distance(&old_world[*old], &new_world[*new], leg) * 1000.0;
            *moved |= millimetres > tolerance_mm;
            if millimetres > furthest.millimetres {
                (furthest.millimetres, furthest.frame) = (millimetres, frame);
            }
        }
    }
    let mut joints: Vec<JointMovement> =
        joints.into_iter().map(|(_, _, joint)| joint).filter(|joint| joint.millimetres > tolerance_mm).collect();
    joints.sort_by(|a, b| b.millimetres.total_cmp(&a.millimetres));
    let [old_curves, new_curves] = [before.1, after.1].map(curves_by_label);
    let curves = new_curves
        .iter()
        .filter_map(|(label, track)| curve_change(label, [old_curves.get(label)?, track], after.1.fps, moved.len()));
    Movement {
        joints,
        frames: runs(&moved).into_iter().map(|run| [run.start, run.end - 1]).collect(),
        curves: curves.collect(),
        joint_names: NameChanges::between([before.0, after.0].map(bone_labels)),
        curve_names: NameChanges::between([&old_curves, &new_curves].map(|curves| curves.keys().cloned().collect())),
    }
}

/// How far the skin beside a joint has moved, turned or swollen.
fn skin_distance(old: &Affine3A, new: &Affine3A, leg: f32) -> f32 {
    let apart = |corner: usize| skin_point(old, corner, leg).distance(skin_point(new, corner, leg));
    let [old_size, new_size] =
        [old, new].map(|at| Vec3::new(at.x_axis.length(), at.y_axis.length(), at.z_axis.length()));
    let growth =
        (new_size - old_size).abs().max_element() / old_size.max(new_size).max_element().max(f32::MIN_POSITIVE);
    apart(0).max(apart(1)).max(growth * SKIN_OFFSET * leg)
}

fn bone_labels(character: &Character) -> BTreeSet<String> {
    let labelled = joint_labels(character.skeleton()).into_iter().zip(character.skeleton().joints());
    labelled.filter(|(_, joint)| joint.kind == JointKind::Bone).map(|(label, _)| label).collect()
}

fn curves_by_label(clip: &Clip) -> BTreeMap<String, &Track<f32>> {
    clip.curves.iter().map(|curve| (curve_label(curve), &curve.track)).collect()
}

fn curve_change(label: &str, tracks: [&Track<f32>; 2], fps: f64, frames: usize) -> Option<CurveChange> {
    let on_frame = |frame: usize| (frame, tracks.map(|track| track.sample(frame as f64 / fps)));
    let gap = |(_, [then, now]): &(usize, [f32; 2])| (now - then).abs();
    let (frame, [then, now]) = (0..frames).map(on_frame).max_by(|a, b| gap(a).total_cmp(&gap(b)))?;
    let range = tracks[1].values.iter().fold(1.0, |range: f32, value| range.max(value.abs()));
    ((now - then).abs() > CURVE_ROUNDING * range).then(|| CurveChange { curve: label.to_owned(), frame, then, now })
}
