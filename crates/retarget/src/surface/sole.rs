//! A few skinned points that stand in for a whole foot or hand.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::frame::AtGoal;
use crate::lanes::{Real, Vector, vectorised};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SolePoint {
    pub at: Vec3,
    /// Joints and their weights, heaviest first.
    pub weights: [(usize, f32); 4],
}

impl SolePoint {
    pub fn rigid(at: Vec3, joint: usize) -> Self {
        Self { at, weights: [(joint, 1.0), (joint, 0.0), (joint, 0.0), (joint, 0.0)] }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<SolePoint>", into = "Vec<SolePoint>")]
pub struct Sole {
    pub points: Vec<SolePoint>,
    /// The joints that move the points.
    joints: Vec<usize>,
    /// The points again, each as the shares of its joints.
    shares: Vec<Vec<Share>>,
}

/// One joint's part in one point.
#[derive(Clone, Copy, Debug)]
struct Share {
    /// The joint's place in [`Sole::joints`].
    carrier: usize,
    /// The point times the weight.
    weighted: Vec3,
    weight: f32,
}

impl From<Vec<SolePoint>> for Sole {
    fn from(points: Vec<SolePoint>) -> Self {
        let mut joints = indexmap::IndexSet::new();
        let shares = |point: &SolePoint| {
            let share =
                |(joint, weight)| Share { carrier: joints.insert_full(joint).0, weighted: point.at * weight, weight };
            point.weights.into_iter().filter(|(_, weight)| *weight > 0.0).map(share).collect()
        };
        let shares = points.iter().map(shares).collect();
        Self { points, joints: joints.into_iter().collect(), shares }
    }
}

impl From<Sole> for Vec<SolePoint> {
    fn from(sole: Sole) -> Self {
        sole.points
    }
}

/// One row of the matrix by which a joint carries a point from its rest.
#[derive(Clone, Copy)]
struct Row<const N: usize>(Vector<N>, Real<N>);

/// One coordinate of a skinned point.
#[inline(always)]
fn skinned<const N: usize>(shares: &[Share], carriers: &[[Row<N>; 3]], axis: usize) -> Real<N> {
    let mut sum = Real::ZERO;
    for share in shares {
        let row = &carriers[share.carrier][axis];
        sum = sum + (row.0.dot(share.weighted.into()) + row.1 * share.weight);
    }
    sum
}

/// A sole in a pose. Most of its uses need heights alone, so whole points are skinned only on demand.
#[derive(Default)]
pub struct PosedSole<const N: usize> {
    carriers: Vec<[Row<N>; 3]>,
    pub heights: Vec<Real<N>>,
}

impl<const N: usize> PosedSole<N> {
    /// One that never allocates for a sole of up to that many points.
    pub fn with_room(points: usize) -> Self {
        Self { carriers: Vec::with_capacity(4 * points), heights: Vec::with_capacity(points) }
    }

    /// Takes the joints' places, which is all that [`Self::point`] needs.
    pub fn follow(&mut self, sole: &Sole, limb: &AtGoal<N>) {
        self.carriers.clear();
        vectorised!(N, {
            for &joint in &sole.joints {
                let (turn, at) = limb.joint(joint);
                let ([x, y, z], rest) = (turn.axes(), limb.tree.at(joint));
                let origin = at - (x * rest.x + y * rest.y + z * rest.z);
                self.carriers.push([
                    Row(Vector { x: x.x, y: y.x, z: z.x }, origin.x),
                    Row(Vector { x: x.y, y: y.y, z: z.y }, origin.y),
                    Row(Vector { x: x.z, y: y.z, z: z.z }, origin.z),
                ]);
            }
        });
    }

    /// Works out `heights` too, and returns the lowest.
    pub fn pose(&mut self, sole: &Sole, limb: &AtGoal<N>) -> Real<N> {
        self.follow(sole, limb);
        self.heights.resize(sole.shares.len(), Real::ZERO);
        let (carriers, heights) = (&self.carriers[..], &mut self.heights[..]);
        vectorised!(N, {
            let mut lowest = Real::from(f32::MAX);
            for (shares, height) in sole.shares.iter().zip(heights) {
                *height = skinned(shares, carriers, 1);
                lowest = lowest.min(*height);
            }
            lowest
        })
    }

    #[inline(always)]
    pub fn point(&self, sole: &Sole, index: usize) -> Vector<N> {
        let (shares, carriers) = (&sole.shares[index], &self.carriers);
        Vector { x: skinned(shares, carriers, 0), y: skinned(shares, carriers, 1), z: skinned(shares, carriers, 2) }
    }

    /// How far the part that bears the weight has moved since the frame before, over ground that moved by `ground`.
    /// Undoing that, frame after frame, is rolling without slipping. `before` holds the lanes before these, and
    /// is left as scratch. Points within `patch` of the lowest bear weight with it.
    pub fn slip(&self, sole: &Sole, before: &mut Self, ground: Vector<N>, patch: f32) -> Vector<N> {
        vectorised!(N, {
            // Skinning is linear, so the change of each matrix gives each point's move.
            for (then, now) in before.carriers.as_flattened_mut().iter_mut().zip(self.carriers.as_flattened()) {
                *then = Row(now.0 - now.0.delayed(then.0), now.1 - now.1.delayed(then.1));
            }
            let mut lowest = Real::from(f32::MAX);
            for (then, &now) in before.heights.iter_mut().zip(&self.heights) {
                *then = (now + now.delayed(*then)) * 0.5;
                lowest = lowest.min(*then);
            }
            let (mut sum, mut total, mut slowest) = (Vector::ZERO, Real::ZERO, Real::from(f32::MAX));
            for (index, &height) in before.heights.iter().enumerate() {
                let load = ((lowest - height) * patch.recip() + 1.0).max(0.0);
                if !load.any_positive() {
                    continue;
                }
                // A foot that turns goes on pivoting about the point where it already nearly does: so each point
                // counts by the sixth power of the slowest's speed over its own, and the sums follow the slowest.
                let moved = before.point(sole, index) - ground;
                let speed = moved.x * moved.x + moved.z * moved.z + 1e-8 * patch * patch;
                let (slower, ratio) = (load.min(slowest - speed), speed.min(slowest) / speed.max(slowest));
                // Smaller powers than this count for nothing, and would be slow to work with.
                let cube = ratio.max(1e-3) * ratio.max(1e-3) * ratio.max(1e-3);
                let kept = slower.if_positive((ratio - 1e-3).if_positive(cube * cube, Real::ZERO), Real::ONE);
                let weight = load * load * slower.if_positive(Real::ONE, cube * cube);
                (sum, total) = (sum * kept + moved * weight, total * kept + weight);
                slowest = slower.if_positive(speed, slowest);
            }
            sum * (Real::ONE / (total + 1e-30))
        })
    }
}
