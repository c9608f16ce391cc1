//! Finds the pose in which a source stands: its rest, a calibration frame, or its motion's mean.

use std::sync::Arc;

use glam::{Mat3, Quat, Vec3};
use rigcast_anim::{Axis, Clip};
use rigcast_math::geometry::{angle_between, horizontal, mean_rotation, rotation_angle, scaled_axis};
use rigcast_math::signal::median;
use rigcast_rig::{
    CalibratedRig, Calibration, Chain, Character, Document, DocumentPath, JointId, ModelPose, Part, Problem, Rig,
    t_pose,
};

use super::evidence::evidence;

/// Frames looked at for the habits of a clip.
const SAMPLES: usize = 120;

pub struct StandingReference {
    pub calibrated: Arc<CalibratedRig>,
    /// One where the clip opens with a calibration pose.
    pub first_frame: usize,
}

impl StandingReference {
    pub fn find(source: &Character, clip: &Clip, calibration: Calibration, problems: &mut Vec<Problem>) -> Self {
        let (rig, document) = (&source.rig, DocumentPath::root(Document::Clip));
        let last_frame = clip.timeline().frames - 1;
        let pose_at = |frame: usize| {
            let time = frame as f64 / clip.fps;
            let locals = rig.tree.rest_locals.iter().zip(&clip.joints).map(|(&rest, tracks)| tracks.sample(rest, time));
            ModelPose::from_locals(&rig.tree, &locals.collect::<Vec<_>>())
        };
        let has_calibration_frame = match calibration {
            Calibration::Auto => last_frame > 3 && opens_with_calibration(rig, &[0, 1, 2, 3].map(pose_at)),
            given => given == Calibration::FirstFrame,
        };
        if has_calibration_frame && calibration == Calibration::Auto {
            problems.push(document.at("calibration").note("the first frame is a calibration pose, and is left out"));
        }
        let first_frame = usize::from(has_calibration_frame).min(last_frame);

        let opening = pose_at(0);
        let own_lengths = source.at_rest.legs.first().is_none_or(|&leg| {
            let joints = &rig.chains[leg].joints;
            (opening.length(joints) / source.at_rest.standing.length(joints) - 1.0).abs() < 0.1
        });
        // A rest pose that stands on a floor was made by someone; a capture skeleton's is a by-product.
        let authored = source.at_rest.floor.is_some() && own_lengths && calibration != Calibration::FirstFrame;
        if authored || source.at_rest.humanoid.is_none() {
            return Self { calibrated: source.at_rest.clone(), first_frame };
        }

        let stride = (last_frame - first_frame) / SAMPLES + 1;
        let samples: Vec<ModelPose> = (first_frame..=last_frame).step_by(stride).map(pose_at).collect();
        let rest = turned(rig, &opening, |_, parent_turn| parent_turn);
        let derived = !has_calibration_frame && !rest.is_neutral(rig);
        let standing = if has_calibration_frame {
            let mut standing = turned(rig, &opening, |joint, _| opening.rotation[joint]);
            standing.face_forward(rig);
            standing
        } else if !derived {
            rest
        } else {
            problems.push(document.note(
                "the rest pose is not a T-pose or an A-pose, so one was estimated from the motion; to supply one, give \
                 the source rig an `asset` in such a pose",
            ));
            mean_pose(rig, &samples)
        };
        let evidence = evidence(rig, &standing, &samples, if derived { 70.0 } else { 35.0 });
        let t_pose = t_pose(rig, &standing, &evidence);
        Self {
            calibrated: Arc::new(CalibratedRig::new(rig.clone(), standing, t_pose, None, &source.measured)),
            first_frame,
        }
    }
}

/// A neutral pose, from which the next frame is a jump.
fn opens_with_calibration(rig: &Rig, frames: &[ModelPose; 4]) -> bool {
    let limbs: Vec<[JointId; 3]> = rig.limbs().filter_map(Chain::limb).collect();
    let Some([leg, _]) = rig.humanoid().and(rig.limb_pair(Part::Leg)) else { return false };
    let step = |frame: usize| {
        let moved = |&joint: &JointId| frames[frame].position[joint].distance(frames[frame + 1].position[joint]);
        limbs.as_flattened().iter().map(moved).fold(0.0, f32::max)
    };
    let mut first = frames[0].clone();
    first.face_forward(rig);
    let straight =
        |[base, middle, end]: [JointId; 3]| angle_between(first.bone(base, middle), first.bone(middle, end)) < 0.7;
    let jumps = step(0) > 0.15 * first.length(&leg.joints) && step(0) > 4.0 * step(1).max(step(2));
    jumps && first.is_neutral(rig) && limbs.into_iter().all(straight)
}

/// A pose over the origin, with the bone lengths of `lengths` and the rotations that `rotation_of` gives
/// for a joint and its parent's rotation.
fn turned(rig: &Rig, lengths: &ModelPose, rotation_of: impl Fn(JointId, Quat) -> Quat) -> ModelPose {
    let tree = &rig.tree;
    let mut pose = ModelPose::rest(tree);
    pose.translate(tree, rig.pelvis, -horizontal(pose.position[rig.pelvis]));
    for &joint in tree.subtree(rig.pelvis) {
        let parent = tree.parent[joint];
        pose.rotation[joint] = rotation_of(joint, pose.rotation[parent]).normalize();
        if joint != rig.pelvis {
            pose.position[joint] = pose.position[parent] + pose.rotation[parent] * lengths.offset(tree, joint);
        }
    }
    pose
}

/// The trunk as it is on average, seen upright; the limbs at their average bend.
fn mean_pose(rig: &Rig, samples: &[ModelPose]) -> ModelPose {
    let Some(humanoid) = rig.humanoid() else { return ModelPose::rest(&rig.tree) };
    let uprights: Vec<Quat> = samples.iter().map(|sample| sample.upright_rotation(rig, humanoid)).collect();
    turned(rig, &samples[0], |joint, parent_turn| {
        let part = rig.chains.iter().find(|chain| chain.joints.contains(&joint)).and_then(|chain| chain.part);
        if joint == rig.pelvis || matches!(part, Some(Part::Spine | Part::Neck | Part::Head | Part::Clavicle(_))) {
            let mean =
                mean_rotation(samples.iter().zip(&uprights).map(|(sample, upright)| *upright * sample.rotation[joint]));
            squared(mean, rig.tree.rest[joint].orientation)
        } else {
            let locals = || samples.iter().map(|sample| sample.local(&rig.tree, joint));
            let mean = mean_rotation(locals());
            // Toes are straight but for a moment in each step, which pulls the mean and not the median.
            let from_mean = || locals().map(|local| scaled_axis(mean.inverse() * local)).collect::<Vec<_>>();
            let usual = if matches!(part, Some(Part::Toe(_))) { median(&from_mean()) } else { None };
            parent_turn * mean * Quat::from_scaled_axis(usual.unwrap_or_default())
        }
    })
}

/// Riggers lay a trunk joint's axes along the body's, so a mean that nearly does so is off by the
/// clip's own posture, which should show in the result.
fn squared(rotation: Quat, rest_axes: Quat) -> Quat {
    let axes = rotation * rest_axes;
    let [x, y] = [Vec3::X, Vec3::Y].map(|axis| Axis::nearest(axes * axis).vector());
    let square = (x.dot(y) == 0.0).then(|| Quat::from_mat3(&Mat3::from_cols(x, y, x.cross(y))));
    square
        .filter(|square| rotation_angle(square.inverse() * axes) < 22_f32.to_radians())
        .map_or(rotation, |square| square * rest_axes.inverse())
}
