//! A character in a pose that is being edited.

use glam::{Affine3A, Mat3, Quat, Vec3};
use rigcast_rig::{JointPose, PoseSpec, joint_labels};

use super::Placement;
use crate::project::LoadedRig;

/// Positions and turns are in model space.
pub(super) struct Posed<'a> {
    pub loaded: &'a LoadedRig,
    pub labels: Vec<String>,
    pub pose: PoseSpec,
    /// As the rig parents them.
    parents: Vec<Option<usize>>,
    rest: Vec<Affine3A>,
    pub world: Vec<Affine3A>,
}

/// The rotation in a matrix. A mirror is taken as one along X.
pub(super) fn rotation(matrix: Affine3A) -> Quat {
    rigcast_anim::Transform::from_affine(matrix).rotation
}

fn world(loaded: &LoadedRig, pose: &PoseSpec) -> Vec<Affine3A> {
    let (character, to_model) = (&loaded.character, loaded.spec.space().file_to_model());
    character.skeleton().world(&character.posed(pose)).into_iter().map(|matrix| to_model * matrix).collect()
}

impl<'a> Posed<'a> {
    pub fn new(loaded: &'a LoadedRig, pose: PoseSpec) -> Self {
        let skeleton = loaded.character.skeleton();
        let labels = joint_labels(skeleton);
        let parent = |joint: usize| match loaded.spec.follows.get(&labels[joint]) {
            Some(leader) => labels.iter().position(|label| label == leader),
            None => skeleton.parent(joint),
        };
        let parents = (0..skeleton.len()).map(parent).collect();
        Self { loaded, labels, parents, rest: world(loaded, &PoseSpec::new()), world: world(loaded, &pose), pose }
    }

    pub fn at(&self, joint: usize) -> Vec3 {
        self.world[joint].translation.into()
    }

    /// The joint's rotation from its rest.
    pub fn turn(&self, joint: usize) -> Quat {
        rotation(self.world[joint] * self.rest[joint].inverse())
    }

    /// The joint, then its parent, and so on up.
    pub fn ancestors_and_self(&self, joint: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(joint), |&joint| self.parents[joint])
    }

    pub fn set(&mut self, joint: usize, change: Option<JointPose>) {
        match change.filter(|change| *change != JointPose::Turn([0.0; 3])) {
            Some(change) => _ = self.pose.insert(self.labels[joint].clone(), change),
            None => _ = self.pose.shift_remove(&self.labels[joint]),
        }
        self.world = world(self.loaded, &self.pose);
    }

    /// Turns a joint about itself, then shifts it. All below it come along.
    fn adjust(&mut self, joint: usize, turn: Quat, shift: Vec3) {
        let character = &self.loaded.character;
        let to_model = self.loaded.spec.space().file_to_model();
        let parent = character.skeleton().parent(joint).map_or(to_model, |parent| self.world[parent]);
        let parent = Mat3::from(parent.matrix3);
        let mut locals = character.posed(&self.pose);
        let in_parent = rotation(Affine3A::from_mat3(parent.inverse() * Mat3::from_quat(turn) * parent));
        locals[joint].rotation = (in_parent * locals[joint].rotation).normalize();
        locals[joint].translation += parent.inverse() * shift;
        self.set(joint, character.pose_from(&locals).get(&self.labels[joint]).copied());
    }

    /// Gives each of `joints` its placement. The other joints' lines stay as they are.
    pub fn place(&mut self, joints: &[usize], placements: &[Placement]) {
        let character = &self.loaded.character;
        let mut locals = character.posed(&self.pose);
        for (&joint, placed) in joints.iter().zip(placements) {
            locals[joint].rotation = placed.rotation;
            locals[joint].translation = placed.translation.unwrap_or(locals[joint].translation);
        }
        let changes = character.pose_from(&locals);
        for label in joints.iter().map(|&joint| &self.labels[joint]) {
            match changes.get(label) {
                Some(change) => _ = self.pose.insert(label.clone(), *change),
                None => _ = self.pose.shift_remove(label),
            }
        }
        self.world = world(self.loaded, &self.pose);
    }

    pub fn rotate(&mut self, joint: usize, by: Quat) {
        self.adjust(joint, by, Vec3::ZERO);
    }

    pub fn set_turn(&mut self, joint: usize, turn: Quat) {
        self.rotate(joint, turn * self.turn(joint).inverse());
    }

    /// Raises or lowers the pelvis until `joint` is as high as at rest; with none, until the
    /// lowest joint of the body is as high as the lowest at rest.
    pub fn snap_to_ground(&mut self, joint: Option<usize>) {
        let loaded = self.loaded;
        let pelvis = loaded.character.pelvis();
        let body = || loaded.spec.chains.keys().flat_map(|name| loaded.chain(name)).chain([pelvis]).collect();
        let joints: Vec<usize> = joint.map_or_else(body, |joint| vec![joint]);
        let lowest =
            |world: &[Affine3A]| joints.iter().map(|&joint| world[joint].translation.y).fold(f32::MAX, f32::min);
        self.adjust(pelvis, Quat::IDENTITY, Vec3::Y * (lowest(&self.rest) - lowest(&self.world)));
    }
}

/// The pose `share` of the way from the rest, each joint turning along its shortest arc.
pub(super) fn blend(pose: &PoseSpec, share: f32) -> PoseSpec {
    let rounded = |values: Vec3, steps: f32| ((values * steps).round() / steps + 0.0).to_array();
    let part = |change: &JointPose| {
        let [x, y, z] = change.turn().map(f32::to_radians);
        let turn = Quat::IDENTITY.slerp(Quat::from_euler(glam::EulerRot::XYZ, x, y, z), share);
        let degrees = Vec3::from(turn.to_euler(glam::EulerRot::XYZ)).map(f32::to_degrees);
        JointPose::new(rounded(degrees, 100.0), rounded(Vec3::from(change.shift()) * share, 10_000.0))
    };
    let blended = pose.iter().map(|(joint, change)| (joint.clone(), if share == 1.0 { *change } else { part(change) }));
    blended.filter(|(_, change)| *change != JointPose::Turn([0.0; 3])).collect()
}
