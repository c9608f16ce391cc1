//! Points on the skin, and how a few are chosen to stand for all of it.

use glam::{Quat, Vec3, Vec4};
use rigcast_math::simd::{LANES, load_block, vectorised};
use serde::Serialize;

use crate::{Floats, Points};

/// A point that is skinned as a vertex is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Probe {
    /// Each joint, with a point at rest times its weight, and that weight. The heaviest come first.
    pub influences: [(u32, Vec4); 4],
}

impl Probe {
    pub fn new(position: Vec3, weights: [(usize, f32); 4]) -> Self {
        Self { influences: weights.map(|(joint, weight)| (joint as u32, position.extend(1.0) * weight)) }
    }

    pub fn rigid(position: Vec3, joint: usize) -> Self {
        Self::new(position, [(joint, 1.0), (joint, 0.0), (joint, 0.0), (joint, 0.0)])
    }

    /// A point inside a triangle. It stays on the triangle in any pose, unless more than four joints move that.
    pub fn between(corners: [Self; 3], fractions: Vec3) -> Self {
        let mut merged: Vec<(u32, Vec4)> = Vec::with_capacity(12);
        for (corner, fraction) in corners.iter().zip(fractions.to_array()) {
            for (joint, weighted) in corner.influences {
                match merged.iter_mut().find(|(known, _)| *known == joint) {
                    Some((_, sum)) => *sum += weighted * fraction,
                    None => merged.push((joint, weighted * fraction)),
                }
            }
        }
        merged.sort_by(|a, b| b.1.w.total_cmp(&a.1.w));
        let dropped: Vec4 = merged.iter().skip(4).map(|(_, weighted)| *weighted).sum();
        merged[0].1 += dropped;
        Self {
            influences: std::array::from_fn(|place| merged.get(place).copied().unwrap_or((merged[0].0, Vec4::ZERO))),
        }
    }

    pub fn at_rest(&self) -> Vec3 {
        self.influences.iter().map(|(_, weighted)| weighted.truncate()).sum()
    }
}

/// Unit directions that are spread evenly, on a Fibonacci spiral.
pub fn sphere_directions(count: usize) -> impl Iterator<Item = Vec3> {
    const GOLDEN_ANGLE: f32 = 2.399_963;
    (0..count).map(move |step| {
        let height = 1.0 - 2.0 * step as f32 / (count - 1) as f32;
        Quat::from_rotation_y(GOLDEN_ANGLE * step as f32) * Vec3::new(0.0, height, (1.0 - height * height).sqrt())
    })
}

/// The indices of few points that reach as far as all do, less `tolerance`, in each of the directions. The most needed
/// come first.
pub fn extreme_points(points: &[Vec3], directions: &[Vec3], tolerance: f32) -> Vec<usize> {
    let mut farthest: Vec<(usize, f32)> = Vec::with_capacity(directions.len() + LANES);
    for block in 0..directions.len().div_ceil(LANES) {
        let directions: Points = load_block(directions, block);
        let (mut reach, mut indices) = (Floats::from(f32::MIN), Floats::ZERO);
        vectorised!(LANES, {
            for (index, &point) in points.iter().enumerate() {
                let along = directions.dot(point.into());
                // As bits, since a float holds too few whole numbers for a large mesh.
                indices = (along - reach).if_positive(f32::from_bits(index as u32).into(), indices);
                reach = reach.max(along);
            }
        });
        farthest.extend(indices.0.into_iter().map(|index| index.to_bits() as usize).zip(reach.0));
    }
    // The direction that falls shortest is always served next.
    let (mut chosen, mut shortfalls) = (Vec::new(), vec![f32::MAX; directions.len()]);
    while let Some(worst) = (0..directions.len()).max_by(|&a, &b| shortfalls[a].total_cmp(&shortfalls[b]))
        && shortfalls[worst] > tolerance
        && let Some(&point) = points.get(farthest[worst].0)
    {
        chosen.push(farthest[worst].0);
        for ((shortfall, direction), (_, reach)) in shortfalls.iter_mut().zip(directions).zip(&farthest) {
            *shortfall = shortfall.min(reach - direction.dot(point));
        }
        shortfalls[worst] = 0.0;
    }
    chosen
}

/// The indices of at most `count` points that fill the gaps between those already `taken`, down to `spacing`.
pub fn spread_points(points: &[Vec3], taken: &[Vec3], spacing: f32, count: usize) -> Vec<usize> {
    let mut gaps = vec![f32::MAX; points.len()];
    let take = |gaps: &mut [f32], new: Vec3| {
        gaps.iter_mut().zip(points).for_each(|(gap, point)| *gap = gap.min(point.distance_squared(new)));
    };
    taken.iter().for_each(|&point| take(&mut gaps, point));
    let mut chosen = Vec::new();
    while let Some(widest) = (0..points.len()).max_by(|&a, &b| gaps[a].total_cmp(&gaps[b]))
        && gaps[widest] > spacing * spacing
        && chosen.len() < count
    {
        chosen.push(widest);
        take(&mut gaps, points[widest]);
    }
    chosen
}
