//! What makes a rig a humanoid, which may lack arms or legs.

use super::{Chain, Rig};
use crate::ids::JointId;
use crate::part::{Part, Side};

/// The first joints of a humanoid's limbs, left and then right. It has at least one of the two pairs.
#[derive(Clone, Copy, Debug)]
pub struct Humanoid {
    pub hips: Option<[JointId; 2]>,
    pub shoulders: Option<[JointId; 2]>,
}

impl Humanoid {
    /// Hips, then shoulders, where it has both.
    pub fn torso(self) -> Option<[[JointId; 2]; 2]> {
        Some([self.hips?, self.shoulders?])
    }

    /// The pair that shows which way it faces.
    pub fn facing_joints(self) -> [JointId; 2] {
        self.hips.or(self.shoulders).unwrap_or_default()
    }
}

impl Rig {
    /// The left and right chain of a kind of limb, if each has a bone at least.
    pub fn limb_pair(&self, part: fn(Side) -> Part) -> Option<[&Chain; 2]> {
        let [left, right] = Side::BOTH.map(|side| self.part(part(side)).filter(|chain| chain.joints.len() > 1));
        Some([left?, right?])
    }

    pub fn humanoid(&self) -> Option<Humanoid> {
        let [hips, shoulders] = [Part::Leg, Part::Arm].map(|part| Some(self.limb_pair(part)?.map(Chain::start)));
        let has_arm = Side::BOTH.into_iter().any(|side| self.part(Part::Arm(side)).is_some());
        let is_humanoid = match (hips, shoulders) {
            // Two legs with wings or a tail, and no arm, are a bird's.
            (Some(_), _) => has_arm || self.chains.iter().all(|chain| chain.part.is_some()),
            (None, Some(_)) => self.chains.iter().all(|chain| !chain.goal || matches!(chain.part, Some(Part::Arm(_)))),
            (None, None) => false,
        };
        is_humanoid.then_some(Humanoid { hips, shoulders })
    }

    /// Every standard arm and leg that has a bone at least.
    pub fn limbs(&self) -> impl Iterator<Item = &Chain> {
        let is_limb =
            |chain: &&Chain| matches!(chain.part, Some(Part::Arm(_) | Part::Leg(_))) && chain.joints.len() > 1;
        self.chains.iter().filter(is_limb)
    }
}
