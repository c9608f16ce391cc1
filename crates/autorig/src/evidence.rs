//! All that a file shows about each of its nodes: where it lies, what it carries, what it is called.

use std::collections::HashSet;

use glam::{Affine3A, Vec3};
use rigcast_anim::{Hints, JointKind, Scene, Skeleton};
use rigcast_rig::joint_labels;

use crate::families::Family;
use crate::words::{Name, Slot};

const SAMPLED_FRAMES: usize = 24;
const SAMPLED_VERTICES: usize = 20_000;

/// The place of every node in the file's world.
pub(crate) type Pose = Vec<Vec3>;

pub(crate) struct Evidence<'a> {
    pub scene: &'a Scene,
    /// The scene's, perhaps with joints added.
    pub skeleton: &'a Skeleton,
    /// How many joints the file itself has.
    pub stored: usize,
    pub hints: &'a Hints,
    pub labels: Vec<String>,
    pub rest_world: Vec<Affine3A>,
    /// The rest pose, unless its bones have no length; then frames from all over the clips.
    pub poses: Vec<Pose>,
    /// Each joint's share of the skin. All zero without a mesh.
    pub mass: Vec<f32>,
    /// The middle of each joint's skin at rest, times its mass.
    pub moment: Vec<Vec3>,
    pub skinned: bool,
    /// Nodes that an exporter added, which are no part of the body however they are marked.
    pub spare: Vec<bool>,
    pub names: Vec<Name>,
    pub family: Option<&'static Family>,
}

fn places(world: &[Affine3A]) -> Pose {
    world.iter().map(|matrix| Vec3::from(matrix.translation)).collect()
}

impl<'a> Evidence<'a> {
    pub fn gather(scene: &'a Scene) -> Self {
        Self::on(scene, &scene.skeleton)
    }

    /// `skeleton` is the scene's, with any joints added after its own.
    pub fn on(scene: &'a Scene, skeleton: &'a Skeleton) -> Self {
        let rest_world = skeleton.rest_world();
        let spellings: Vec<&str> = skeleton.joints().iter().map(|joint| joint.name.as_str()).collect();
        let bones: Vec<bool> = skeleton.joints().iter().map(|joint| joint.kind == JointKind::Bone).collect();
        let mut names = Name::all(&spellings, &bones);
        if !sides_agree(skeleton, &names) {
            names.fill(Name::default());
        }
        let mut holders = mesh_holders(&scene.skeleton, &rest_world);
        holders.resize(skeleton.len(), false);
        let (mass, moment) = weigh(scene, &rest_world, &holders);
        let skinned = mass.iter().filter(|mass| **mass > 0.0).count() >= 5;
        let is_idle = |joint: usize| names[joint].is_tip() || (skinned && mass[joint] == 0.0);
        let spare =
            repeated_tips(skeleton, &rest_world, is_idle).into_iter().zip(holders).map(|(a, b)| a || b).collect();
        let bone_names: Vec<&str> =
            (0..bones.len()).filter(|&joint| bones[joint]).map(|joint| spellings[joint]).collect();
        Self {
            scene,
            skeleton,
            stored: scene.skeleton.len(),
            hints: &scene.hints,
            labels: joint_labels(skeleton),
            poses: sample_poses(scene, skeleton, places(&rest_world)),
            rest_world,
            skinned,
            spare,
            mass,
            moment,
            family: Family::of(&names, &bone_names),
            names,
        }
    }

    pub fn rest(&self) -> &Pose {
        &self.poses[0]
    }

    pub fn frames(&self) -> &[Pose] {
        &self.poses[1..]
    }

    pub fn kind(&self, joint: usize) -> JointKind {
        self.skeleton.joints()[joint].kind
    }

    pub fn is_bone(&self, joint: usize) -> bool {
        self.kind(joint) == JointKind::Bone
    }

    pub fn is_added(&self, joint: usize) -> bool {
        joint >= self.stored
    }

    /// For each joint, the far end of its own skin, on the line through that skin's middle.
    pub fn skin_ends(&self) -> Vec<Option<Vec3>> {
        let rest = places(&self.rest_world);
        let heading = |joint: usize| (self.moment[joint] / self.mass[joint] - rest[joint]).try_normalize();
        let headings: Vec<Option<Vec3>> = (0..rest.len()).map(heading).collect();
        let mut reaches = vec![0.0_f32; rest.len()];
        for_each_share(self.scene, &self.rest_world, |joint, place, weight, _| {
            if let Some(heading) = headings[joint].filter(|_| weight > 0.4) {
                reaches[joint] = reaches[joint].max((place - rest[joint]).dot(heading));
            }
        });
        (0..rest.len())
            .map(|joint| Some(rest[joint] + headings[joint]? * reaches[joint]).filter(|_| reaches[joint] > 0.0))
            .collect()
    }

    /// The score that a joint's name gives to a slot. Negative if the name suggests another.
    pub fn named(&self, joint: usize, slot: Slot) -> f32 {
        let name = &self.names[joint];
        if let Some(known) = self.family.and_then(|family| family.slot_of(name)) {
            return if known == slot { 2.5 } else { -2.5 };
        }
        let is_aside = name.is_twist() || name.is_corrective() || name.is_tip() || name.is_accessory();
        match name.slots() {
            _ if is_aside => -2.5,
            [] if name.digit().is_some() || name.is_control() => -1.5,
            [] => 0.0,
            slots if !slots.contains(&slot) => -1.5,
            _ if name.is_control() => -0.5,
            slots => 1.5 / slots.len() as f32,
        }
    }
}

/// Names whose sides change along a limb are arbitrary, and count for nothing.
fn sides_agree(skeleton: &Skeleton, names: &[Name]) -> bool {
    let sides = |joint: usize| names[joint].side.zip(names[skeleton.parent(joint)?].side);
    let pairs: Vec<_> = (0..skeleton.len()).filter_map(sides).collect();
    pairs.iter().filter(|(own, parents)| own != parents).count() * 5 <= pairs.len()
}

fn sample_poses(scene: &Scene, skeleton: &Skeleton, rest: Pose) -> Vec<Pose> {
    let clips = &scene.clips;
    let frame = |sample: usize| {
        let along = (sample as f64 + 0.5) / SAMPLED_FRAMES as f64 * clips.len() as f64;
        let clip = clips.get(along as usize).filter(|clip| clip.joints.len() == scene.skeleton.len())?;
        let mut locals = clip.pose_at(&scene.skeleton, along.fract() * clip.duration);
        locals.extend(skeleton.joints()[locals.len()..].iter().map(|added| added.rest));
        Some(places(&skeleton.world(&locals)))
    };
    let mut poses: Vec<Pose> = (0..SAMPLED_FRAMES).filter_map(frame).collect();
    poses.retain(|pose| pose.iter().all(|place| place.is_finite()));
    let with_length =
        |pose: &Pose| (0..pose.len()).filter(|&j| skeleton.parent(j).is_some_and(|up| pose[up] != pose[j])).count();
    let is_collapsed = poses.first().is_some_and(|frame| with_length(&rest) * 2 < with_length(frame));
    poses.insert(0, if is_collapsed { poses[0].clone() } else { rest });
    poses
}

/// Some exporters bind the skin to a leaf of each joint, and leave all those leaves at the origin.
fn mesh_holders(skeleton: &Skeleton, world: &[Affine3A]) -> Vec<bool> {
    let children = skeleton.children();
    let out = |joint: usize| world[joint].translation.length();
    let is_holder = |joint: usize| {
        children[joint].is_empty() && skeleton.parent(joint).is_some_and(|up| out(joint) < 0.01 * out(up))
    };
    let holders: Vec<bool> = (0..skeleton.len()).map(is_holder).collect();
    if holders.iter().filter(|holder| **holder).count() >= 6 { holders } else { vec![false; holders.len()] }
}

/// Each trip through Blender's FBX export gives every tip a tip of its own, as long and in line.
fn repeated_tips(skeleton: &Skeleton, world: &[Affine3A], is_idle: impl Fn(usize) -> bool) -> Vec<bool> {
    let children = skeleton.children();
    let bone = |joint: usize| Some(world[joint].translation - world[skeleton.parent(joint)?].translation);
    let mut repeated = vec![false; skeleton.len()];
    for (joint, parent) in (0..skeleton.len()).rev().filter_map(|joint| Some((joint, skeleton.parent(joint)?))) {
        let is_copy =
            bone(joint).zip(bone(parent)).is_some_and(|(own, above)| own.distance(above) < 0.1 * own.length());
        let is_last = children[parent].len() == 1 && children[joint].iter().all(|&child| repeated[child]);
        repeated[joint] = is_copy && is_last && is_idle(joint) && is_idle(parent);
    }
    repeated
}

fn weigh(scene: &Scene, world: &[Affine3A], holders: &[bool]) -> (Vec<f32>, Vec<Vec3>) {
    let (mut mass, mut moment) = (vec![0.0; world.len()], vec![Vec3::ZERO; world.len()]);
    for_each_share(scene, world, |joint, place, weight, share| {
        let joint = scene.skeleton.parent(joint).filter(|_| holders[joint]).unwrap_or(joint);
        mass[joint] += weight * share;
        moment[joint] += place * weight * share;
    });
    (mass, moment)
}

/// Visits a sample of the skin: a joint, a vertex at rest, the joint's weight in it, and its share of the whole.
fn for_each_share(scene: &Scene, world: &[Affine3A], mut visit: impl FnMut(usize, Vec3, f32, f32)) {
    let skeleton = &scene.skeleton;
    let total: usize = scene.meshes.iter().map(|mesh| mesh.positions.len()).sum();
    let bone_above =
        |node: usize| skeleton.ancestors_and_self(node).find(|&j| skeleton.joints()[j].kind == JointKind::Bone);
    // Where rigid parts hang from each other under one root, each part is a joint.
    let [parts, bones]: [HashSet<usize>; 2] = [
        scene.meshes.iter().map(|mesh| mesh.node).collect(),
        scene.meshes.iter().filter_map(|mesh| bone_above(mesh.node)).collect(),
    ];
    let is_of_parts = scene.meshes.iter().all(|mesh| mesh.skin.is_empty()) && bones.len() <= 2 && parts.len() >= 5;
    for mesh in &scene.meshes {
        let carrier = bone_above(mesh.node).filter(|_| !is_of_parts && mesh.skin.is_empty());
        let step = (mesh.positions.len() / SAMPLED_VERTICES).max(1);
        for (vertex, place) in mesh.posed_positions(world).into_iter().enumerate().step_by(step) {
            for (joint, weight) in mesh.joints_of(vertex) {
                visit(carrier.unwrap_or(joint), place, weight, step as f32 / total as f32);
            }
        }
    }
}
