//! The body's ellipsoids in a pose, for ray and penetration tests.

use glam::Vec3;
use rigcast_math::simd::{SimdFloat, SimdQuat, SimdVec3, vectorised};
use rigcast_rig::{PoseView, Region, Shape};

#[derive(Clone, Copy)]
pub struct Collider<const N: usize> {
    pub center: SimdVec3<N>,
    axes: [SimdVec3<N>; 3],
    pub radii: Vec3,
    pub region: Region,
}

/// The deepest penetration among the colliders that were tested, and the direction out. Its depth is zero if all were
/// missed.
#[derive(Clone, Copy)]
pub struct Penetration<const N: usize> {
    pub direction: SimdVec3<N>,
    pub depth: SimdFloat<N>,
}

impl<const N: usize> Penetration<N> {
    pub const NONE: Self = Self { direction: SimdVec3::ZERO, depth: SimdFloat::ZERO };
}

/// How far along a ray it last leaves the unit ball; zero or less if it never does.
#[inline(always)]
fn exit_unit_ball<const N: usize>(origin: SimdVec3<N>, direction: SimdVec3<N>) -> SimdFloat<N> {
    let (square, along) = (direction.dot(direction), origin.dot(direction));
    let discriminant = along * along - square * (origin.dot(origin) - 1.0);
    discriminant.if_positive((discriminant.sqrt() - along) / square.max(1e-30), SimdFloat::ZERO)
}

impl<const N: usize> Collider<N> {
    #[inline(always)]
    pub fn new(shape: &Shape, joints: PoseView<N>) -> Self {
        let (rotation, position) = (joints.rotation[shape.joint], joints.position[shape.joint]);
        let (center, axes) = (position + rotation.rotate(shape.center), (rotation * shape.axes).axes());
        Self { center, axes, radii: shape.radii, region: shape.region }
    }

    pub fn pose_all(shapes: &[Shape], joints: PoseView<N>, posed: &mut Vec<Self>) {
        posed.clear();
        posed.reserve(shapes.len());
        vectorised!(N, {
            for shape in shapes {
                posed.push(Self::new(shape, joints));
            }
        });
    }

    #[inline(always)]
    fn along_axes(&self, vector: SimdVec3<N>) -> SimdVec3<N> {
        SimdVec3 { x: self.axes[0].dot(vector), y: self.axes[1].dot(vector), z: self.axes[2].dot(vector) }
    }

    #[inline(always)]
    pub fn lowest(&self) -> SimdFloat<N> {
        self.center.y
            - SimdVec3 { x: self.axes[0].y, y: self.axes[1].y, z: self.axes[2].y }.mul_components(self.radii).length()
    }

    /// How far along a ray of unit direction it last leaves the collider; zero or less if it never does.
    #[inline(always)]
    pub fn ray_exit(&self, origin: SimdVec3<N>, direction: SimdVec3<N>) -> SimdFloat<N> {
        let shrink = self.radii.recip();
        exit_unit_ball(
            self.along_axes(origin - self.center).mul_components(shrink),
            self.along_axes(direction).mul_components(shrink),
        )
    }

    /// Whether a sphere meets the collider's bounding sphere, in any lane.
    #[inline(always)]
    fn is_near(&self, ball: SimdVec3<N>, radius: f32) -> bool {
        let (from_center, reach) = (ball - self.center, self.radii.max_element() + radius);
        (-from_center.dot(from_center) + reach * reach).any_positive()
    }

    /// Keeps the point's penetration if it is the deepest yet. The point is given in the space where the collider is
    /// the unit sphere.
    #[inline(always)]
    fn test_point(&self, inside: SimdVec3<N>, shrink: Vec3, penetration: &mut Penetration<N>) {
        let room = -inside.dot(inside) + 1.0;
        if !room.any_positive() {
            return;
        }
        // Slices of torso and thigh are left sideways, since the next slice lies above and below.
        let normal = inside
            .mul_components(if self.region == Region::Head { shrink } else { shrink.with_y(0.0) })
            .normalize_or(Vec3::Z);
        let depth = exit_unit_ball(inside, normal.mul_components(shrink));
        let (longer, [x, y, z]) = (room.min(depth - penetration.depth), &self.axes);
        let direction = *x * normal.x + *y * normal.y + *z * normal.z;
        *penetration = Penetration {
            direction: SimdVec3::select_positive(longer, direction, penetration.direction),
            depth: longer.if_positive(depth, penetration.depth),
        };
    }

    pub fn sphere_penetration(colliders: &[Self], ball: SimdVec3<N>, radius: f32) -> Penetration<N> {
        let mut penetration = Penetration::NONE;
        vectorised!(N, {
            for collider in colliders {
                if collider.is_near(ball, radius) {
                    let shrink = (collider.radii + radius).recip();
                    collider.test_point(
                        collider.along_axes(ball - collider.center).mul_components(shrink),
                        shrink,
                        &mut penetration,
                    );
                }
            }
        });
        penetration
    }

    /// For points that are turned about `middle`, and are no farther from it than `size`.
    pub fn points_penetration(
        colliders: &[Self],
        points: &[SimdVec3<N>],
        (rotation, middle): (SimdQuat<N>, SimdVec3<N>),
        size: f32,
    ) -> Penetration<N> {
        let mut penetration = Penetration::NONE;
        vectorised!(N, {
            for collider in colliders {
                if !collider.is_near(middle, size) {
                    continue;
                }
                // The squared radii of an ellipsoid that holds every point within `size` of the collider.
                let (origin, thinnest) =
                    (collider.along_axes(middle - collider.center), collider.radii.min_element().max(1e-9));
                let grown = (collider.radii * collider.radii / thinnest + size) * (thinnest + size);
                if !(-origin.mul_components(grown.recip()).dot(origin) + 1.0).any_positive() {
                    continue;
                }
                let (shrink, [x, y, z], undo) = (collider.radii.recip(), &collider.axes, rotation.inverse());
                let axes = [undo.rotate(*x) * shrink.x, undo.rotate(*y) * shrink.y, undo.rotate(*z) * shrink.z];
                let (seen, origin) = (Self { axes, ..*collider }, origin.mul_components(shrink));
                for &point in points {
                    collider.test_point(origin + seen.along_axes(point), shrink, &mut penetration);
                }
            }
        });
        penetration
    }
}
