//! A sole's points, skinned in a block of frames.

use rigcast_math::simd::{SimdFloat, SimdVec3, vectorised};
use rigcast_rig::{Influence, Sole};

use crate::frame::LimbAtGoal;

/// One row of the matrix by which a joint carries a point from its rest.
#[derive(Clone, Copy)]
struct MatrixRow<const N: usize>(SimdVec3<N>, SimdFloat<N>);

/// One coordinate of a skinned point.
#[inline(always)]
fn skinned<const N: usize>(influences: &[Influence], matrices: &[[MatrixRow<N>; 3]], axis: usize) -> SimdFloat<N> {
    let mut sum = SimdFloat::ZERO;
    for influence in influences {
        let row = &matrices[influence.joint_slot][axis];
        sum = sum + (row.0.dot(influence.weighted.into()) + row.1 * influence.weight);
    }
    sum
}

/// A sole in a pose. Most of its uses need heights alone, so whole points are skinned only on demand.
#[derive(Default)]
pub struct PosedSole<const N: usize> {
    matrices: Vec<[MatrixRow<N>; 3]>,
    pub heights: Vec<SimdFloat<N>>,
}

impl<const N: usize> PosedSole<N> {
    /// One that never allocates for a sole of up to that many points.
    pub fn with_capacity(points: usize) -> Self {
        Self { matrices: Vec::with_capacity(4 * points), heights: Vec::with_capacity(points) }
    }

    /// Takes the joints' places, which is all that [`Self::point`] needs.
    pub fn set_joints(&mut self, sole: &Sole, limb: &LimbAtGoal<N>) {
        self.matrices.clear();
        vectorised!(N, {
            for &joint in &sole.joints {
                let (rotation, position) = limb.joint(joint);
                let ([x, y, z], rest) = (rotation.axes(), limb.tree.rest_position(joint));
                let origin = position - (x * rest.x + y * rest.y + z * rest.z);
                self.matrices.push([
                    MatrixRow(SimdVec3 { x: x.x, y: y.x, z: z.x }, origin.x),
                    MatrixRow(SimdVec3 { x: x.y, y: y.y, z: z.y }, origin.y),
                    MatrixRow(SimdVec3 { x: x.z, y: y.z, z: z.z }, origin.z),
                ]);
            }
        });
    }

    /// Works out `heights` too, and returns the lowest.
    pub fn pose(&mut self, sole: &Sole, limb: &LimbAtGoal<N>) -> SimdFloat<N> {
        self.set_joints(sole, limb);
        self.heights.resize(sole.influences.len(), SimdFloat::ZERO);
        let (matrices, heights) = (&self.matrices[..], &mut self.heights[..]);
        vectorised!(N, {
            let mut lowest = SimdFloat::from(f32::MAX);
            for (influences, height) in sole.influences.iter().zip(heights) {
                *height = skinned(influences, matrices, 1);
                lowest = lowest.min(*height);
            }
            lowest
        })
    }

    #[inline(always)]
    pub fn point(&self, sole: &Sole, index: usize) -> SimdVec3<N> {
        let (influences, matrices) = (&sole.influences[index], &self.matrices);
        SimdVec3 {
            x: skinned(influences, matrices, 0),
            y: skinned(influences, matrices, 1),
            z: skinned(influences, matrices, 2),
        }
    }

    /// How far the part that bears the weight has moved since the frame before, over ground that moved by `ground`.
    /// Undoing that, frame after frame, is rolling without slipping. `before` holds the lanes before these, and
    /// is left as scratch. Points within `contact_patch` of the lowest bear weight with it.
    pub fn slip(&self, sole: &Sole, before: &mut Self, ground: SimdVec3<N>, contact_patch: f32) -> SimdVec3<N> {
        vectorised!(N, {
            // Skinning is linear, so the change of each matrix gives each point's move.
            for (then, now) in before.matrices.as_flattened_mut().iter_mut().zip(self.matrices.as_flattened()) {
                *then = MatrixRow(now.0 - now.0.previous_frames(then.0), now.1 - now.1.previous_frames(then.1));
            }
            let mut lowest = SimdFloat::from(f32::MAX);
            for (then, &now) in before.heights.iter_mut().zip(&self.heights) {
                *then = (now + now.previous_frames(*then)) * 0.5;
                lowest = lowest.min(*then);
            }
            let (mut sum, mut total, mut slowest) = (SimdVec3::ZERO, SimdFloat::ZERO, SimdFloat::from(f32::MAX));
            for (index, &height) in before.heights.iter().enumerate() {
                let load = ((lowest - height) * contact_patch.recip() + 1.0).max(0.0);
                if !load.any_positive() {
                    continue;
                }
                // A foot that turns goes on pivoting about the point where it already nearly does: so each point
                // counts by the sixth power of the slowest's speed over its own, and the sums follow the slowest.
                let moved = before.point(sole, index) - ground;
                let speed = moved.x * moved.x + moved.z * moved.z + 1e-8 * contact_patch * contact_patch;
                let (slower, ratio) = (load.min(slowest - speed), speed.min(slowest) / speed.max(slowest));
                // Smaller powers than this count for nothing, and would be slow to work with.
                let cube = ratio.max(1e-3) * ratio.max(1e-3) * ratio.max(1e-3);
                let kept = slower.if_positive((ratio - 1e-3).if_positive(cube * cube, SimdFloat::ZERO), SimdFloat::ONE);
                let weight = load * load * slower.if_positive(SimdFloat::ONE, cube * cube);
                (sum, total) = (sum * kept + moved * weight, total * kept + weight);
                slowest = slower.if_positive(speed, slowest);
            }
            sum * (SimdFloat::ONE / (total + 1e-30))
        })
    }
}
