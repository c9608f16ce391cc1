//! Finds the pose in which a source stands: its rest, a calibration frame, or its motion's mean.

use std::sync::Arc;

use glam::{Mat3, Quat, Vec3};
use rigcast_anim::{Axis, Clip};

use super::evidence::evidence;
use crate::character::Character;
use crate::figure::{Figure, Stance, t_pose};
use crate::geometry::{angle, level, mean_turn, scaled_axis, turn_angle};
use crate::part::Part;
use crate::problem::{Document, Place, Problem};
use crate::rig::{Chain, Rig};
use crate::signal::median;
use crate::spec::Calibration;

/// Frames looked at for the habits of a clip.
const SAMPLES: usize = 120;

pub struct Reference {
    pub figure: Arc<Figure>,
    /// One where the clip opens with a calibration pose.
    pub first_frame: usize,
}

impl Reference {
    pub fn find(source: &Character, clip: &Clip, calibration: Calibration, problems: &mut Vec<Problem>) -> Self {
        let (rig, top) = (&source.rig, Place::root(Document::Clip));
        let last_frame = clip.timeline().frames - 1;
        let stance_at = |frame: usize| {
            let time = frame as f64 / clip.fps;
            let locals = rig.tree.locals.iter().zip(&clip.joints).map(|(&rest, tracks)| tracks.sample(rest, time));
            Stance::from_locals(&rig.tree, &locals.collect::<Vec<_>>())
        };
        let calibrated = match calibration {
            Calibration::Auto => last_frame > 3 && opens_with_calibration(rig, &[0, 1, 2, 3].map(stance_at)),
            given => given == Calibration::FirstFrame,
        };
        if calibrated && calibration == Calibration::Auto {
            problems.push(top.at("calibration").note("the first frame is a calibration pose, and is left out"));
        }
        let first_frame = usize::from(calibrated).min(last_frame);

        let opening = stance_at(0);
        let own_lengths = source.at_rest.legs.first().is_none_or(|&leg| {
            let joints = &rig.chains[leg].joints;
            (opening.length(joints) / source.at_rest.standing.length(joints) - 1.0).abs() < 0.1
        });
        // A rest pose that stands on a floor was made by someone; a capture skeleton's is a by-product.
        let authored = source.at_rest.floor.is_some() && own_lengths && calibration != Calibration::FirstFrame;
        if authored || source.at_rest.humanoid.is_none() {
            return Self { figure: source.at_rest.clone(), first_frame };
        }

        let stride = (last_frame - first_frame) / SAMPLES + 1;
        let samples: Vec<Stance> = (first_frame..=last_frame).step_by(stride).map(stance_at).collect();
        let rest = turned(rig, &opening, |_, parent_turn| parent_turn);
        let derived = !calibrated && !rest.is_neutral(rig);
        let standing = if calibrated {
            let mut standing = turned(rig, &opening, |joint, _| opening.turn[joint]);
            standing.face_forward(rig);
            standing
        } else if !derived {
            rest
        } else {
            problems.push(top.note(
                "the skeleton's rest is no standing pose, so one was worked out from the motion; to supply one, give \
                 the source rig an `asset` that rests in it",
            ));
            mean_stance(rig, &samples)
        };
        let evidence = evidence(rig, &standing, &samples, if derived { 70.0 } else { 35.0 });
        let t_pose = t_pose(rig, &standing, &evidence);
        Self { figure: Arc::new(Figure::new(rig.clone(), standing, t_pose, None, &source.measured)), first_frame }
    }
}

/// A neutral pose, from which the next frame is a jump.
fn opens_with_calibration(rig: &Rig, frames: &[Stance; 4]) -> bool {
    let limbs: Vec<[usize; 3]> = rig.limbs().filter_map(Chain::limb).collect();
    let Some([leg, _]) = rig.humanoid().and(rig.limb_pair(Part::Leg)) else { return false };
    let step = |frame: usize| {
        let moved = |&joint: &usize| frames[frame].at[joint].distance(frames[frame + 1].at[joint]);
        limbs.as_flattened().iter().map(moved).fold(0.0, f32::max)
    };
    let mut first = frames[0].clone();
    first.face_forward(rig);
    let straight = |[base, middle, end]: [usize; 3]| angle(first.bone(base, middle), first.bone(middle, end)) < 0.7;
    let jumps = step(0) > 0.15 * first.length(&leg.joints) && step(0) > 4.0 * step(1).max(step(2));
    jumps && first.is_neutral(rig) && limbs.into_iter().all(straight)
}

/// A stance over the origin, with the bone lengths of `lengths` and the turns that `turn_of` gives
/// for a joint and its parent's turn.
fn turned(rig: &Rig, lengths: &Stance, turn_of: impl Fn(usize, Quat) -> Quat) -> Stance {
    let tree = &rig.tree;
    let mut stance = Stance::rest(tree);
    stance.translate(tree, rig.pelvis, -level(stance.at[rig.pelvis]));
    for &joint in tree.subtree(rig.pelvis) {
        let parent = tree.parent[joint];
        stance.turn[joint] = turn_of(joint, stance.turn[parent]).normalize();
        if joint != rig.pelvis {
            stance.at[joint] = stance.at[parent] + stance.turn[parent] * lengths.offset(tree, joint);
        }
    }
    stance
}

/// The trunk as it is on average, seen upright; the limbs at their average bend.
fn mean_stance(rig: &Rig, samples: &[Stance]) -> Stance {
    let Some(humanoid) = rig.humanoid() else { return Stance::rest(&rig.tree) };
    let rightings: Vec<Quat> = samples.iter().map(|sample| sample.righting(rig, humanoid)).collect();
    turned(rig, &samples[0], |joint, parent_turn| {
        let part = rig.chains.iter().find(|chain| chain.joints.contains(&joint)).and_then(|chain| chain.part);
        if joint == rig.pelvis || matches!(part, Some(Part::Spine | Part::Neck | Part::Head | Part::Clavicle(_))) {
            let mean =
                mean_turn(samples.iter().zip(&rightings).map(|(sample, righting)| *righting * sample.turn[joint]));
            squared(mean, rig.tree.rest[joint].axes)
        } else {
            let locals = || samples.iter().map(|sample| sample.local(&rig.tree, joint));
            let mean = mean_turn(locals());
            // Toes are straight but for a moment in each step, which pulls the mean and not the median.
            let from_mean = || locals().map(|local| scaled_axis(mean.inverse() * local)).collect::<Vec<_>>();
            let usual = if matches!(part, Some(Part::Toe(_))) { median(&from_mean()) } else { None };
            parent_turn * mean * Quat::from_scaled_axis(usual.unwrap_or_default())
        }
    })
}

/// Riggers lay a trunk joint's axes along the body's, so a mean that nearly does so is off by the
/// clip's own posture, which should show in the result.
fn squared(turn: Quat, rest_axes: Quat) -> Quat {
    let axes = turn * rest_axes;
    let [x, y] = [Vec3::X, Vec3::Y].map(|axis| Axis::nearest(axes * axis).vector());
    let square = (x.dot(y) == 0.0).then(|| Quat::from_mat3(&Mat3::from_cols(x, y, x.cross(y))));
    square
        .filter(|square| turn_angle(square.inverse() * axes) < 22_f32.to_radians())
        .map_or(turn, |square| square * rest_axes.inverse())
}
