//! What the ops for hands share: a humanoid's arms, and its body shapes in a pose.

use glam::{Quat, Vec3};

use crate::figure::Figure;
use crate::part::{Part, Side};
use crate::solvers::Hinged;
use crate::stack::Binder;
use crate::surface::{LimbSkin, Shape};

/// Gives a joint's turn and position in some pose.
pub trait Joints: Fn(usize) -> (Quat, Vec3) {}

impl<T: Fn(usize) -> (Quat, Vec3)> Joints for T {}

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
        Side::BOTH.into_iter().filter(|_| pair.source.humanoid && pair.target.humanoid).filter_map(arms).collect()
    }

    pub fn palm(&self, (turn, wrist): (Quat, Vec3)) -> Vec3 {
        wrist + turn * self.skin.palm
    }
}

pub fn pose_shapes(figure: &Figure, joints: impl Joints, posed: &mut Vec<Shape>) {
    posed.clear();
    posed.extend(figure.surface.shapes.iter().map(|shape| shape.posed(joints(shape.joint))));
}
