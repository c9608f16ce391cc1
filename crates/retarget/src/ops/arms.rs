//! What the ops for hands share: a humanoid's arms.

use rigcast_rig::{CalibratedRig, ChainId, LimbSkin, Part, Side};

use crate::ik::Hinge;
use crate::op::Binder;

#[derive(Clone)]
pub struct Arm {
    pub chain: ChainId,
    pub hinge_joint: Hinge,
    pub skin: LimbSkin,
    pub length: f32,
}

impl Arm {
    fn new(calibrated: &CalibratedRig, chain: ChainId) -> Option<Self> {
        let hinge_joint = Hinge::of(calibrated, &calibrated.rig.chains[chain])?;
        Some(Self {
            chain,
            hinge_joint,
            skin: calibrated.limb_skin(chain)?.clone(),
            length: calibrated.standing.length(&hinge_joint.joints).max(1e-6),
        })
    }

    /// The op's arms, left first: the source's, then the target's that it drives.
    pub fn pairs(binder: &mut Binder) -> Vec<[Self; 2]> {
        let (pair, goals) = (binder.pair, binder.driven_goals());
        let arms = |side| {
            let &(chain, from) =
                goals.iter().find(|(chain, _)| pair.target.rig.chains[*chain].part == Some(Part::Arm(side)))?;
            Some([Self::new(&pair.source, from)?, Self::new(&pair.target, chain)?])
        };
        Side::BOTH.into_iter().filter(|_| pair.joins_humanoids()).filter_map(arms).collect()
    }
}
