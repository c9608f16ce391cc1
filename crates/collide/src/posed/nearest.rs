//! Where two things come nearest, and how near.

use glam::Vec3;
use rigcast_math::simd::{LANES, vectorised};

use super::{Gaps, Obstacle, PosedBody, rigid_inverse, transformed};
use crate::{Floats, Points, SegmentSet};

/// Where two things come nearest.
#[derive(Clone, Copy, Debug)]
pub struct Gap {
    pub distance: f32,
    pub segment: usize,
    pub point: Vec3,
    /// From the other thing towards `point`.
    pub normal: Vec3,
    /// `None` for the ground or a partner.
    pub other: Option<usize>,
}

impl PosedBody {
    /// How near some segments come to an obstacle, or `within` if no nearer than that.
    pub fn distance(&mut self, segments: SegmentSet, obstacle: Obstacle, within: f32) -> f32 {
        least(self.gaps(segments, obstacle, within), within)
    }

    /// Where some segments come nearest to an obstacle, if nearer than `within`. The probes that are up to `patch`
    /// farther count too, so that the place moves smoothly as a hand rolls.
    pub fn nearest(&mut self, segments: SegmentSet, obstacle: Obstacle, within: f32, patch: f32) -> Option<Gap> {
        // Most contacts are near, and a short search leaves most of the body out.
        let mut search = (3.0 * patch).min(within);
        let gap = loop {
            match blend_nearest(self.gaps(segments, obstacle, search + patch), search, patch) {
                None if search < within && search > 0.0 => search = (3.0 * search).min(within),
                found => break found?,
            }
        };
        Some(Gap { other: gap.other.filter(|_| matches!(obstacle, Obstacle::Segments(_))), ..gap })
    }

    /// Where a segment reaches least far along a unit direction. The gap's distance is how far that is from the origin.
    pub fn rearmost(&mut self, segment: usize, direction: Vec3, patch: f32) -> Option<Gap> {
        self.gaps.clear();
        self.add_heights(segment, direction, f32::MAX);
        blend_nearest(&self.gaps, f32::MAX, patch)
    }

    /// How far all of the first segment is ahead of all of the second, along a unit axis.
    pub fn gap_along(&mut self, [ahead, behind]: [usize; 2], axis: Vec3) -> f32 {
        let mut rearmost = |segment: usize, direction: Vec3| {
            self.gaps.clear();
            self.add_heights(segment, direction, f32::MAX);
            least(&self.gaps, 1e6)
        };
        rearmost(ahead, axis) + rearmost(behind, -axis)
    }

    /// How far any point is from some segments, or `within` if no nearer than that.
    pub fn distance_of(&mut self, point: Vec3, segments: SegmentSet, within: f32) -> f32 {
        self.place_colliders(segments);
        let distance = |segment: usize| {
            let local = self.collider_frames[segment][1].transform_point3(point);
            Some(self.body.segments()[segment].collider.as_ref()?.distances(local.into(), within)?.0.0[0])
        };
        segments.iter().filter_map(distance).fold(within, f32::min)
    }

    /// The nearest two probes of two segments, but for their base probes.
    pub fn nearest_probes(&mut self, segments: [usize; 2]) -> Option<Gap> {
        self.nearest_probes_of(segments, None)
    }

    /// The same, where the second segment may be a partner's.
    pub fn nearest_probes_of(&mut self, [segment, other]: [usize; 2], partner: Option<usize>) -> Option<Gap> {
        self.group(segment);
        match partner {
            Some(partner) => self.partners[partner].group(other),
            None => self.group(other),
        }
        let against = self.partner_or_self(partner);
        let [own, others] = [(&*self, segment), (against, other)].map(|(posed, segment)| {
            let layout = &posed.body.layouts[segment];
            posed.points[layout.first_outer_block..layout.blocks.end]
                .chunks(LANES)
                .zip(&posed.spheres[layout.first_group..])
        });
        let to_own = rigid_inverse(&self.moves[segment]) * against.moves[other];
        let (mut least, mut found) = (f32::MAX, None);
        vectorised!(LANES, {
            // No two probes are nearer than their spheres, and some two are as near as any two spheres' far sides.
            let mut bound = Floats::from(f32::MAX);
            for (blocks, &(centers, radii)) in others.clone() {
                let centers = transformed(&to_own, centers);
                for lane in 0..blocks.len() {
                    for (_, &(own_centers, own_radii)) in own.clone() {
                        bound = bound.min((own_centers - centers.lane(lane)).length() + own_radii + radii.0[lane]);
                    }
                }
            }
            let mut bound = bound.min_lane();
            for (blocks, &(centers, radii)) in others {
                let centers = transformed(&to_own, centers);
                for (lane, &block) in blocks.iter().enumerate() {
                    let block = transformed(&to_own, block);
                    for (own_blocks, &(own_centers, own_radii)) in own.clone() {
                        let gaps = (own_centers - centers.lane(lane)).length() - own_radii - radii.0[lane];
                        for (&points, gap) in own_blocks.iter().zip(gaps.0) {
                            for from in (0..if gap <= bound { LANES } else { 0 }).map(|lane| block.lane(lane)) {
                                let squares = (points - from).dot(points - from);
                                if (-squares + least).any_positive() {
                                    least = squares.min_lane();
                                    bound = bound.min(least.sqrt());
                                    let nearest = squares.0.iter().position(|square| *square == least);
                                    found = nearest.map(|lane| (points.lane(lane), from));
                                }
                            }
                        }
                    }
                }
            }
        });
        let (point, from) = found?;
        let by = &self.moves[segment];
        let normal = by.transform_vector3(point - from).normalize_or_zero();
        let other = partner.is_none().then_some(other);
        Some(Gap { distance: least.sqrt(), segment, point: by.transform_point3(point), normal, other })
    }
}

fn least(gaps: &[Gaps], within: f32) -> f32 {
    gaps.iter().fold(Floats::from(within), |least, gaps| least.min(gaps.distances)).min_lane()
}

fn blend_nearest(gaps: &[Gaps], within: f32, patch: f32) -> Option<Gap> {
    let distance = Some(least(gaps, within)).filter(|distance| *distance < within)?;
    let (mut point, mut normal, mut total, mut owners) = (Points::ZERO, Points::ZERO, Floats::ZERO, None);
    for block in gaps {
        let weight = ((-block.distances + distance) * patch.recip() + 1.0).max(0.0);
        if weight.any_positive() {
            let weight = weight * weight;
            (point, normal, total) = (point + block.points * weight, normal + block.normals * weight, total + weight);
            let lane = block.distances.0.iter().position(|own| *own == distance);
            owners = owners.or(lane.map(|lane| (block.segment, block.nearest.0[lane] as usize)));
        }
    }
    let ((segment, other), total) = (owners?, total.sum_lanes());
    Some(Gap {
        distance,
        segment,
        point: point.sum_lanes() / total,
        normal: normal.sum_lanes() / total,
        other: Some(other),
    })
}
