//! Skeletons for tests, drawn joint by joint in model space.

use std::collections::BTreeMap;

use glam::{Affine3A, Vec3};
use rigcast_anim::{Joint, JointKind, Mesh, Scene, SkinBinding, Transform};

use crate::disguise::Case;

/// In a name, these stand for the side: `{l}` gives `l` and then `r`.
const SIDES: [(&str, [&str; 2]); 5] = [
    ("{l}", ["l", "r"]),
    ("{L}", ["L", "R"]),
    ("{left}", ["left", "right"]),
    ("{Left}", ["Left", "Right"]),
    ("{左}", ["左", "右"]),
];

pub fn on_side(name: &str, side: usize) -> String {
    SIDES.iter().fold(name.to_owned(), |name, (mark, words)| name.replace(mark, words[side]))
}

#[derive(Clone, Default)]
pub struct Sketch {
    joints: Vec<(String, String, Vec3)>,
    roles: Vec<(String, String)>,
}

/// A humanoid's names, as lists with commas. An empty one is a part that it lacks.
#[derive(Clone, Copy)]
pub struct Names {
    pub hips: &'static str,
    pub spine: &'static str,
    /// The neck's joints, then the head.
    pub head: &'static str,
    /// Clavicle, upper arm, forearm, hand.
    pub arm: &'static str,
    /// Thigh, shin, foot, and perhaps a toe.
    pub leg: &'static str,
}

pub const MIXAMO: Names = Names {
    hips: "Hips",
    spine: "Spine,Spine1,Spine2",
    head: "Neck,Head",
    arm: "{Left}Shoulder,{Left}Arm,{Left}ForeArm,{Left}Hand",
    leg: "{Left}UpLeg,{Left}Leg,{Left}Foot,{Left}ToeBase",
};

pub const UNREAL: Names = Names {
    hips: "pelvis",
    spine: "spine_01,spine_02,spine_03",
    head: "neck_01,head",
    arm: "clavicle_{l},upperarm_{l},lowerarm_{l},hand_{l}",
    leg: "thigh_{l},calf_{l},foot_{l},ball_{l}",
};

impl Sketch {
    /// An adult in a T-pose.
    pub fn humanoid(names: Names) -> Self {
        let list = |names: &'static str| names.split(',').collect::<Vec<_>>();
        let (spine, head, arm, leg) = (list(names.spine), list(names.head), list(names.arm), list(names.leg));
        let (chest, skull) = (spine[spine.len() - 1], head[head.len() - 1]);
        let mut sketch = Self::default()
            .run("", names.hips, &[[0.0, 0.96, 0.0]])
            .line(names.hips, names.spine, [0.0, 1.05, 0.0], [0.0, 1.33, -0.01])
            .line(chest, names.head, [0.0, 1.5, -0.02], [0.0, 1.61, 0.0])
            .run(chest, names.arm, &[[0.03, 1.44, 0.0], [0.18, 1.44, -0.02], [0.46, 1.44, -0.03], [0.72, 1.44, -0.02]])
            .run(
                names.hips,
                names.leg,
                &[[0.09, 0.91, 0.0], [0.09, 0.5, 0.01], [0.09, 0.09, -0.02], [0.09, 0.02, 0.11]],
            );
        let roles = ["Shoulder", "UpperArm", "LowerArm", "Hand", "UpperLeg", "LowerLeg", "Foot", "Toes"];
        let sided = roles.iter().zip(arm.iter().chain(&leg)).map(|(role, name)| (format!("{{left}}{role}"), *name));
        let central = [("hips", names.hips), ("spine", spine[0]), ("neck", head[0]), ("head", skull)];
        for (role, name) in central.into_iter().map(|(role, name)| (role.to_owned(), name)).chain(sided) {
            sketch = sketch.expect(&role, name);
        }
        sketch
    }

    pub fn only(mut self, keep: impl Fn(&str) -> bool) -> Self {
        self.roles.retain(|(role, _)| keep(role));
        self
    }

    pub fn expect(mut self, role: &str, name: &str) -> Self {
        self.roles.extend((0..2).map(|side| (on_side(role, side), on_side(name, side))));
        self
    }

    /// Joints that each hang from the one before; on both sides, where the names have one.
    pub fn run(mut self, parent: &str, names: &str, places: &[[f32; 3]]) -> Self {
        for side in 0..1 + usize::from(names.contains('{')) {
            let mut parent = on_side(parent, side);
            for (name, place) in names.split(',').zip(places) {
                let place = Vec3::from(*place) * Vec3::new(1.0 - 2.0 * side as f32, 1.0, 1.0);
                self.joints.push((on_side(name, side), std::mem::replace(&mut parent, on_side(name, side)), place));
            }
        }
        self
    }

    pub fn line(self, parent: &str, names: &str, from: [f32; 3], to: [f32; 3]) -> Self {
        let steps = names.matches(',').count();
        let place = |step: usize| Vec3::from(from).lerp(to.into(), step as f32 / steps.max(1) as f32).to_array();
        self.run(parent, names, &(0..=steps).map(place).collect::<Vec<_>>())
    }

    pub fn at(&self, name: &str) -> Vec3 {
        self.joints.iter().find(|joint| joint.0 == on_side(name, 0)).unwrap_or_else(|| panic!("no joint {name}")).2
    }

    /// A leaf of `from`, a share of the way to `to`.
    pub fn along(self, name: &str, from: &str, to: &str, share: f32) -> Self {
        let place = self.at(from).lerp(self.at(to), share);
        self.run(from, name, &[place.to_array()])
    }

    /// A joint in the chain, a share of the way from `from` to its child `to`.
    pub fn within(self, name: &str, from: &str, to: &str, share: f32) -> Self {
        self.along(name, from, to, share).hang(to, name)
    }

    pub fn hang(mut self, name: &str, parent: &str) -> Self {
        for side in 0..2 {
            let joint = self.joints.iter_mut().find(|joint| joint.0 == on_side(name, side)).unwrap();
            joint.1 = on_side(parent, side);
        }
        self
    }

    pub fn moved(mut self, change: impl Fn(&str, Vec3) -> Vec3) -> Self {
        self.joints.iter_mut().for_each(|joint| joint.2 = change(&joint.0, joint.2));
        self
    }

    /// Five fingers. `name` gets the digit, thumb first, and the joint: 0 for a metacarpal, then 1
    /// to 3, and 4 for a tip. It gives nothing for a joint that the rig lacks.
    pub fn fingers(mut self, hand: &str, name: impl Fn(usize, usize) -> Option<String>) -> Self {
        let wrist = self.at(hand);
        for (digit, role) in ["Thumb", "Index", "Middle", "Ring", "Little"].into_iter().enumerate() {
            let row = 0.05 - 0.02 * digit as f32;
            let offset = |joint: usize| match (digit, joint as f32) {
                (0, joint) => Vec3::new(0.03 * joint - 0.005, -0.01 * joint, 0.022 * joint),
                (_, 0.0) => Vec3::new(0.03, 0.0, row / 2.0),
                (_, joint) => Vec3::new(0.07 + (0.03 - 0.005 * (digit as f32 - 2.0).abs()) * joint, 0.0, row),
            };
            let joints = (usize::from(digit == 0)..5).filter_map(|j| Some((name(digit, j)?, wrist + offset(j))));
            let (names, places): (Vec<String>, Vec<[f32; 3]>) = joints.map(|(name, at)| (name, at.to_array())).unzip();
            self = self.run(hand, &names.join(","), &places);
            let parts =
                if digit == 0 { ["Metacarpal", "Proximal", "Distal"] } else { ["Proximal", "Intermediate", "Distal"] };
            for (part, name) in parts.into_iter().zip((1..4).filter_map(|joint| name(digit, joint))) {
                self = self.expect(&format!("{{left}}{role}{part}"), &name);
            }
        }
        self
    }

    pub fn case(&self) -> Case {
        let mut scene = Scene::default();
        let mut pending: Vec<(&str, Option<usize>, Vec3)> = vec![("", None, Vec3::ZERO)];
        while let Some((parent, index, origin)) = pending.pop() {
            for (name, _, place) in self.joints.iter().filter(|joint| joint.1 == parent) {
                let rest = Transform::from_translation(*place - origin);
                let joint =
                    scene.skeleton.push(Joint { name: name.clone(), parent: index, rest, kind: JointKind::Bone });
                pending.push((name, Some(joint), *place));
            }
        }
        let roles: BTreeMap<String, usize> =
            self.roles.iter().map(|(role, name)| (role.clone(), scene.skeleton.find(name).unwrap())).collect();
        Case::new(scene, roles)
    }

    /// With one vertex of skin on each joint that `deforms`.
    pub fn skinned(&self, deforms: impl Fn(&str) -> bool) -> Case {
        let mut case = self.case();
        let skeleton = &case.scene.skeleton;
        let mesh = skin((0..skeleton.len()).filter(|&joint| deforms(skeleton.name(joint))));
        case.scene.meshes.push(mesh);
        case
    }
}

/// One vertex on each joint.
pub fn skin(joints: impl Iterator<Item = usize>) -> Mesh {
    let mut mesh = Mesh::default();
    for joint in joints {
        mesh.positions.push(Vec3::ZERO);
        mesh.influences.push([mesh.skin.len() as u16, 0, 0, 0]);
        mesh.weights.push([1.0, 0.0, 0.0, 0.0]);
        mesh.skin.push(SkinBinding { joint, mesh_to_joint: Affine3A::IDENTITY });
    }
    mesh
}
