//! The VRM 1.0 role names.

use rigcast_rig::{Digit, Part, Side};

use crate::words::{Name, Slot};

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

/// The roles that a standard chain gives its joints, first to last.
pub fn roles_of(part: Part) -> Vec<String> {
    let on = |side: Side, roles: &[&str]| roles.iter().map(|role| sided(side, role)).collect();
    match part {
        Part::Spine => ["spine", "chest", "upperChest"].map(str::to_owned).to_vec(),
        Part::Neck => vec!["neck".into()],
        Part::Head => vec!["head".into()],
        Part::Clavicle(side) => on(side, &["Shoulder"]),
        Part::Arm(side) => on(side, &ARM_ROLES),
        Part::Leg(side) => on(side, &LEG_ROLES),
        Part::Toe(side) => on(side, &["Toes"]),
        Part::Finger(side, digit) => finger_roles(side, digit).to_vec(),
        Part::Metacarpal(..) => Vec::new(),
    }
}

/// The role of a limb or finger joint that a name can only mean, such as `lForearmBend`.
pub fn role_of_name(name: &str) -> Option<String> {
    let name = Name::alone(name);
    let side = name.side.filter(|_| !name.is_twist() && !name.is_control() && !name.is_tip())?;
    if let Some(digit) = name.digit() {
        let number: usize = name.words().iter().find_map(|word| word.parse().ok())?;
        return finger_roles(side, digit).get(number.checked_sub(1)?).cloned();
    }
    let slots = Slot::ARM.into_iter().chain(Slot::LEG);
    let (_, role) = slots.zip(ARM_ROLES.into_iter().chain(LEG_ROLES)).find(|(slot, _)| name.slots() == [*slot])?;
    Some(sided(side, role))
}
