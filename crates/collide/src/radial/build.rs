//! Measures a radial map on triangles, by casting each node's ray at them.

use std::array::from_fn;

use glam::{Vec2, Vec3};
use rigcast_math::simd::{LANES, Packed, vectorised};

use super::{CAP_ROWS, COLUMNS, End, Grid, MAX_AXIS_ROWS, RadialAxis, RadialMap};
use crate::Points;

/// How far the map reaches beyond a jointed end and beyond a cut, as a fraction of the radius there.
const JOINTED_CAP: f32 = 0.85;
const CUT_CAP: f32 = 0.2;
/// Rows along the axis are about this fraction of the skin's width apart.
const ROW_SPACING: f32 = 0.15;

/// How far along a ray it meets a triangle, from either side.
fn hit((origin, direction): (Vec3, Vec3), [a, b, c]: [Vec3; 3]) -> Option<f32> {
    // Rays that run along an edge must not slip between its two triangles.
    const SLACK: f32 = 1e-4;
    let (first, second, from_corner) = (b - a, c - a, origin - a);
    let (across, turned) = (direction.cross(second), from_corner.cross(first));
    let scale = 1.0 / first.dot(across);
    let (u, v, distance) = (from_corner.dot(across) * scale, direction.dot(turned) * scale, second.dot(turned) * scale);
    (u >= -SLACK && v >= -SLACK && u + v <= 1.0 + SLACK && distance > 0.0 && distance.is_finite()).then_some(distance)
}

/// The nodes whose rays can meet a triangle, given the grid coordinates of its corners.
fn nodes_under(grid: Grid, [a, b, c]: [Vec2; 3]) -> impl Iterator<Item = usize> {
    let (around, last) = (COLUMNS as f32, (grid.rows() - 1) as f32);
    let unwrapped = |corner: Vec2| match corner.x - a.x {
        ahead if ahead > 0.5 * around => corner - Vec2::X * around,
        ahead if ahead < -0.5 * around => corner + Vec2::X * around,
        _ => corner,
    };
    let (mut low, mut high) = (a.min(unwrapped(b)).min(unwrapped(c)), a.max(unwrapped(b)).max(unwrapped(c)));
    let width = high.x - low.x;
    if width > 0.4 * around {
        (low.x, high.x) = (0.0, around - 1.0);
    }
    // A straight edge passes nearer a pole than its ends are, and the more so the wider it is.
    let bulge = 0.05 * width * width;
    low.y -= if low.y < CAP_ROWS as f32 { bulge } else { 0.0 };
    high.y += if high.y > last - CAP_ROWS as f32 { bulge } else { 0.0 };
    let whole = |low: f32, high: f32| (low + 0.99) as usize..(high + 1.01) as usize;
    let columns = whole(low.x + around, high.x + around);
    whole(low.y.max(0.0), high.y.min(last))
        .flat_map(move |row| columns.clone().map(move |column| row * COLUMNS + column % COLUMNS))
}

/// Gives each node whose ray met nothing the mean of its neighbours, from the edges of the hole inwards.
fn fill_holes(radii: &mut [f32]) {
    let mut holes: Vec<usize> = (0..radii.len()).filter(|&node| radii[node] == 0.0).collect();
    loop {
        let filled = |&node: &usize| {
            let beside = |step: usize| node - node % COLUMNS + (node + step) % COLUMNS;
            let neighbours = [beside(1), beside(COLUMNS - 1), node + COLUMNS, node.wrapping_sub(COLUMNS)];
            let known = neighbours.into_iter().filter_map(|node| radii.get(node)).filter(|radius| **radius > 0.0);
            let (sum, count) = known.fold((0.0, 0.0_f32), |(sum, count), radius| (sum + radius, count + 1.0));
            (node, sum / count.max(1.0))
        };
        let (filled, before): (Vec<(usize, f32)>, _) = (holes.iter().map(filled).collect(), holes.len());
        filled.into_iter().for_each(|(node, radius)| radii[node] = radius);
        holes.retain(|&node| radii[node] == 0.0);
        if holes.len() == before {
            return;
        }
    }
}

impl RadialMap {
    /// `None` if the triangles do not lie around the axis.
    pub fn measure(axis: RadialAxis, vertices: &[Vec3], triangles: &[[u32; 3]]) -> Option<Self> {
        let to_local = axis.frame().inverse();
        let vertices: Vec<Vec3> = vertices.iter().map(|&vertex| to_local.transform_point3(vertex)).collect();
        let (low, high) = vertices.iter().fold((Vec3::MAX, Vec3::MIN), |(low, high), &at| (low.min(at), high.max(at)));
        let spacing = ROW_SPACING * (high.x - low.x).min(high.z - low.z);
        let grid =
            Grid { length: axis.length, axis_rows: ((axis.length / spacing).ceil() as usize).min(MAX_AXIS_ROWS) };
        let mut coordinates = Vec::with_capacity(vertices.len() + LANES);
        vectorised!(LANES, {
            for block in vertices.chunks(LANES) {
                let (columns, rows) = grid.coordinates(Points::from_lanes(&from_fn(|lane| block[lane % block.len()])));
                coordinates.extend(columns.0.into_iter().zip(rows.0).map(Vec2::from));
            }
        });
        let (rays, mut radii) = (grid.rays(), vec![0.0_f32; grid.rows() * COLUMNS]);
        for triangle in triangles {
            for node in nodes_under(grid, triangle.map(|corner| coordinates[corner as usize])) {
                let corners = triangle.map(|corner| vertices[corner as usize]);
                radii[node] = radii[node].max(hit(rays[node], corners).unwrap_or(0.0));
            }
        }
        (radii.iter().filter(|radius| **radius > 0.0).count() >= COLUMNS).then_some(())?;
        fill_holes(&mut radii);

        let mean = |row: usize| radii[row * COLUMNS..][..COLUMNS].iter().sum::<f32>() / COLUMNS as f32;
        let (mut low, mut high) = (low.min(Vec3::ZERO), high.max(Vec3::Y * axis.length));
        let cap = |end: usize| match axis.ends[end] {
            End::Closed => None,
            End::Jointed => Some(JOINTED_CAP * mean(CAP_ROWS + end * grid.axis_rows)),
            End::Cut => Some(CUT_CAP * mean(CAP_ROWS + end * grid.axis_rows)),
        };
        (low.y, high.y) = (cap(0).map_or(low.y, |cap| -cap), cap(1).map_or(high.y, |cap| axis.length + cap));
        for (radius, (origin, direction)) in radii.iter_mut().zip(rays) {
            let walls = Vec3::select(direction.cmpgt(Vec3::ZERO), high - origin, origin - low);
            *radius = radius.min(((walls + 1e-6) / direction.abs()).min_element());
        }
        // Every ray of a pole is the same one.
        for pole in [0, grid.rows() - 1] {
            let row = &mut radii[pole * COLUMNS..][..COLUMNS];
            row.fill(row.iter().copied().fold(0.0, f32::max));
        }
        Self::from_radii(axis, &radii)
    }
}
