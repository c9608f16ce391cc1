//! A body shape in a pose: how far its skin is, and the way out of it.

use glam::Vec3;

use super::{Region, Shape};
use crate::lanes::{Real, Turn, Vector, vectorised};
use crate::pose::Joints;

#[derive(Clone, Copy)]
pub struct Solid<const N: usize> {
    pub center: Vector<N>,
    axes: [Vector<N>; 3],
    pub radii: Vec3,
    pub region: Region,
}

/// The longest way out of the solids that were tried. Its depth is zero while all were missed.
#[derive(Clone, Copy)]
pub struct Way<const N: usize> {
    pub out: Vector<N>,
    pub depth: Real<N>,
}

impl<const N: usize> Way<N> {
    pub const NONE: Self = Self { out: Vector::ZERO, depth: Real::ZERO };
}

/// How far along a ray it last leaves the unit ball; zero or less if it never does.
#[inline(always)]
fn exit_unit_ball<const N: usize>(origin: Vector<N>, direction: Vector<N>) -> Real<N> {
    let (square, along) = (direction.dot(direction), origin.dot(direction));
    let discriminant = along * along - square * (origin.dot(origin) - 1.0);
    discriminant.if_positive((discriminant.sqrt() - along) / square.max(1e-30), Real::ZERO)
}

impl<const N: usize> Solid<N> {
    #[inline(always)]
    pub fn new(shape: &Shape, joints: Joints<N>) -> Self {
        let (turn, at) = (joints.turn[shape.joint], joints.at[shape.joint]);
        let (center, axes) = (at + turn.rotate(shape.center), (turn * shape.axes).axes());
        Self { center, axes, radii: shape.radii, region: shape.region }
    }

    pub fn pose_all(shapes: &[Shape], joints: Joints<N>, posed: &mut Vec<Self>) {
        posed.clear();
        posed.reserve(shapes.len());
        vectorised!(N, {
            for shape in shapes {
                posed.push(Self::new(shape, joints));
            }
        });
    }

    #[inline(always)]
    fn along_axes(&self, vector: Vector<N>) -> Vector<N> {
        Vector { x: self.axes[0].dot(vector), y: self.axes[1].dot(vector), z: self.axes[2].dot(vector) }
    }

    #[inline(always)]
    pub fn lowest(&self) -> Real<N> {
        self.center.y - Vector { x: self.axes[0].y, y: self.axes[1].y, z: self.axes[2].y }.scaled(self.radii).length()
    }

    /// How far along a ray of unit direction it last leaves the solid; zero or less if it never does.
    #[inline(always)]
    pub fn exit(&self, origin: Vector<N>, direction: Vector<N>) -> Real<N> {
        let shrink = self.radii.recip();
        exit_unit_ball(self.along_axes(origin - self.center).scaled(shrink), self.along_axes(direction).scaled(shrink))
    }

    /// Whether a ball is inside the sphere around the solid, in any lane.
    #[inline(always)]
    fn is_near(&self, ball: Vector<N>, radius: f32) -> bool {
        let (from_center, reach) = (ball - self.center, self.radii.max_element() + radius);
        (-from_center.dot(from_center) + reach * reach).any_positive()
    }

    /// Takes the way out for a point, if it is the longest yet. The point is given where the solid is the unit ball.
    #[inline(always)]
    fn try_point(&self, inside: Vector<N>, shrink: Vec3, way: &mut Way<N>) {
        let room = -inside.dot(inside) + 1.0;
        if !room.any_positive() {
            return;
        }
        // Slices of torso and thigh are left sideways, since the next slice lies above and below.
        let normal =
            inside.scaled(if self.region == Region::Head { shrink } else { shrink.with_y(0.0) }).unit_or(Vec3::Z);
        let depth = exit_unit_ball(inside, normal.scaled(shrink));
        let (longer, [x, y, z]) = (room.min(depth - way.depth), &self.axes);
        let out = *x * normal.x + *y * normal.y + *z * normal.z;
        *way = Way { out: Vector::pick(longer, out, way.out), depth: longer.if_positive(depth, way.depth) };
    }

    pub fn escape(solids: &[Self], ball: Vector<N>, radius: f32) -> Way<N> {
        let mut way = Way::NONE;
        vectorised!(N, {
            for solid in solids {
                if solid.is_near(ball, radius) {
                    let shrink = (solid.radii + radius).recip();
                    solid.try_point(solid.along_axes(ball - solid.center).scaled(shrink), shrink, &mut way);
                }
            }
        });
        way
    }

    /// For points that are turned about `middle`, and are no farther from it than `size`.
    pub fn escape_all(
        solids: &[Self],
        points: &[Vector<N>],
        (turn, middle): (Turn<N>, Vector<N>),
        size: f32,
    ) -> Way<N> {
        let mut way = Way::NONE;
        vectorised!(N, {
            for solid in solids {
                if !solid.is_near(middle, size) {
                    continue;
                }
                // The squared radii of an ellipsoid that holds every point within `size` of the solid.
                let (origin, thinnest) = (solid.along_axes(middle - solid.center), solid.radii.min_element().max(1e-9));
                let grown = (solid.radii * solid.radii / thinnest + size) * (thinnest + size);
                if !(-origin.scaled(grown.recip()).dot(origin) + 1.0).any_positive() {
                    continue;
                }
                let (shrink, [x, y, z], undo) = (solid.radii.recip(), &solid.axes, turn.inverse());
                let axes = [undo.rotate(*x) * shrink.x, undo.rotate(*y) * shrink.y, undo.rotate(*z) * shrink.z];
                let (seen, origin) = (Self { axes, ..*solid }, origin.scaled(shrink));
                for &point in points {
                    solid.try_point(origin + seen.along_axes(point), shrink, &mut way);
                }
            }
        });
        way
    }
}
