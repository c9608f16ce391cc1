//! The VRM 1.0 role names.

use rigcast_retarget::tooling::{Digit, Side};

/// The roles that every humanoid must have, as in VRM 1.0. All others are optional.
pub const REQUIRED_ROLES: [&str; 15] = [
    "hips",
    "spine",
    "head",
    "leftUpperArm",
    "leftLowerArm",
    "leftHand",
    "leftUpperLeg",
    "leftLowerLeg",
    "leftFoot",
    "rightUpperArm",
    "rightLowerArm",
    "rightHand",
    "rightUpperLeg",
    "rightLowerLeg",
    "rightFoot",
];

pub(crate) const ARM_ROLES: [&str; 3] = ["UpperArm", "LowerArm", "Hand"];
pub(crate) const LEG_ROLES: [&str; 3] = ["UpperLeg", "LowerLeg", "Foot"];

pub(crate) fn sided(side: Side, role: &str) -> String {
    format!("{}{role}", if side == Side::Left { "left" } else { "right" })
}

pub(crate) fn finger_roles(side: Side, digit: Digit) -> [String; 3] {
    let joints = match digit {
        Digit::Thumb => ["Metacarpal", "Proximal", "Distal"],
        _ => ["Proximal", "Intermediate", "Distal"],
    };
    let finger = ["Thumb", "Index", "Middle", "Ring", "Little"][digit as usize];
    joints.map(|joint| sided(side, &format!("{finger}{joint}")))
}
