//! The skeleton that a stream's poses are on, which the stream itself never describes.

use std::sync::Arc;

use glam::{Quat, Vec3};
use rigcast_anim::{Axis, Hints, Joint, JointKind, Scene, Skeleton, Transform};
use rigcast_math::geometry::atan2;

use crate::Frame;
use crate::bones::{self, BONES, HIPS};
use crate::frame::Offsets;

/// In leg lengths, the heights that the ankle of a standing body may have, and its usual one.
const ANKLE_HEIGHTS: std::ops::Range<f32> = 0.03..0.2;
const USUAL_ANKLE_HEIGHT: f32 = 0.11;
/// The least cosine between a limb with no rotation and that of a T-pose.
const T_POSE_AGREEMENT: f32 = 0.7;

pub struct Performer {
    /// It has a skeleton and its roles, and no clip.
    pub scene: Scene,
    /// The sender's bones have axes of their own, so its first frame had to serve as the rest pose.
    pub rests_in_first_frame: bool,
    /// By joint, its place among the bones.
    bones: Vec<usize>,
    offsets: Arc<Offsets>,
}

impl Performer {
    /// `latest` shows the most of the body.
    pub fn new(first: &Frame, latest: &Frame) -> Self {
        let offsets = latest.offsets.clone();
        let is_present = |bone: usize| BONES[bone].is_required || offsets[bone].is_some();
        let has_lengths = offsets.iter().skip(1).flatten().any(|offset| *offset != Vec3::ZERO);
        let present: Vec<usize> = (0..BONES.len()).filter(|&bone| is_present(bone)).collect();
        let mut scene = Scene::default();
        scene.hints = Hints { up: Some(Axis::Y), forward: Some(Axis::Z), unit: Some(1.0), ..scene.hints };
        for &bone in &present {
            let absent_above = bones::ancestors(bone).take_while(|&above| !is_present(above));
            let usual = absent_above.chain([bone]).map(|part| BONES[part].usual_offset).sum();
            let rest = Transform::from_translation(offsets[bone].filter(|_| has_lengths).unwrap_or(usual));
            let parent = bones::ancestors(bone).find_map(|above| present.binary_search(&above).ok());
            let joint =
                scene.skeleton.push(Joint { name: BONES[bone].name.clone(), parent, rest, kind: JointKind::Bone });
            scene.hints.roles.insert(BONES[bone].role.clone(), joint);
        }
        let mut performer = Self { scene, rests_in_first_frame: false, bones: present, offsets };
        performer.rests_in_first_frame = !performer.rests_in_t_pose();
        if performer.rests_in_first_frame {
            performer.rest_as(first);
        }
        performer.stand_on_floor(first);
        performer
    }

    /// False once the stream has shown bones that this skeleton lacks.
    pub fn fits(&self, frame: &Frame) -> bool {
        Arc::ptr_eq(&self.offsets, &frame.offsets)
    }

    /// One local transform for each joint.
    pub fn pose<'a>(&'a self, frame: &'a Frame) -> impl Iterator<Item = Transform> + 'a {
        self.bones.iter().zip(self.skeleton().joints()).map(|(&bone, joint)| {
            let mut local = Transform { rotation: frame.rotations[bone], ..joint.rest };
            if bone == HIPS {
                let (position, rotation) = frame.root;
                let hips = if frame.hips == Vec3::ZERO { local.translation } else { frame.hips };
                (local.translation, local.rotation) = (position + rotation * hips, rotation * local.rotation);
            }
            local
        })
    }

    fn skeleton(&self) -> &Skeleton {
        &self.scene.skeleton
    }

    fn places<const N: usize>(&self, pose: &[Transform], roles: [&str; N]) -> [Vec3; N] {
        let world = self.skeleton().world(pose);
        roles.map(|role| world[self.scene.hints.roles[role]].translation.into())
    }

    fn rests_in_t_pose(&self) -> bool {
        ["leftLowerArm", "rightLowerArm", "leftLowerLeg", "rightLowerLeg"].into_iter().all(|role| {
            let joint = self.scene.hints.roles[role];
            let direction = self.skeleton().joints()[joint].rest.translation.normalize_or_zero();
            direction.dot(BONES[self.bones[joint]].usual_offset.normalize()) > T_POSE_AGREEMENT
        })
    }

    /// Takes a frame's pose, turned to face forward.
    fn rest_as(&mut self, frame: &Frame) {
        let mut pose: Vec<Transform> = self.pose(frame).collect();
        let [left, right] = self.places(&pose, ["leftUpperLeg", "rightUpperLeg"]);
        pose[HIPS].rotation = Quat::from_rotation_y(atan2((left - right).z, (left - right).x)) * pose[HIPS].rotation;
        pose.into_iter().enumerate().for_each(|(joint, rest)| self.scene.skeleton.set_rest(joint, rest));
    }

    /// The stream's floor is at zero, so a frame in which the body stands shows the height of its ankles.
    fn stand_on_floor(&mut self, frame: &Frame) {
        let (mut rest, feet) = (self.skeleton().rest_pose(), ["leftFoot", "rightFoot"]);
        let lower_ankle = |pose: &[Transform]| self.places(pose, feet).iter().fold(f32::MAX, |low, at| low.min(at.y));
        let [hip, knee, ankle] = self.places(&rest, ["leftUpperLeg", "leftLowerLeg", "leftFoot"]);
        let leg = hip.distance(knee) + knee.distance(ankle);
        let seen = Some(lower_ankle(&self.pose(frame).collect::<Vec<_>>()) / leg);
        let seen = seen.filter(|height| frame.hips != Vec3::ZERO && ANKLE_HEIGHTS.contains(height));
        let lift = seen.unwrap_or(USUAL_ANKLE_HEIGHT) * leg - lower_ankle(&rest);
        rest[HIPS].translation = Vec3::Y * (rest[HIPS].translation.y + lift);
        self.scene.skeleton.set_rest(HIPS, rest[HIPS]);
    }
}
