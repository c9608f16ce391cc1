//! Triangles in a tree of bounding spheres, which tells what is inside them and how far away they are.

use std::f32::consts::PI;

use glam::{Vec2, Vec3};

const LEAF: usize = 8;
/// A cluster this many radii away counts as one flat patch.
const FAR: f32 = 2.2;

/// The tree is implicit: each node splits its range in half, so the order alone gives its shape.
pub(super) fn sort_into_clusters(triangles: &mut [[u32; 3]], positions: &[Vec3]) {
    if triangles.len() <= LEAF {
        return;
    }
    let place = |triangle: &[u32; 3]| triangle.iter().map(|&vertex| positions[vertex as usize]).sum::<Vec3>();
    let (low, high) =
        triangles.iter().map(place).fold((Vec3::MAX, Vec3::MIN), |(low, high), at| (low.min(at), high.max(at)));
    let (axis, half) = ((high - low).max_position(), triangles.len() / 2);
    triangles.select_nth_unstable_by(half, |a, b| place(a)[axis].total_cmp(&place(b)[axis]));
    let (first, second) = triangles.split_at_mut(half);
    sort_into_clusters(first, positions);
    sort_into_clusters(second, positions);
}

#[derive(Clone, Copy, Default)]
struct Cluster {
    center: Vec3,
    radius: f32,
    area: f32,
    /// The sum of each triangle's normal times its area.
    facing: Vec3,
}

pub(crate) struct SkinCollider {
    triangles: Vec<[Vec3; 3]>,
    /// The root is at 1, and the halves of `n` at `2n` and `2n + 1`.
    clusters: Vec<Cluster>,
}

fn halves(node: usize, triangles: &[[Vec3; 3]]) -> [(usize, &[[Vec3; 3]]); 2] {
    let (first, second) = triangles.split_at(triangles.len() / 2);
    [(2 * node, first), (2 * node + 1, second)]
}

impl SkinCollider {
    pub fn new(triangles: &[[u32; 3]], positions: &[Vec3]) -> Self {
        let triangles: Vec<[Vec3; 3]> =
            triangles.iter().map(|corners| corners.map(|n| positions[n as usize])).collect();
        let mut clusters = vec![Cluster::default(); 2 * triangles.len().div_ceil(LEAF).next_power_of_two()];
        gather(&mut clusters, 1, &triangles);
        Self { triangles, clusters }
    }

    /// By winding number, which tolerates holes and overlapping parts. Its sign is ignored, since
    /// a mirrored mesh winds the other way.
    pub fn contains(&self, point: Vec3) -> bool {
        self.solid_angle(1, &self.triangles, point).abs() > 2.0 * PI
    }

    /// The depth of each point that is inside. Neighbours should come one after another.
    fn depths(&self, points: impl IntoIterator<Item = Vec3>) -> impl Iterator<Item = f32> {
        // No surface is within this ball, so all of it is on one side. That spares most of the winding numbers.
        let (mut center, mut radius, mut is_inside) = (Vec3::ZERO, 0.0, false);
        points.into_iter().filter_map(move |point| {
            if point.distance(center) >= radius {
                (center, radius, is_inside) = (point, self.distance(point, f32::MAX), self.contains(point));
            }
            is_inside.then(|| self.distance(point, f32::MAX))
        })
    }

    /// How deep the deepest of some points is inside.
    pub fn depth(&self, points: impl IntoIterator<Item = Vec3>) -> f32 {
        self.depths(points).fold(0.0, f32::max)
    }

    /// How near some points come, or `limit` if no nearer than that. It is zero if any is inside.
    pub fn gap(&self, points: &[Vec3], limit: f32) -> f32 {
        const INSIDE_STRIDE: usize = 16;
        if self.depths(points.iter().copied().step_by(INSIDE_STRIDE)).next().is_some() {
            return 0.0;
        }
        points.iter().fold(limit, |limit, &point| self.distance(point, limit))
    }

    /// To the nearest triangle, or `limit` if none is nearer.
    pub fn distance(&self, point: Vec3, limit: f32) -> f32 {
        self.nearest(1, &self.triangles, point, limit)
    }

    fn solid_angle(&self, node: usize, triangles: &[[Vec3; 3]], point: Vec3) -> f32 {
        let cluster = &self.clusters[node];
        let (away, distance) = (cluster.center - point, cluster.center.distance(point));
        if distance > FAR * cluster.radius {
            return cluster.facing.dot(away) / (distance * distance * distance);
        }
        if triangles.len() > LEAF {
            return halves(node, triangles).iter().map(|&(node, half)| self.solid_angle(node, half, point)).sum();
        }
        let subtended = |triangle: &[Vec3; 3]| {
            let [a, b, c] = triangle.map(|corner| (corner - point).normalize_or_zero());
            2.0 * Vec2::new(1.0 + a.dot(b) + b.dot(c) + c.dot(a), a.dot(b.cross(c))).to_angle()
        };
        triangles.iter().map(subtended).sum()
    }

    fn nearest(&self, node: usize, triangles: &[[Vec3; 3]], point: Vec3, limit: f32) -> f32 {
        let clearance = |node: usize| self.clusters[node].center.distance(point) - self.clusters[node].radius;
        if clearance(node) >= limit {
            return limit;
        }
        if triangles.len() <= LEAF {
            return triangles.iter().map(|triangle| to_triangle(point, *triangle)).fold(limit, f32::min);
        }
        let mut both = halves(node, triangles);
        if clearance(both[1].0) < clearance(both[0].0) {
            both.reverse();
        }
        both.iter().fold(limit, |limit, &(node, half)| self.nearest(node, half, point, limit))
    }
}

fn gather(clusters: &mut [Cluster], node: usize, triangles: &[[Vec3; 3]]) -> Cluster {
    let merge = |parts: &[Cluster]| {
        let area: f32 = parts.iter().map(|part| part.area).sum();
        let center = parts.iter().map(|part| part.center * part.area).sum::<Vec3>() / area.max(f32::MIN_POSITIVE);
        let radius = parts.iter().map(|part| part.center.distance(center) + part.radius).fold(0.0, f32::max);
        Cluster { center, radius, area, facing: parts.iter().map(|part| part.facing).sum() }
    };
    let single = |&[a, b, c]: &[Vec3; 3]| {
        let (center, facing) = ((a + b + c) / 3.0, (b - a).cross(c - a) / 2.0);
        let radius = center.distance(a).max(center.distance(b)).max(center.distance(c));
        Cluster { center, radius, area: facing.length().max(1e-12), facing }
    };
    clusters[node] = if triangles.len() > LEAF {
        merge(&halves(node, triangles).map(|(node, half)| gather(clusters, node, half)))
    } else {
        merge(&triangles.iter().map(single).collect::<Vec<_>>())
    };
    clusters[node]
}

fn to_triangle(point: Vec3, [a, b, c]: [Vec3; 3]) -> f32 {
    let (normal, edges) = ((b - a).cross(c - a), [(a, b), (b, c), (c, a)]);
    if edges.iter().all(|&(from, to)| (to - from).cross(point - from).dot(normal) > 0.0) {
        return (point - a).dot(normal.normalize_or_zero()).abs();
    }
    let to_edge = |&(from, to): &(Vec3, Vec3)| {
        let share = (point - from).dot(to - from) / from.distance_squared(to).max(f32::MIN_POSITIVE);
        point.distance(from.lerp(to, share.clamp(0.0, 1.0)))
    };
    edges.iter().map(to_edge).fold(f32::MAX, f32::min)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A unit ball, without its rings above `open`.
    fn ball(open: u32) -> SkinCollider {
        let at = |n: u32| {
            let (up, round) =
                (Vec2::from_angle((n / 41) as f32 * PI / 20.0), Vec2::from_angle((n % 41) as f32 * PI / 20.0));
            Vec3::new(up.y * round.x, up.x, up.y * round.y)
        };
        let positions: Vec<Vec3> = (0..21 * 41).map(at).collect();
        let corners = (open * 41..20 * 41).filter(|n| n % 41 < 40);
        let mut triangles: Vec<[u32; 3]> = corners.flat_map(|n| [[n, n + 1, n + 42], [n, n + 42, n + 41]]).collect();
        sort_into_clusters(&mut triangles, &positions);
        SkinCollider::new(&triangles, &positions)
    }

    #[test]
    fn a_ball_holds_what_is_within_its_radius_even_with_a_hole() {
        for collider in [ball(0), ball(3)] {
            for radius in [0.0, 0.5, 0.97, 1.03, 1.5, 9.0] {
                let point = Vec3::new(0.6, -0.48, 0.64) * radius;
                assert_eq!(collider.contains(point), radius < 1.0, "at {radius}");
                assert!((collider.distance(point, f32::MAX) - (radius - 1.0).abs()).abs() < 0.01, "at {radius}");
            }
        }
    }
}
