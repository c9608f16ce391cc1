//! The source's pose: forward kinematics from its local transforms.

use glam::{Mat3, Quat, Vec3};

use super::Joints;
use crate::lanes::{Real, Turn, Vector, vectorised};
use crate::rig::tree::Tree;

/// The source's joints in model space.
#[derive(Clone, Debug)]
pub struct SourcePose<const N: usize> {
    pub turn: Vec<Turn<N>>,
    pub at: Vec<Vector<N>>,
    /// Local scales; empty where none is animated.
    pub scale: Vec<Vector<N>>,
}

/// One joint's local transform in each lane.
#[derive(Clone, Copy)]
pub struct Local<const N: usize> {
    pub translation: Vector<N>,
    pub rotation: Turn<N>,
    /// `None` for the scale at rest.
    pub scale: Option<Vector<N>>,
}

impl<const N: usize> SourcePose<N> {
    pub fn new(tree: &Tree, scaled: bool) -> Self {
        let count = tree.rest.len();
        let scale = vec![Vector::ONE; if scaled { count } else { 0 }];
        Self { turn: vec![Turn::NONE; count], at: vec![Vector::ZERO; count], scale }
    }

    /// Forward kinematics, from rotations of unit length. `sizes` is scratch, one a joint.
    pub fn set(&mut self, tree: &Tree, sizes: &mut [Real<N>], locals: &[Local<N>]) {
        let world = tree.world();
        let (turn, at, sizes) = (&mut self.turn[..=world], &mut self.at[..=world], &mut sizes[..=world]);
        let (locals, conversions) = (&locals[..world], &tree.conversions[..world]);
        vectorised!(N, {
            (turn[world], sizes[world]) = (tree.rest[world].axes.into(), tree.rest[world].size.into());
            for (joint, &parent) in tree.file_parent[..world].iter().enumerate() {
                let (local, conversion) = (&locals[joint], &conversions[joint]);
                let translation = match &conversion.parent_shear {
                    Some(shear) => sheared(&local.translation, shear),
                    None => local.translation,
                };
                at[joint] = at[parent] + turn[parent].rotate(translation * sizes[parent]);
                turn[joint] = turn[parent] * local.rotation;
                if let Some(flip) = conversion.flip {
                    turn[joint] = turn[joint] * flip;
                }
                sizes[joint] = sizes[parent]
                    * match &local.scale {
                        Some(scale) => size_of(scale, tree.locals[joint].scale, conversion.size),
                        None => conversion.size.into(),
                    };
            }
            for (turn, conversion) in turn.iter_mut().zip(conversions) {
                *turn = (*turn * conversion.undo).renormalized();
            }
            turn[world] = Turn::NONE;
        });
        for ((kept, local), rest) in self.scale.iter_mut().zip(locals).zip(&tree.locals) {
            *kept = local.scale.unwrap_or(rest.scale.into());
        }
    }

    #[inline(always)]
    pub fn joints(&self) -> Joints<'_, N> {
        Joints { turn: &self.turn, at: &self.at }
    }

    pub fn joint(&self, joint: usize, lane: usize) -> (Quat, Vec3) {
        (self.turn[joint].lane(lane), self.at[joint].lane(lane))
    }

    pub fn copy_lane<const M: usize>(&mut self, other: &SourcePose<M>, lane: usize) {
        self.turn.iter_mut().zip(&other.turn).for_each(|(own, other)| *own = other.lane(lane).into());
        self.at.iter_mut().zip(&other.at).for_each(|(own, other)| *own = other.lane(lane).into());
        self.scale.truncate(other.scale.len());
        self.scale.iter_mut().zip(&other.scale).for_each(|(own, other)| *own = other.lane(lane).into());
    }

    /// The turn from another joint, and the offset from it with its turn undone.
    #[inline(always)]
    pub fn relative(&self, parent: usize, joint: usize) -> (Turn<N>, Vector<N>) {
        let undo = self.turn[parent].inverse();
        (undo * self.turn[joint], undo.rotate(self.at[joint] - self.at[parent]))
    }

    /// A joint's scale over its scale at rest.
    pub fn growth(&self, tree: &Tree, joint: usize) -> Vector<N> {
        let rest = tree.locals[joint].scale;
        self.scale
            .get(joint)
            .filter(|_| rest.recip().is_finite())
            .map_or(Vector::ONE, |scale| scale.scaled(rest.recip()))
    }
}

#[cold]
fn sheared<const N: usize>(vector: &Vector<N>, shear: &Mat3) -> Vector<N> {
    Vector::from(shear.x_axis) * vector.x
        + Vector::from(shear.y_axis) * vector.y
        + Vector::from(shear.z_axis) * vector.z
}

/// The uniform part of a scale, which is known where that is the joint's scale at rest.
#[inline(never)]
fn size_of<const N: usize>(scale: &Vector<N>, rest: Vec3, at_rest: f32) -> Real<N> {
    let size = |scale: Vec3| match scale.element_sum() / 3.0 {
        _ if scale == rest => at_rest,
        // Exporters key scales that are uniform but for rounding, whose mean is as good and far cheaper.
        mean if scale.abs_diff_eq(Vec3::splat(mean), 1e-4 * mean.abs()) => mean,
        _ => libm::cbrtf(scale.element_product()),
    };
    Real(std::array::from_fn(|lane| size(scale.lane(lane))))
}
