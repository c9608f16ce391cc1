//! Triangles in a tree of bounding spheres, which tells what is inside them and how far away they are.
//!
//! A leaf is a block of triangles, and a node a block of spheres, so each is tested at once.

use std::f32::consts::PI;
use std::hint::black_box;

use glam::Vec3;
use rigcast_math::simd::{LANES, SimdFloat, SimdVec3, vectorised};

type Floats = SimdFloat<LANES>;
type Points = SimdVec3<LANES>;

/// A cluster this many radii away counts as one flat patch.
const FAR: f32 = 2.2;
/// Where the lanes are that a node has no child for.
const NOWHERE: Vec3 = Vec3::splat(1e9);
/// Enough for a walk through a tree of any 32-bit count of triangles.
const MAX_PENDING: usize = 11 * LANES;

/// The tree is implicit: each run of `LANES` triangles is a leaf, each run of `LANES` leaves a node, and so on.
pub(super) fn sort_into_clusters(triangles: &mut [[u32; 3]], positions: &[Vec3]) {
    if triangles.len() <= LANES {
        return;
    }
    let place = |triangle: &[u32; 3]| triangle.iter().map(|&vertex| positions[vertex as usize]).sum::<Vec3>();
    let (low, high) =
        triangles.iter().map(place).fold((Vec3::MAX, Vec3::MIN), |(low, high), at| (low.min(at), high.max(at)));
    let child = LANES.pow((triangles.len() - 1).ilog(LANES));
    let (axis, half) = ((high - low).max_position(), triangles.len().div_ceil(child) / 2 * child);
    triangles.select_nth_unstable_by(half, |a, b| place(a)[axis].total_cmp(&place(b)[axis]));
    let (first, second) = triangles.split_at_mut(half);
    sort_into_clusters(first, positions);
    sort_into_clusters(second, positions);
}

/// One cluster of triangles in each lane.
#[derive(Clone, Copy)]
struct Clusters {
    centers: Points,
    radii: Floats,
    areas: Floats,
    /// The sum of each triangle's normal times its area.
    facings: Points,
}

impl Clusters {
    fn empty() -> Self {
        Self { centers: NOWHERE.into(), radii: Floats::ZERO, areas: Floats::ZERO, facings: Points::ZERO }
    }

    /// The union of each block in a lane, all but its radius.
    fn unions(blocks: &[Self]) -> Self {
        let mut unions = Self::empty();
        vectorised!(LANES, {
            for (lane, &Self { centers, areas, facings, .. }) in blocks.iter().enumerate() {
                let area = areas.sum_lanes();
                unions.centers.set_lane(lane, (centers * areas).sum_lanes() * area.max(f32::MIN_POSITIVE).recip());
                unions.facings.set_lane(lane, facings.sum_lanes());
                unions.areas.0[lane] = area;
            }
        });
        unions
    }
}

pub(crate) struct SkinCollider {
    /// The lanes past the last triangle have no area, and lie on a corner of it.
    leaves: Vec<[Points; 3]>,
    /// From the leaves' spheres up to the single block at the top.
    levels: Vec<Vec<Clusters>>,
}

/// Out of line, since the compiler would else go on one number at a time with what it has just gathered.
#[inline(never)]
fn gather(triangles: &[[u32; 3]], vertices: &[Points]) -> Vec<[Points; 3]> {
    let mut leaves = vec![[Points::ZERO; 3]; triangles.len().div_ceil(LANES)];
    let vertex = |index: u32| vertices[index as usize / LANES].lane(index as usize % LANES);
    for (leaf, triangles) in leaves.iter_mut().zip(triangles.chunks(LANES)) {
        if triangles.len() < LANES {
            *leaf = [vertex(triangles[0][0]).into(); 3];
        }
        for (lane, triangle) in triangles.iter().enumerate() {
            leaf.iter_mut().zip(triangle).for_each(|(corners, &corner)| corners.set_lane(lane, vertex(corner)));
        }
    }
    leaves
}

/// One cluster for each triangle. Their radii are left at zero.
fn singles(leaves: &[[Points; 3]], singles: &mut [Clusters]) {
    vectorised!(LANES, {
        for (leaf, singles) in leaves.iter().zip(singles) {
            // Left to itself, the compiler packs several leaves into a vector, and not the lanes of one.
            let &[a, b, c] = black_box(leaf);
            singles.facings = (b - a).cross(c - a) * 0.5;
            (singles.centers, singles.areas) = ((a + b + c) * (1.0 / 3.0), singles.facings.length().max(1e-12));
        }
    });
}

/// The cluster of each leaf, whose sphere is fitted to its corners.
fn of_leaves(leaves: &[[Points; 3]]) -> Clusters {
    let (mut parts, mut squares) = ([Clusters::empty(); LANES], [Floats::ZERO; LANES]);
    singles(leaves, &mut parts);
    let mut clusters = Clusters::unions(&parts[..leaves.len()]);
    vectorised!(LANES, {
        for (lane, (leaf, squares)) in leaves.iter().zip(&mut squares).enumerate() {
            let (&[a, b, c], center) = (black_box(leaf), clusters.centers.lane(lane));
            let (to_a, to_b, to_c) = (a - center, b - center, c - center);
            *squares = to_a.dot(to_a).max(to_b.dot(to_b)).max(to_c.dot(to_c));
        }
    });
    clusters.radii = SimdFloat(squares.map(|squares| squares.max_lane().sqrt()));
    clusters
}

/// The cluster of each block of smaller ones, whose sphere holds theirs.
fn of_blocks(blocks: &[Clusters]) -> Clusters {
    let mut clusters = Clusters::unions(blocks);
    for (lane, &Clusters { centers, radii, areas, .. }) in blocks.iter().enumerate() {
        let reaches = (centers - clusters.centers.lane(lane)).length() + radii;
        clusters.radii.0[lane] = areas.if_positive(reaches, Floats::ZERO).max_lane();
    }
    clusters
}

impl SkinCollider {
    /// `vertices` are in blocks.
    pub fn new(triangles: &[[u32; 3]], vertices: &[Points]) -> Self {
        let leaves = gather(triangles, vertices);
        let mut levels = vec![leaves.chunks(LANES).map(of_leaves).collect::<Vec<_>>()];
        while let Some(blocks) = levels.last().filter(|blocks| blocks.len() > 1) {
            levels.push(blocks.chunks(LANES).map(of_blocks).collect());
        }
        if leaves.is_empty() {
            levels[0].push(Clusters::empty());
        }
        Self { leaves, levels }
    }

    /// By winding number, which tolerates holes and overlapping parts. Its sign is ignored, since
    /// a mirrored mesh winds the other way.
    pub fn contains(&self, point: Vec3) -> bool {
        self.solid_angle(point).abs() > 2.0 * PI
    }

    /// The points that are inside, each with the most that it can be deep. Neighbours should come one after another.
    fn inside(&self, points: impl IntoIterator<Item = Vec3>) -> impl Iterator<Item = (Vec3, f32)> {
        // No surface is within this ball, so all of it is on one side. That spares most of the winding numbers.
        let (mut center, mut radius, mut is_inside) = (Vec3::ZERO, 0.0, false);
        points.into_iter().filter_map(move |point| {
            if point.distance(center) >= radius {
                (center, radius, is_inside) = (point, self.distance(point, f32::MAX), self.contains(point));
            }
            is_inside.then(|| (point, radius + point.distance(center)))
        })
    }

    /// How deep the deepest of some points is inside.
    pub fn depth(&self, points: impl IntoIterator<Item = Vec3>) -> f32 {
        let deeper =
            |depth: f32, (point, most)| if most > depth { depth.max(self.distance(point, most)) } else { depth };
        self.inside(points).fold(0.0, deeper)
    }

    /// How near some points come, or `limit` if no nearer than that. It is zero if any is inside.
    pub fn gap(&self, points: &[Vec3], limit: f32) -> f32 {
        const INSIDE_STRIDE: usize = 16;
        if self.inside(points.iter().copied().step_by(INSIDE_STRIDE)).next().is_some() {
            return 0.0;
        }
        // Only a point near the edge of a ball that holds no surface can be nearer than the nearest so far.
        let (mut center, mut radius, mut gap) = (Vec3::ZERO, 0.0, limit);
        for &point in points {
            if radius - point.distance(center) < gap {
                (center, radius) = (point, self.distance(point, f32::MAX));
                gap = gap.min(radius);
            }
        }
        gap
    }

    /// The blocks of a level's children, which for the lowest are the leaves.
    fn child_count(&self, level: usize) -> usize {
        level.checked_sub(1).map_or(self.leaves.len(), |below| self.levels[below].len())
    }

    fn solid_angle(&self, point: Vec3) -> f32 {
        let (mut pending, mut count, mut sum) = ([(self.levels.len() - 1, 0); MAX_PENDING], 1, Floats::ZERO);
        vectorised!(LANES, {
            while count > 0 {
                count -= 1;
                let (level, block) = pending[count];
                let clusters = &self.levels[level][block];
                let away = clusters.centers - point;
                let distances = away.length();
                let beyond = distances - clusters.radii * FAR;
                let as_patches = clusters.facings.dot(away) / (distances * distances * distances);
                sum = sum + beyond.if_positive(as_patches, Floats::ZERO);
                for (child, beyond) in (block * LANES..self.child_count(level)).zip(beyond.0) {
                    if beyond > 0.0 {
                    } else if level > 0 {
                        (pending[count], count) = ((level - 1, child), count + 1);
                    } else {
                        sum = sum + subtended(point, &self.leaves[child]);
                    }
                }
            }
        });
        sum.sum_lanes()
    }

    /// To the nearest triangle, or `limit` if none is nearer.
    pub fn distance(&self, point: Vec3, mut limit: f32) -> f32 {
        let (mut pending, mut count) = ([(self.levels.len() as u32 - 1, 0u32, f32::MIN); MAX_PENDING], 1);
        vectorised!(LANES, {
            while count > 0 {
                count -= 1;
                let (level, block, clearance) = pending[count];
                if clearance >= limit {
                    continue;
                }
                let (level, block) = (level as usize, block as usize);
                let clusters = &self.levels[level][block];
                let clearances = (clusters.centers - point).length() - clusters.radii;
                let (children, least) = (block * LANES..self.child_count(level), clearances.min_lane());
                // The nearest child is looked into first, since what it holds rules out most of the others.
                for is_nearest in [level == 0, level > 0] {
                    for (child, clearance) in children.clone().zip(clearances.0) {
                        if clearance >= limit || (clearance == least) != is_nearest {
                        } else if level > 0 {
                            (pending[count], count) = ((level as u32 - 1, child as u32, clearance), count + 1);
                        } else {
                            limit = limit.min(squared_distances(point, &self.leaves[child]).min_lane().sqrt());
                        }
                    }
                }
            }
        });
        limit
    }
}

/// The solid angle of each triangle, by the formula of Van Oosterom and Strackee.
#[inline(always)]
fn subtended(point: Vec3, &[a, b, c]: &[Points; 3]) -> Floats {
    let (a, b, c) = ((a - point).normalize_or_zero(), (b - point).normalize_or_zero(), (c - point).normalize_or_zero());
    a.dot(b.cross(c)).atan2(a.dot(b) + b.dot(c) + c.dot(a) + 1.0) * 2.0
}

#[inline(always)]
fn squared_distances(point: Vec3, &[a, b, c]: &[Points; 3]) -> Floats {
    let normals = (b - a).cross(c - a);
    let (mut to_edges, mut within) = (Floats::from(f32::MAX), Floats::from(f32::MAX));
    for (from, to) in [(a, b), (b, c), (c, a)] {
        let (edge, offset) = (to - from, -from + point);
        let away = offset - edge * (offset.dot(edge) / edge.dot(edge).max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        (to_edges, within) = (to_edges.min(away.dot(away)), within.min(edge.cross(offset).dot(normals)));
    }
    let heights = (a - point).dot(normals);
    within.if_positive(heights * heights / normals.dot(normals).max(f32::MIN_POSITIVE), to_edges)
}

#[cfg(test)]
mod tests {
    use glam::Vec2;
    use rigcast_math::simd::load_block;

    use super::*;

    /// A unit ball, without its rings above `open` and its first few triangles.
    fn ball(open: u32, missing: usize) -> SkinCollider {
        let at = |n: u32| {
            let (up, round) =
                (Vec2::from_angle((n / 41) as f32 * PI / 20.0), Vec2::from_angle((n % 41) as f32 * PI / 20.0));
            Vec3::new(up.y * round.x, up.x, up.y * round.y)
        };
        let positions: Vec<Vec3> = (0..21 * 41).map(at).collect();
        let corners = (open * 41..20 * 41).filter(|n| n % 41 < 40);
        let triangles = corners.flat_map(|n| [[n, n + 1, n + 42], [n, n + 42, n + 41]]);
        let mut triangles: Vec<[u32; 3]> = triangles.skip(missing).collect();
        sort_into_clusters(&mut triangles, &positions);
        let blocks = (0..positions.len().div_ceil(LANES)).map(|block| load_block(&positions, block));
        SkinCollider::new(&triangles, &blocks.collect::<Vec<_>>())
    }

    #[test]
    fn a_ball_holds_what_is_within_its_radius_even_with_a_hole() {
        for collider in [ball(0, 0), ball(3, 0), ball(3, 5)] {
            for radius in [0.0, 0.5, 0.97, 1.03, 1.5, 9.0] {
                let point = Vec3::new(0.6, -0.48, 0.64) * radius;
                assert_eq!(collider.contains(point), radius < 1.0, "at {radius}");
                assert!((collider.distance(point, f32::MAX) - (radius - 1.0).abs()).abs() < 0.01, "at {radius}");
            }
        }
    }

    #[test]
    fn the_depth_and_the_gap_of_some_points_are_those_of_the_deepest_and_the_nearest() {
        let line = |height: f32| (0..60).map(move |step| Vec3::new(0.05 * step as f32 - 1.5, height, 0.0));
        assert!((ball(0, 0).depth(line(0.6)) - 0.4).abs() < 0.01);
        assert!((ball(0, 0).gap(&line(1.2).collect::<Vec<_>>(), 5.0) - 0.2).abs() < 0.01);
        assert_eq!(ball(0, 0).gap(&line(1.2).collect::<Vec<_>>(), 0.1), 0.1);
    }

    #[test]
    fn no_triangles_hold_nothing() {
        let collider = SkinCollider::new(&[], &[]);
        assert!(!collider.contains(Vec3::ZERO));
        assert_eq!(collider.distance(Vec3::ZERO, f32::MAX), f32::MAX);
    }
}
