//! One still pose in model space, and the ways to and from local transforms and documents.

use glam::{Quat, Vec3};
use rigcast_anim::Transform;
use serde::{Deserialize, Serialize};

use crate::geometry::{align, angle, centroid, from_degrees, heading, mirrored, to_degrees};
use crate::part::Part;
use crate::rig::tree::Tree;
use crate::rig::{Chain, Humanoid, Rig};
use crate::spec::{JointPose, PoseSpec};

/// By joint, with the world last.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stance {
    pub turn: Vec<Quat>,
    pub at: Vec<Vec3>,
}

impl Stance {
    pub fn rest(tree: &Tree) -> Self {
        Self { turn: vec![Quat::IDENTITY; tree.rest.len()], at: tree.rest.iter().map(|joint| joint.at).collect() }
    }

    pub fn from_locals(tree: &Tree, locals: &[Transform]) -> Self {
        let placed = tree.place(locals);
        let turn = placed.iter().zip(&tree.rest).map(|(now, rest)| (now.axes * rest.axes.inverse()).normalize());
        Self { turn: turn.collect(), at: placed.iter().map(|joint| joint.at).collect() }
    }

    pub fn to_locals(&self, tree: &Tree) -> Vec<Transform> {
        let local = |(joint, rest): (usize, &Transform)| {
            let parent = tree.file_parent[joint];
            let ([before, after], (to_parent, factor)) =
                (tree.to_local_rotation(joint), tree.to_local_translation(joint));
            let undo = self.turn[parent].inverse();
            let translation = to_parent * undo * (self.at[joint] - self.at[parent]) * factor;
            let shear = tree.conversions[joint].parent_shear;
            Transform {
                translation: shear.map_or(translation, |shear| shear.inverse() * translation),
                rotation: (before * undo * self.turn[joint] * after).normalize(),
                scale: rest.scale,
            }
        };
        let mut locals: Vec<Transform> = tree.stored_locals().iter().enumerate().map(local).collect();
        tree.shear.iter().for_each(|shear| shear.correct(tree, &mut locals, &mut Vec::new()));
        locals
    }

    /// Joints that the skeleton lacks are passed over. Children come along as the rig parents them.
    pub fn from_spec(rig: &Rig, pose: &PoseSpec) -> Self {
        let tree = &rig.tree;
        let mut stance = Self::rest(tree);
        for &joint in tree.order() {
            let change = pose.get(&rig.labels[joint]).copied().unwrap_or(JointPose::Turn([0.0; 3]));
            let (parent, axes) = (tree.parent[joint], tree.to_local_rotation(joint)[1]);
            stance.turn[joint] =
                (stance.turn[parent] * axes * from_degrees(change.turn()) * axes.inverse()).normalize();
            stance.at[joint] =
                stance.at[parent] + stance.turn[parent] * (tree.offset[joint] + Vec3::from(change.shift()));
        }
        stance
    }

    /// Rounded to a hundredth of a degree and a tenth of a millimetre.
    pub fn to_spec(&self, rig: &Rig) -> PoseSpec {
        let rounded = |values: [f32; 3], steps: f32| values.map(|value| (value * steps).round() / steps + 0.0);
        let change = |joint: usize| {
            let axes = rig.tree.to_local_rotation(joint)[1];
            let turn = to_degrees(axes.inverse() * self.local(&rig.tree, joint) * axes);
            let shift = self.offset(&rig.tree, joint) - rig.tree.offset[joint];
            (rig.labels[joint].clone(), JointPose::new(rounded(turn, 100.0), rounded(shift.into(), 10_000.0)))
        };
        (0..rig.tree.stored).map(change).filter(|(_, change)| *change != JointPose::Turn([0.0; 3])).collect()
    }

    /// The turn from the parent.
    pub fn local(&self, tree: &Tree, joint: usize) -> Quat {
        self.turn[tree.parent[joint]].inverse() * self.turn[joint]
    }

    /// From the parent to the joint, with the parent's turn undone.
    pub fn offset(&self, tree: &Tree, joint: usize) -> Vec3 {
        self.turn[tree.parent[joint]].inverse() * self.bone(tree.parent[joint], joint)
    }

    pub fn bone(&self, from: usize, to: usize) -> Vec3 {
        self.at[to] - self.at[from]
    }

    pub fn length(&self, joints: &[usize]) -> f32 {
        joints.windows(2).map(|bone| self.bone(bone[0], bone[1]).length()).sum()
    }

    /// Turns a joint, and all below it, about the joint.
    pub fn rotate(&mut self, tree: &Tree, joint: usize, by: Quat) {
        let pivot = self.at[joint];
        for &below in tree.subtree(joint) {
            self.turn[below] = (by * self.turn[below]).normalize();
            self.at[below] = pivot + by * (self.at[below] - pivot);
        }
    }

    pub fn set_turn(&mut self, tree: &Tree, joint: usize, turn: Quat) {
        self.rotate(tree, joint, turn * self.turn[joint].inverse());
    }

    pub fn translate(&mut self, tree: &Tree, joint: usize, by: Vec3) {
        tree.subtree(joint).iter().for_each(|&below| self.at[below] += by);
    }

    /// The turn that stands a humanoid's trunk upright, with its hips square.
    pub fn righting(&self, rig: &Rig, humanoid: Humanoid) -> Quat {
        let up = humanoid.torso().map_or(self.turn[rig.pelvis] * Vec3::Y, |[hips, shoulders]| {
            centroid([0, 1].map(|side| self.bone(hips[side], shoulders[side])))
        });
        let [left, right] = humanoid.girdle();
        align([up, self.bone(right, left)], [Vec3::Y, Vec3::X])
    }

    /// Turns a humanoid about its pelvis until it faces forward.
    pub fn face_forward(&mut self, rig: &Rig) {
        if let Some([left, right]) = rig.humanoid().map(Humanoid::girdle) {
            let forward = self.bone(right, left).cross(Vec3::Y);
            self.rotate(&rig.tree, rig.pelvis, Quat::from_rotation_y(-heading(forward)));
        }
    }

    /// Whether a humanoid stands upright and square, with its limbs alike on both sides.
    pub fn is_neutral(&self, rig: &Rig) -> bool {
        let Some(humanoid) = rig.humanoid() else { return true };
        let within = |a: Vec3, b: Vec3, degrees: f32| a != Vec3::ZERO && angle(a, b) < degrees.to_radians();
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
        let (righting, legs) = (self.righting(rig, humanoid), rig.limb_pair(Part::Leg));
        within(righting * Vec3::Y, Vec3::Y, 35.0)
            && within(righting * Vec3::X, Vec3::X, 20.0)
            && legs.is_none_or(|[left, _]| within(self.bone(left.start(), left.end()), Vec3::NEG_Y, 35.0))
            // First-person arms rest as they hold a weapon, and have no feet or spine for that to tilt.
            && legs.is_none_or(|legs| alike(legs) && rig.limb_pair(Part::Arm).is_none_or(alike))
    }
}
