//! Measures blocks of probes against the ground and against other segments.

use glam::Vec3;
use rigcast_math::simd::{LANES, vectorised};

use super::{PosedBody, rotated, transformed};
use crate::capsule::Capsule;
use crate::{Floats, Points, SegmentSet};

/// A collider's distances change faster than true ones near a corner, so a sphere counts as this much larger.
const SPHERE_MARGIN: f32 = 1.4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    Ground,
    /// Those of the segments that have a collider.
    Segments(SegmentSet),
    /// The same of one of the body's [partners](PosedBody::partners).
    Partner(usize, SegmentSet),
}

/// A block of one segment's probes, measured against an obstacle.
#[derive(Clone, Copy, Debug)]
pub struct Gaps {
    pub segment: usize,
    pub points: Points,
    /// Negative inside the obstacle.
    pub distances: Floats,
    /// The way out of it.
    pub normals: Points,
    /// The index of the obstacle's segment that each probe is nearest to or deepest in.
    pub nearest: Floats,
}

impl PosedBody {
    /// Measures the probes of some segments against an obstacle. A block is left out, or a probe given a distance of
    /// `within`, where it is no nearer than that.
    pub fn gaps(&mut self, segments: SegmentSet, obstacle: Obstacle, within: f32) -> &[Gaps] {
        self.gaps.clear();
        for segment in segments.iter() {
            match obstacle {
                Obstacle::Ground if self.bounds[segment].lowest() < within => {
                    self.add_heights(segment, Vec3::Y, within)
                }
                Obstacle::Ground => {}
                Obstacle::Segments(others) => self.add_gaps(segment, None, others, within),
                Obstacle::Partner(partner, others) => self.add_gaps(segment, Some(partner), others, within),
            }
        }
        &self.gaps
    }

    /// Measures a segment's probes against the plane through the origin that has this normal.
    pub(super) fn add_heights(&mut self, segment: usize, normal: Vec3, within: f32) {
        self.skin(segment);
        // Skin that two segments share lies between where each of them would take it.
        let is_blended = !self.moved.is_empty() && !self.body.segments()[segment].is_articulated;
        if is_blended && !std::mem::replace(&mut self.are_moved_matrices_current, true) {
            for (&joint, mover) in self.body.joints().iter().zip(&self.body.joint_segments) {
                self.moved_matrices[joint] =
                    mover.map_or(self.matrices[joint], |mover| self.moves[mover] * self.matrices[joint]);
            }
        }
        let (by, gaps, blocks) = (&self.moves[segment], &mut self.gaps, self.body.layouts[segment].blocks.clone());
        let (probes, blocks, matrices) =
            (&self.body.blocks[blocks.clone()], &self.points[blocks], &self.moved_matrices);
        vectorised!(LANES, {
            for (&block, probes) in blocks.iter().zip(probes) {
                let points = if is_blended { probes.posed(matrices) } else { transformed(by, block) };
                let distances = points.dot(normal.into());
                if (-distances + within).any_positive() {
                    gaps.push(Gaps { segment, points, distances, normals: normal.into(), nearest: Floats::ZERO });
                }
            }
        });
    }

    /// Those of `others` whose bounds are nearer to a segment's than `within`.
    pub fn near(&self, segment: usize, others: SegmentSet, within: f32) -> SegmentSet {
        self.near_bounds(&self.bounds[segment], others, within)
    }

    fn near_bounds(&self, bounds: &Capsule, others: SegmentSet, within: f32) -> SegmentSet {
        let mut near = SegmentSet::EMPTY;
        vectorised!(LANES, {
            for (block, capsules) in self.bound_blocks.iter().enumerate() {
                if others.has_any_of_block(block) {
                    near |= SegmentSet::of_block(block, bounds.gaps(capsules).0.map(|gap| gap < within));
                }
            }
        });
        near & others
    }

    pub(super) fn partner_or_self(&self, partner: Option<usize>) -> &Self {
        partner.map_or(self, |partner| &self.partners[partner])
    }

    fn add_gaps(&mut self, segment: usize, partner: Option<usize>, others: SegmentSet, within: f32) {
        let against = self.partner_or_self(partner);
        let near = against.near_bounds(&self.bounds[segment], others & against.body.colliders, within);
        if near.is_empty() {
            return;
        }
        self.group(segment);
        match partner {
            Some(partner) => self.partners[partner].place_colliders(near),
            None => self.place_colliders(near),
        }
        let mut gaps = std::mem::take(&mut self.gaps);
        let (against, layout) = (self.partner_or_self(partner), &self.body.layouts[segment]);
        let (by, blocks) = (&self.moves[segment], &self.points[layout.first_outer_block..layout.blocks.end]);
        vectorised!(LANES, {
            for (blocks, &(centers, radii)) in blocks.chunks(LANES).zip(&self.spheres[layout.first_group..]) {
                // For each block, its place among the gaps once it has one.
                let (mut places, reach) = ([usize::MAX; LANES], radii * SPHERE_MARGIN + within);
                let centers = transformed(by, centers);
                for other in near.iter() {
                    let Some(collider) = &against.body.segments()[other].collider else { continue };
                    let [to_world, to_collider] = &against.collider_frames[other];
                    let Some((rough, _)) = collider.distances(transformed(to_collider, centers), reach.max_lane())
                    else {
                        continue;
                    };
                    for (lane, &block) in blocks.iter().enumerate() {
                        if rough.0[lane] >= reach.0[lane] {
                            continue;
                        }
                        if places[lane] == usize::MAX {
                            places[lane] = gaps.len();
                            let (points, distances) = (transformed(by, block), within.into());
                            gaps.push(Gaps {
                                segment,
                                points,
                                distances,
                                normals: Points::ZERO,
                                nearest: Floats::ZERO,
                            });
                        }
                        let gaps = &mut gaps[places[lane]];
                        let Some((distances, normals)) =
                            collider.distances(transformed(to_collider, gaps.points), within)
                        else {
                            continue;
                        };
                        let nearer = gaps.distances - distances;
                        if nearer.any_positive() {
                            gaps.normals = Points::select_positive(nearer, rotated(to_world, normals), gaps.normals);
                            gaps.nearest = nearer.if_positive((other as f32).into(), gaps.nearest);
                            gaps.distances = gaps.distances.min(distances);
                        }
                    }
                }
            }
        });
        self.gaps = gaps;
    }
}
