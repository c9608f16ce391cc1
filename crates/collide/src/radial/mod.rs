//! A segment's skin as its distance from an axis, in every direction.
//!
//! Unlike a signed distance grid, this needs no closed mesh: the outermost layer counts, be it skin, coat or helmet.
//! And the way out of it always leads away from the bone, so a limb that is deep inside comes out on its own side.

mod build;

use glam::{Affine3A, Mat4, Quat, Vec3, Vec4};
use rigcast_math::simd::LANES;
use serde::Serialize;

use crate::{Ellipsoid, Floats, Points};

/// Directions around the axis.
const COLUMNS: usize = 32;
/// Steps from the side of either end to its pole.
const CAP_ROWS: usize = 8;
/// The most steps along the axis.
const MAX_AXIS_ROWS: usize = 16;
/// Where the skin is steeper than this to the ray, the map shows the shadow of something that juts out.
const MIN_COSINE: f32 = 0.4;

/// How far a slab holds beyond a cut, as a fraction of its greatest radius. This covers a slight bend of the spine.
const CUT_OVERLAP: f32 = 0.06;

/// Adding this to a small number rounds it, and leaves the result in the sum's last bits.
const ROUNDING: f32 = 12_582_912.0;

/// The whole part of a number that is not negative.
#[inline(always)]
fn whole(values: Floats) -> Floats {
    values - 0.499_99 + ROUNDING - ROUNDING
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum End {
    /// The skin ends here.
    Closed,
    /// A joint that bends far, as a knee does. The map has a round cap there, which fills the wedge that opens.
    Jointed,
    /// The next slab of the same trunk takes over. The way out is never through this end.
    Cut,
}

/// It runs from `start` along the Y axis of `axes`.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct RadialAxis {
    pub start: Vec3,
    pub axes: Quat,
    pub length: f32,
    pub ends: [End; 2],
}

impl RadialAxis {
    pub(crate) fn frame(&self) -> Affine3A {
        Affine3A::from_rotation_translation(self.axes, self.start)
    }
}

/// The rows of directions: a half sphere at each end of the axis, and rings along it. They are spaced evenly on a diamond
/// and not on a circle, so that finding a point's place takes a division and no trigonometry.
#[derive(Clone, Copy, Debug, Serialize)]
struct Grid {
    length: f32,
    axis_rows: usize,
}

impl Grid {
    fn rows(self) -> usize {
        2 * CAP_ROWS + self.axis_rows + 1
    }

    /// The origin and unit direction of each node's ray, row by row.
    fn rays(self) -> Vec<(Vec3, Vec3)> {
        let outward = |column: usize| {
            let around = 4.0 * column as f32 / COLUMNS as f32 - 2.0;
            let ahead = 1.0 - around.abs();
            Vec3::new((1.0 - ahead.abs()).copysign(around), 0.0, ahead).normalize()
        };
        let around: Vec<Vec3> = (0..COLUMNS).map(outward).collect();
        let row = |row: usize| {
            let along = row.saturating_sub(CAP_ROWS).min(self.axis_rows);
            let rise = (row - along) as f32 / CAP_ROWS as f32 - 1.0;
            let tilted = Vec3::new(1.0 - rise.abs(), rise, 0.0).normalize();
            let origin = Vec3::Y * (self.length * along as f32 / self.axis_rows.max(1) as f32);
            around.iter().map(move |&outward| (origin, outward * tilted.x + Vec3::Y * tilted.y))
        };
        (0..self.rows()).flat_map(row).collect()
    }

    /// From the nearest place on the axis to each point.
    #[inline(always)]
    fn offsets(self, points: Points) -> Points {
        Points { y: points.y - points.y.clamp(0.0, self.length), ..points }
    }

    /// The column and row of each point, with their fractions.
    #[inline(always)]
    fn coordinates(self, points: Points) -> (Floats, Floats) {
        let offsets = self.offsets(points);
        let around = -offsets.z / (offsets.x.abs() + offsets.z.abs() + 1e-20) + 1.0;
        let rise = offsets.y / (offsets.y.abs() + offsets.horizontal().length() + 1e-20);
        let along = (points.y - offsets.y) * (self.axis_rows as f32 / self.length.max(1e-12));
        (
            (offsets.x.if_positive(around, -around) + 2.0) * (COLUMNS as f32 / 4.0),
            (rise + 1.0) * CAP_ROWS as f32 + along,
        )
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct RadialMap {
    axis: RadialAxis,
    grid: Grid,
    /// Row by row: the skin's normal, and its distance from the axis.
    nodes: Vec<Vec4>,
    max_radius: f32,
    outline: Ellipsoid,
}

impl RadialMap {
    /// `None` unless `radii` are whole rows of distances, as [`Self::radii`] gives them.
    pub fn from_radii(axis: RadialAxis, radii: &[f32]) -> Option<Self> {
        let grid = Grid { length: axis.length, axis_rows: (radii.len() / COLUMNS).checked_sub(2 * CAP_ROWS + 1)? };
        let is_length = |length: &f32| (0.0..1e6).contains(length);
        let fits = radii.len() == grid.rows() * COLUMNS && grid.axis_rows <= MAX_AXIS_ROWS;
        let is_placed = is_length(&axis.length) && is_length(&axis.start.length()) && axis.axes.is_normalized();
        (fits && is_placed && radii.iter().all(is_length)).then_some(())?;
        let rays = grid.rays();
        let surface = |row: usize, column: usize| {
            let node = row * COLUMNS + column % COLUMNS;
            rays[node].0 + rays[node].1 * radii[node]
        };
        let node = |node: usize| {
            let (row, column, direction) = (node / COLUMNS, node % COLUMNS, rays[node].1);
            let across = surface(row, column + 1) - surface(row, column + COLUMNS - 1);
            let is_pole = row == 0 || row + 1 == grid.rows();
            let normal =
                if is_pole { direction } else { across.cross(surface(row + 1, column) - surface(row - 1, column)) };
            normal.normalize_or(direction).extend(radii[node])
        };
        let max_radius = radii.iter().copied().fold(0.0, f32::max);
        let points = (0..radii.len()).map(|node| surface(node / COLUMNS, node));
        let (low, high) = points.fold((Vec3::MAX, Vec3::MIN), |(low, high), point| (low.min(point), high.max(point)));
        let outline = Ellipsoid {
            center: axis.frame().transform_point3(low.midpoint(high)),
            axes: axis.axes,
            radii: (high - low) * 0.5,
        };
        Some(Self { axis, grid, nodes: (0..radii.len()).map(node).collect(), max_radius, outline })
    }

    pub fn axis(&self) -> RadialAxis {
        self.axis
    }

    pub fn radii(&self) -> Vec<f32> {
        self.nodes.iter().map(|node| node.w).collect()
    }

    pub(crate) fn surface_points(&self) -> Vec<Vec3> {
        let (frame, rays) = (self.axis.frame(), self.grid.rays().into_iter());
        rays.zip(&self.nodes)
            .map(|((origin, direction), node)| frame.transform_point3(origin + direction * node.w))
            .collect()
    }

    pub(crate) fn outline(&self) -> Ellipsoid {
        self.outline
    }

    /// The distance to the skin's tangent plane where the ray through the point leaves it.
    #[inline(always)]
    pub(crate) fn distances(&self, points: Points, within: f32) -> Option<(Floats, Points)> {
        let limit =
            |end: usize, cut: f32, otherwise: f32| if self.axis.ends[end] == End::Cut { cut } else { otherwise };
        let level = points.y.clamp(limit(0, 0.0, f32::MIN), limit(1, self.axis.length, f32::MAX));
        let (beyond, points) =
            (((points.y - level).abs() - CUT_OVERLAP * self.max_radius).max(0.0), Points { y: level, ..points });
        let offsets = self.grid.offsets(points);
        let from_axis = offsets.length();
        if !(-from_axis - beyond + (self.max_radius + within)).any_positive() {
            return None;
        }
        let (columns, rows) = self.grid.coordinates(points);
        let last_row = (self.grid.rows() - 2) as f32;
        let (column, row) = (whole(columns.clamp(0.0, COLUMNS as f32 - 1.0)), whole(rows.clamp(0.0, last_row)));
        let (across, along, first) = (columns - column, rows - row, row * COLUMNS as f32 + column);
        let mut blended = [Vec4::ZERO; LANES];
        for (lane, blended) in blended.iter_mut().enumerate() {
            let first = (first.0[lane] + ROUNDING).to_bits() as usize & 0xffff;
            let next = first - first % COLUMNS + (first + 1) % COLUMNS;
            let between = |row: usize| {
                self.nodes[first + row] + (self.nodes[next + row] - self.nodes[first + row]) * across.0[lane]
            };
            let (lower, upper) = (between(0), between(COLUMNS));
            *blended = lower + (upper - lower) * along.0[lane];
        }
        let (mut normals, mut radii) = (Points::ZERO, Floats::ZERO);
        for (first, &[a, b, c, d]) in (0..).step_by(4).zip(blended.as_chunks().0) {
            let parts = Mat4::from_cols(a, b, c, d).transpose();
            parts.x_axis.write_to_slice(&mut normals.x.0[first..]);
            parts.y_axis.write_to_slice(&mut normals.y.0[first..]);
            parts.z_axis.write_to_slice(&mut normals.z.0[first..]);
            parts.w_axis.write_to_slice(&mut radii.0[first..]);
        }
        let normals = normals.normalize_or_zero();
        let cosines = (normals.dot(offsets) / from_axis.max(1e-12)).max(MIN_COSINE);
        Some(((from_axis - radii) * cosines + beyond, normals))
    }
}
