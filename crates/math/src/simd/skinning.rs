//! Linear blend skinning, a block of points at a time.

use glam::{Affine3A, Vec3, Vec3A, Vec4};

use super::{LANES, SimdFloat, SimdVec3};

/// What one joint adds to the points of a block.
#[derive(Clone, Debug)]
struct Influence {
    joint: usize,
    /// Each point times its weight, and that weight.
    weighted: SimdVec3<LANES>,
    weights: SimdFloat<LANES>,
}

/// A block costs as much as it has joints, so its points should be neighbours.
#[derive(Clone, Debug, Default)]
pub struct SkinnedBlock(Vec<Influence>);

impl SkinnedBlock {
    /// `influences` gives a lane's joints, each with the point that it carries times its weight, and that weight.
    pub fn new<I: IntoIterator<Item = (usize, Vec4)>>(influences: impl Fn(usize) -> I) -> Self {
        let mut all: Vec<Influence> = Vec::new();
        for lane in 0..LANES {
            for (joint, weighted) in influences(lane).into_iter().filter(|(_, weighted)| weighted.w != 0.0) {
                let place = all.iter().position(|known| known.joint == joint).unwrap_or_else(|| {
                    all.push(Influence { joint, weighted: SimdVec3::ZERO, weights: SimdFloat::ZERO });
                    all.len() - 1
                });
                let own = &mut all[place];
                own.weighted.set_lane(lane, own.weighted.lane(lane) + weighted.truncate());
                own.weights.0[lane] += weighted.w;
            }
        }
        Self(all)
    }

    pub fn joints(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|influence| influence.joint)
    }

    /// `matrices` are by joint.
    #[inline(always)]
    pub fn posed(&self, matrices: &[Affine3A]) -> SimdVec3<LANES> {
        let mut sum = SimdVec3::ZERO;
        for Influence { joint, weighted, weights } in &self.0 {
            let (Affine3A { matrix3, translation }, column) = (&matrices[*joint], broadcast);
            sum = sum
                + (column(matrix3.x_axis) * weighted.x + column(matrix3.y_axis) * weighted.y)
                + (column(matrix3.z_axis) * weighted.z + column(*translation) * *weights);
        }
        sum
    }
}

#[inline(always)]
fn broadcast(vector: Vec3A) -> SimdVec3<LANES> {
    Vec3::from(vector).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_point_is_the_blend_of_where_its_joints_take_it() {
        let matrices = [0.3, -1.1, 2.0]
            .map(|angle| Affine3A::from_translation(Vec3::Y * angle) * Affine3A::from_rotation_z(angle));
        let point = |lane: usize| Vec3::new(lane as f32, 1.0, -2.0);
        let weights = |lane: usize| [(lane % 3, 0.7), (lane / 3, 0.3)];
        let block =
            SkinnedBlock::new(|lane| weights(lane).map(|(joint, weight)| (joint, point(lane).extend(1.0) * weight)));
        for lane in 0..LANES {
            let parts = weights(lane).map(|(joint, weight)| matrices[joint].transform_point3(point(lane)) * weight);
            assert!(block.posed(&matrices).lane(lane).distance(parts[0] + parts[1]) < 1e-5, "lane {lane}");
        }
    }
}
