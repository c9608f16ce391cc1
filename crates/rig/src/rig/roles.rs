//! The VRM 1.0 roles that a rig's standard chains imply.

use std::collections::BTreeMap;

use super::Rig;
use crate::ids::JointId;
use crate::part::{Digit, Part, Side};

impl Rig {
    /// A joint by its role, or by the everyday word for it.
    pub fn joint_in_role(&self, role: &str) -> Option<JointId> {
        let role = role.replace("pelvis", "hips").replace("Elbow", "LowerArm").replace("Knee", "LowerLeg");
        self.roles().get(&role).copied()
    }

    pub fn roles(&self) -> BTreeMap<String, JointId> {
        let mut roles = BTreeMap::from([("hips".to_owned(), self.pelvis)]);
        for chain in &self.chains {
            let (start, end) = (chain.start(), chain.end());
            // A limb of one bone has no knee or elbow.
            let limb = Vec::from(chain.limb().unwrap_or([start, start, end]));
            let spine = if chain.joints.len() > 3 { vec![start, chain.joints[1], end] } else { chain.joints.clone() };
            let (side, stem, names, joints): (_, _, &[&str], _) = match chain.part {
                Some(Part::Spine) => (None, None, &["spine", "chest", "upperChest"], spine),
                Some(Part::Neck) => (None, None, &["neck"], vec![start]),
                Some(Part::Head) => (None, None, &["head"], vec![start]),
                Some(Part::Clavicle(side)) => (Some(side), None, &["Shoulder"], vec![start]),
                Some(Part::Arm(side)) => (Some(side), None, &["UpperArm", "LowerArm", "Hand"], limb),
                Some(Part::Leg(side)) => (Some(side), None, &["UpperLeg", "LowerLeg", "Foot"], limb),
                Some(Part::Toe(side)) => (Some(side), None, &["Toes"], vec![start]),
                Some(Part::Finger(side, Digit::Thumb)) => {
                    (Some(side), Some(Digit::Thumb), &["Metacarpal", "Proximal", "Distal"], chain.joints.clone())
                }
                Some(Part::Finger(side, digit)) => {
                    (Some(side), Some(digit), &["Proximal", "Intermediate", "Distal"], chain.joints.clone())
                }
                Some(Part::Metacarpal(..)) | None => continue,
            };
            let side = side.map_or("", |side| if side == Side::Left { "left" } else { "right" });
            let stem =
                stem.map_or(String::new(), |d| if d == Digit::Pinky { "Little".into() } else { format!("{d:?}") });
            let is_own = |&(place, (_, joint)): &(usize, (_, JointId))| {
                !self.tree.is_tip(joint) && (place == 0 || joint != start)
            };
            let own = names.iter().zip(joints).enumerate().filter(is_own);
            roles.extend(own.map(|(_, (name, joint))| (format!("{side}{stem}{name}"), joint)));
        }
        roles
    }
}
