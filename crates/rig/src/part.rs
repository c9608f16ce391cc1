//! The standard chain names, and the part of a body that each stands for.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Side {
    Left,
    Right,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    /// The sign of X on this side, in model space.
    pub fn sign(self) -> f32 {
        if self == Self::Left { 1.0 } else { -1.0 }
    }

    /// A vector given for the left side, mirrored onto this one.
    pub fn of(self, x: f32, y: f32, z: f32) -> glam::Vec3 {
        glam::Vec3::new(x * self.sign(), y, z)
    }

    pub fn other(self) -> Self {
        if self == Self::Left { Self::Right } else { Self::Left }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Digit {
    Thumb,
    Index,
    Middle,
    Ring,
    Pinky,
}

impl Digit {
    pub const ALL: [Self; 5] = [Self::Thumb, Self::Index, Self::Middle, Self::Ring, Self::Pinky];
}

/// A chain with a standard name. Chains with other names (`Tail`, `LeftLegB`) are retargeted too,
/// but no more is assumed of their anatomy than [`Appendage`] says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Part {
    /// From above the pelvis up to the joint that carries the arms.
    Spine,
    Neck,
    Head,
    Clavicle(Side),
    /// Upper arm to hand.
    Arm(Side),
    /// Thigh to ankle.
    Leg(Side),
    /// The ball of the foot.
    Toe(Side),
    /// Knuckle to last joint; a thumb starts at its metacarpal.
    Finger(Side, Digit),
    Metacarpal(Side, Digit),
}

impl Part {
    pub fn all() -> impl Iterator<Item = Self> {
        let sided = Side::BOTH.into_iter().flat_map(|side| {
            let digits = Digit::ALL.into_iter().flat_map(move |d| [Self::Metacarpal(side, d), Self::Finger(side, d)]);
            [Self::Clavicle(side), Self::Arm(side), Self::Leg(side), Self::Toe(side)].into_iter().chain(digits)
        });
        [Self::Spine, Self::Neck, Self::Head].into_iter().chain(sided)
    }

    pub fn chain_name(self) -> String {
        match self {
            Self::Spine | Self::Neck | Self::Head => format!("{self:?}"),
            Self::Clavicle(side) => format!("{side:?}Clavicle"),
            Self::Arm(side) => format!("{side:?}Arm"),
            Self::Leg(side) => format!("{side:?}Leg"),
            Self::Toe(side) => format!("{side:?}Toe"),
            Self::Finger(side, digit) => format!("{side:?}{digit:?}"),
            Self::Metacarpal(side, digit) => format!("{side:?}{digit:?}Metacarpal"),
        }
    }

    pub fn from_chain_name(name: &str) -> Option<Self> {
        static PARTS: std::sync::LazyLock<Vec<(String, Part)>> =
            std::sync::LazyLock::new(|| Part::all().map(|part| (part.chain_name(), part)).collect());
        PARTS.iter().find(|(known, _)| known == name).map(|(_, part)| *part)
    }
}

/// What a word in a chain's name says of it. A body has any number of these: `Tail`, `LeftWing`, `RightLegB`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Appendage {
    Leg,
    Tail,
    Wing,
}

impl Appendage {
    pub fn from_chain_name(name: &str) -> Option<Self> {
        let words = [("Leg", Self::Leg), ("Tail", Self::Tail), ("Wing", Self::Wing)];
        words.into_iter().find(|(word, _)| name.contains(word)).map(|(_, appendage)| appendage)
    }
}

/// Whether a word has the form of a joint's role, which means the same on any rig.
pub(crate) fn is_role(word: &str) -> bool {
    const MIDDLE: [&str; 7] = ["pelvis", "hips", "spine", "chest", "upperChest", "neck", "head"];
    const SIDED: [&str; 10] =
        ["Shoulder", "UpperArm", "LowerArm", "Elbow", "Hand", "UpperLeg", "LowerLeg", "Knee", "Foot", "Toes"];
    const PHALANGES: [&str; 4] = ["Metacarpal", "Proximal", "Intermediate", "Distal"];
    let sided = word.strip_prefix("left").or(word.strip_prefix("right"));
    MIDDLE.contains(&word)
        || sided.is_some_and(|rest| SIDED.contains(&rest) || PHALANGES.iter().any(|end| rest.ends_with(end)))
}
