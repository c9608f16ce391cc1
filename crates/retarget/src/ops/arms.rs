//! What the ops for hands share: a humanoid's arms.

use crate::figure::Figure;
use crate::part::{Part, Side};
use crate::solvers::Hinged;
use crate::stack::Binder;
use crate::surface::LimbSkin;

#[derive(Clone)]
pub struct Arm {
    pub chain: usize,
    pub hinged: Hinged,
    pub skin: LimbSkin,
    pub length: f32,
}

impl Arm {
    fn new(figure: &Figure, chain: usize) -> Option<Self> {
        let hinged = Hinged::of(figure, &figure.rig.chains[chain])?;
        Some(Self {
            chain,
            hinged,
            skin: figure.skin(chain)?.clone(),
            length: figure.standing.length(&hinged.joints).max(1e-6),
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
