//! One still pose in model space, and the ways to and from local transforms and documents.

use glam::{Quat, Vec3};
use index_vec::index_vec;
use rigcast_anim::Transform;
use rigcast_math::geometry::{align_axes, angle_between, centroid, from_degrees, heading, mirrored, to_degrees};

use crate::ids::{ByJoint, JointId};
use crate::part::Part;
use crate::rig::tree::JointTree;
use crate::rig::{Chain, Humanoid, Rig};
use crate::spec::{JointPose, PoseSpec};

/// What a pose can come back off by, once it has been through a document or a file.
const ROUNDING_DEGREES: f32 = 0.045;

/// Each joint's rotation from its rest, and its position, both in model space. The world comes last.
#[derive(Clone, Debug)]
pub struct ModelPose {
    pub rotation: ByJoint<Quat>,
    pub position: ByJoint<Vec3>,
}

impl ModelPose {
    pub fn rest(tree: &JointTree) -> Self {
        Self {
            rotation: index_vec![Quat::IDENTITY; tree.rest.len()],
            position: tree.rest.iter().map(|joint| joint.position).collect(),
        }
    }

    pub fn from_locals(tree: &JointTree, locals: &[Transform]) -> Self {
        let placed = tree.model_transforms(locals);
        let rotation =
            placed.iter().zip(&tree.rest).map(|(now, rest)| (now.orientation * rest.orientation.inverse()).normalize());
        Self { rotation: rotation.collect(), position: placed.iter().map(|joint| joint.position).collect() }
    }

    pub fn to_locals(&self, tree: &JointTree) -> Vec<Transform> {
        let local = |(joint, rest): (JointId, &Transform)| {
            let parent = tree.file_parent[joint];
            let ([before, after], (to_parent, factor)) =
                (tree.to_local_rotation(joint), tree.to_local_translation(joint));
            let undo = self.rotation[parent].inverse();
            let translation = to_parent * undo * (self.position[joint] - self.position[parent]) * factor;
            let shear = tree.conversions[joint].parent_shear;
            Transform {
                translation: shear.map_or(translation, |shear| shear.inverse() * translation),
                rotation: (before * undo * self.rotation[joint] * after).normalize(),
                scale: rest.scale,
            }
        };
        let mut locals: Vec<Transform> = tree.joints().zip(tree.file_rest_pose()).map(local).collect();
        tree.shear.iter().for_each(|shear| shear.correct(tree, &mut locals, &mut ByJoint::new()));
        locals
    }

    /// Joints that the skeleton lacks are passed over. Children come along as the rig parents them.
    pub fn from_spec(rig: &Rig, pose: &PoseSpec) -> Self {
        let tree = &rig.tree;
        let mut posed = Self::rest(tree);
        for &joint in tree.order() {
            let change = pose.get(&rig.labels[joint]).copied().unwrap_or(JointPose::Turn([0.0; 3]));
            let (parent, axes) = (tree.parent[joint], tree.to_local_rotation(joint)[1]);
            posed.rotation[joint] =
                (posed.rotation[parent] * axes * from_degrees(change.turn()) * axes.inverse()).normalize();
            posed.position[joint] = posed.position[parent]
                + posed.rotation[parent] * (tree.rest_offset[joint] + Vec3::from(change.shift()));
        }
        posed
    }

    /// Rounded to a hundredth of a degree and a tenth of a millimetre.
    pub fn to_spec(&self, rig: &Rig) -> PoseSpec {
        let rounded = |values: [f32; 3], steps: f32| values.map(|value| (value * steps).round() / steps + 0.0);
        let change = |joint: JointId| {
            let axes = rig.tree.to_local_rotation(joint)[1];
            let rotation = to_degrees(axes.inverse() * self.local(&rig.tree, joint) * axes);
            let shift = self.offset(&rig.tree, joint) - rig.tree.rest_offset[joint];
            (rig.labels[joint].clone(), JointPose::new(rounded(rotation, 100.0), rounded(shift.into(), 10_000.0)))
        };
        rig.tree.file_joints().map(change).filter(|(_, change)| *change != JointPose::Turn([0.0; 3])).collect()
    }

    /// Turns each joint that `changes` names about its own axes, as they lie in this pose.
    pub fn turned_by(mut self, rig: &Rig, changes: &PoseSpec) -> Self {
        for &joint in rig.tree.order() {
            let Some(change) = changes.get(&rig.labels[joint]) else { continue };
            let axes = self.rotation[joint] * rig.tree.to_local_rotation(joint)[1];
            self.rotate(&rig.tree, joint, axes * from_degrees(change.turn()) * axes.inverse());
        }
        self
    }

    /// What [`Self::turned_by`] takes to turn `base` into this pose, to a hundredth of a degree.
    pub fn turns_from(&self, rig: &Rig, base: &Self) -> PoseSpec {
        let turn = |joint: JointId| {
            let axes = rig.tree.to_local_rotation(joint)[1];
            let turn = (base.local(&rig.tree, joint) * axes).inverse() * self.local(&rig.tree, joint) * axes;
            let degrees = to_degrees(turn).map(|degrees| (degrees * 100.0).round() / 100.0 + 0.0);
            let is_turned = degrees.iter().any(|degrees| degrees.abs() > ROUNDING_DEGREES);
            is_turned.then(|| (rig.labels[joint].clone(), JointPose::Turn(degrees)))
        };
        rig.tree.file_joints().filter_map(turn).collect()
    }

    /// The rotation from the parent.
    pub fn local(&self, tree: &JointTree, joint: JointId) -> Quat {
        self.rotation[tree.parent[joint]].inverse() * self.rotation[joint]
    }

    /// From the parent to the joint, with the parent's rotation undone.
    pub fn offset(&self, tree: &JointTree, joint: JointId) -> Vec3 {
        self.rotation[tree.parent[joint]].inverse() * self.bone(tree.parent[joint], joint)
    }

    pub fn bone(&self, from: JointId, to: JointId) -> Vec3 {
        self.position[to] - self.position[from]
    }

    pub fn length(&self, joints: &[JointId]) -> f32 {
        joints.windows(2).map(|bone| self.bone(bone[0], bone[1]).length()).sum()
    }

    /// Turns a joint, and all below it, about the joint.
    pub fn rotate(&mut self, tree: &JointTree, joint: JointId, by: Quat) {
        let pivot = self.position[joint];
        for &below in tree.subtree(joint) {
            self.rotation[below] = (by * self.rotation[below]).normalize();
            self.position[below] = pivot + by * (self.position[below] - pivot);
        }
    }

    pub fn set_rotation(&mut self, tree: &JointTree, joint: JointId, rotation: Quat) {
        self.rotate(tree, joint, rotation * self.rotation[joint].inverse());
    }

    pub fn translate(&mut self, tree: &JointTree, joint: JointId, by: Vec3) {
        tree.subtree(joint).iter().for_each(|&below| self.position[below] += by);
    }

    /// The rotation that stands a humanoid's trunk upright, with its hips square.
    pub fn upright_rotation(&self, rig: &Rig, humanoid: Humanoid) -> Quat {
        let up = humanoid.torso().map_or(self.rotation[rig.pelvis] * Vec3::Y, |[hips, shoulders]| {
            centroid([0, 1].map(|side| self.bone(hips[side], shoulders[side])))
        });
        let [left, right] = humanoid.facing_joints();
        align_axes([up, self.bone(right, left)], [Vec3::Y, Vec3::X])
    }

    /// Turns a humanoid about its pelvis until it faces forward.
    pub fn face_forward(&mut self, rig: &Rig) {
        if let Some([left, right]) = rig.humanoid().map(Humanoid::facing_joints) {
            let forward = self.bone(right, left).cross(Vec3::Y);
            self.rotate(&rig.tree, rig.pelvis, Quat::from_rotation_y(-heading(forward)));
        }
    }

    /// Whether a humanoid stands upright and square, with its limbs alike on both sides.
    pub fn is_neutral(&self, rig: &Rig) -> bool {
        let Some(humanoid) = rig.humanoid() else { return true };
        let within = |a: Vec3, b: Vec3, degrees: f32| a != Vec3::ZERO && angle_between(a, b) < degrees.to_radians();
        let alike = |[left, right]: [&Chain; 2]| {
            let joints = |chain: &Chain| chain.limb().unwrap_or([chain.start(), chain.end(), chain.end()]);
            let bone = |chain: &Chain, index: usize| self.bone(joints(chain)[index], joints(chain)[index + 1]);
            // A stump, a peg or a gun may point anywhere.
            let is_whole = |chain: &Chain| chain.middle.is_some() && !rig.tree.is_tip(chain.end());
            let bones = if is_whole(left) && is_whole(right) {
                2
            } else {
                usize::from(left.middle.is_some() == right.middle.is_some())
            };
            (0..bones).all(|index| within(bone(left, index), mirrored(bone(right, index)), 14.0))
        };
        let (upright, legs) = (self.upright_rotation(rig, humanoid), rig.limb_pair(Part::Leg));
        within(upright * Vec3::Y, Vec3::Y, 35.0)
            && within(upright * Vec3::X, Vec3::X, 20.0)
            && legs.is_none_or(|[left, _]| within(self.bone(left.start(), left.end()), Vec3::NEG_Y, 35.0))
            // First-person arms rest as they hold a weapon, and have no feet or spine for that to tilt.
            && legs.is_none_or(|legs| alike(legs) && rig.limb_pair(Part::Arm).is_none_or(alike))
    }
}
