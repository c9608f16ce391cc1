//! What the tests share: bodies, ways to pose and measure them, and the checks.

mod actor;
mod bodies;
mod job;
mod poser;
mod soles;

pub use actor::Actor;
pub use bodies::*;
pub use glam::{Quat, Vec3, vec3};
pub use job::{Job, errors, stack};
pub use rigcast_puppet::{Motion, ease};
pub use soles::Footwork;

/// Positions are in metres, and this is a tenth of a millimetre.
pub const EXACT: f32 = 1e-4;

#[track_caller]
pub fn near(found: Vec3, wanted: Vec3, within: f32) {
    assert!(found.distance(wanted) <= within, "{found:.5} is not within {within} of {wanted:.5}");
}

#[track_caller]
pub fn about(found: f32, wanted: f32, within: f32) {
    assert!((found - wanted).abs() <= within, "{found} is not within {within} of {wanted}");
}

#[track_caller]
pub fn turned(found: Quat, wanted: Quat, within_degrees: f32) {
    let off = degrees(found.inverse() * wanted);
    assert!(off <= within_degrees, "{found:.4} is {off}° from {wanted:.4}");
}

#[track_caller]
pub fn points(found: Vec3, wanted: Vec3, within_degrees: f32) {
    let off = angle(found, wanted);
    assert!(off <= within_degrees, "{:.3} is {off}° from {:.3}", found.normalize(), wanted.normalize());
}

/// Every joint that the two share by name is in the same place and turned the same way, on every frame.
#[track_caller]
pub fn same_motion(found: &Actor, wanted: &Actor, within: f32) {
    let (gap, joint, frame) = found.farthest_from(wanted);
    assert!(gap <= within, "{joint} is {gap} m out on frame {frame}");
}

/// Exact for small angles, unlike an arc cosine.
pub fn degrees(turn: Quat) -> f32 {
    2.0 * turn.xyz().length().atan2(turn.w.abs()).to_degrees()
}

/// In degrees.
pub fn angle(a: Vec3, b: Vec3) -> f32 {
    a.cross(b).length().atan2(a.dot(b)).to_degrees()
}

pub fn about_x(degrees: f32) -> Quat {
    Quat::from_rotation_x(degrees.to_radians())
}

pub fn about_y(degrees: f32) -> Quat {
    Quat::from_rotation_y(degrees.to_radians())
}

pub fn about_z(degrees: f32) -> Quat {
    Quat::from_rotation_z(degrees.to_radians())
}

/// Panics on NaN, which `f32::max` would pass over.
pub fn most(values: impl IntoIterator<Item = f32>) -> f32 {
    let values = values.into_iter().inspect(|value| assert!(!value.is_nan()));
    values.reduce(f32::max).expect("something was measured")
}

pub fn least(values: impl IntoIterator<Item = f32>) -> f32 {
    -most(values.into_iter().map(|value| -value))
}

/// Each axis from -1 to 1.
pub fn random_vector(random: &mut fastrand::Rng) -> Vec3 {
    vec3(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0
}

pub fn random_turn(random: &mut fastrand::Rng) -> Quat {
    Quat::from_axis_angle(random_vector(random).normalize(), random.f32() * std::f32::consts::TAU)
}
