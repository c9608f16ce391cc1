//! A stand-in for the body model, which may not be shipped: its joints, in its order and rest pose, on an adult of
//! ordinary build. The motion is rotations, so it needs no more.

use glam::Vec3;
use rigcast_anim::{Joint, JointKind, Skeleton, Transform};

/// The joints that all three models start with, the pelvis among them.
pub const BODY_JOINTS: usize = 22;
pub const HAND_JOINTS: usize = 15;

/// Name, parent, and metres from that parent. A name with a `*` is the left joint, and the right comes after it.
const BODY: [(&str, &str, [f32; 3]); 14] = [
    ("pelvis", "", [0.0, 0.0, 0.0]),
    ("*_hip", "pelvis", [0.07, -0.09, -0.005]),
    ("spine1", "pelvis", [0.0, 0.11, -0.025]),
    ("*_knee", "*_hip", [0.035, -0.38, -0.005]),
    ("spine2", "spine1", [0.0, 0.135, 0.0]),
    ("*_ankle", "*_knee", [-0.015, -0.4, -0.04]),
    ("spine3", "spine2", [0.0, 0.055, 0.025]),
    ("*_foot", "*_ankle", [0.025, -0.055, 0.12]),
    ("neck", "spine3", [0.0, 0.215, -0.04]),
    ("*_collar", "spine3", [0.08, 0.12, -0.035]),
    ("head", "neck", [0.0, 0.07, 0.05]),
    ("*_shoulder", "*_collar", [0.095, 0.03, -0.01]),
    ("*_elbow", "*_shoulder", [0.26, -0.015, -0.025]),
    ("*_wrist", "*_elbow", [0.25, 0.01, -0.005]),
];

/// In the models' order: each finger's name, its first joint from the wrist, and each further bone.
const FINGERS: [(&str, [f32; 3], [f32; 3]); 5] = [
    ("index", [0.1, -0.008, 0.022], [0.028, 0.0, 0.002]),
    ("middle", [0.105, -0.005, -0.003], [0.028, 0.0, -0.004]),
    ("pinky", [0.08, -0.014, -0.045], [0.017, -0.001, -0.011]),
    ("ring", [0.095, -0.009, -0.027], [0.026, 0.0, -0.006]),
    ("thumb", [0.04, -0.018, 0.026], [0.02, -0.002, 0.02]),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Model {
    /// The body, and a joint for each hand as a whole.
    Smpl,
    /// The body and fingers.
    SmplH,
    /// The body, jaw, eyes and fingers.
    SmplX,
}

impl Model {
    /// By the joints in a frame. The body may come alone.
    pub fn of(joints: usize) -> Option<Self> {
        match joints {
            BODY_JOINTS | 24 => Some(Self::Smpl),
            52 => Some(Self::SmplH),
            55 => Some(Self::SmplX),
            _ => None,
        }
    }

    /// Where the pelvis of its mean body lies when `trans` is zero.
    pub fn pelvis(self) -> Vec3 {
        if self == Self::SmplX { Vec3::new(0.0, -0.35, 0.01) } else { Vec3::new(0.0, -0.23, 0.03) }
    }

    /// Joint N takes rotation N of a frame.
    pub fn skeleton(self) -> Skeleton {
        let mut skeleton = Skeleton::default();
        let mut add = |name: &str, parent: &str, offset: [f32; 3], sides: &[(&str, f32)]| {
            for &(side, sign) in &sides[..if name.contains('*') { sides.len() } else { 1 }] {
                let rest = Transform::from_translation(Vec3::from(offset) * Vec3::new(sign, 1.0, 1.0));
                let parent = skeleton.find(&parent.replace('*', side));
                skeleton.push(Joint { name: name.replace('*', side), parent, rest, kind: JointKind::Bone });
            }
        };
        let sides = [("left", 1.0), ("right", -1.0)];
        BODY.into_iter().for_each(|(name, parent, offset)| add(name, parent, offset, &sides));
        match self {
            Self::Smpl => add("*_hand", "*_wrist", [0.085, -0.01, -0.015], &sides),
            Self::SmplH => {}
            Self::SmplX => {
                add("jaw", "head", [0.0, -0.005, 0.005], &sides);
                add("*_eye", "head", [0.032, 0.045, 0.06], &sides);
            }
        }
        for (side, (finger, knuckle, bone)) in sides.into_iter().flat_map(|side| FINGERS.map(|finger| (side, finger))) {
            for number in (1..=3).filter(|_| self != Self::Smpl) {
                let parent = if number == 1 { "*_wrist".to_owned() } else { format!("*_{finger}{}", number - 1) };
                add(&format!("*_{finger}{number}"), &parent, if number == 1 { knuckle } else { bone }, &[side]);
            }
        }
        skeleton
    }
}
