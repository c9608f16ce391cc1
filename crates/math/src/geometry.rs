//! Small geometric helpers on single vectors and rotations, safe on degenerate input.

use glam::{EulerRot, Mat3, Quat, Vec3, Vec4};

use crate::simd::SimdFloat;

/// Unlike `powi`, this gives the same bits on every system.
pub fn squared(value: f32) -> f32 {
    value * value
}

pub fn atan2(y: f32, x: f32) -> f32 {
    SimdFloat([y]).atan2(SimdFloat([x])).0[0]
}

/// The shortest rotation between two directions; none if either has no length.
pub fn rotation_arc(from: Vec3, to: Vec3) -> Quat {
    match (from.try_normalize(), to.try_normalize()) {
        (Some(from), Some(to)) if from.dot(to) < -0.999_999 => Quat::from_rotation_arc(from, to),
        // glam's own arc rounds angles under 0.03° away, which is a millimetre on a large rig.
        (Some(from), Some(to)) => Quat::from_vec4(from.cross(to).extend(1.0 + from.dot(to))).normalize(),
        _ => Quat::IDENTITY,
    }
}

/// The rotation that takes `from[0]` to `to[0]` exactly, and `from[1]` as near `to[1]` as it then can.
pub fn align_axes(from: [Vec3; 2], to: [Vec3; 2]) -> Quat {
    let basis = |[main, second]: [Vec3; 2]| {
        let main = main.try_normalize()?;
        let second = second.try_normalize()?.reject_from_normalized(main);
        let second = (second.length() > 1e-3).then(|| second.normalize())?;
        Some(Quat::from_mat3(&Mat3::from_cols(main, second, main.cross(second))))
    };
    match (basis(from), basis(to)) {
        (Some(from), Some(to)) => (to * from.inverse()).normalize(),
        _ => rotation_arc(from[0], to[0]),
    }
}

/// In radians; zero if either has no length.
pub fn angle_between(a: Vec3, b: Vec3) -> f32 {
    atan2(a.cross(b).length(), a.dot(b))
}

/// In radians, and exact for small angles.
pub fn rotation_angle(rotation: Quat) -> f32 {
    2.0 * atan2(rotation.xyz().length(), rotation.w.abs())
}

/// The axis scaled by the angle, by the short arc.
pub fn scaled_axis(rotation: Quat) -> Vec3 {
    rotation.xyz().normalize_or_zero() * rotation_angle(rotation).copysign(rotation.w)
}

pub fn from_degrees(angles: [f32; 3]) -> Quat {
    let [x, y, z] = angles.map(f32::to_radians);
    Quat::from_euler(EulerRot::XYZ, x, y, z)
}

pub fn to_degrees(rotation: Quat) -> [f32; 3] {
    let angles: [f64; 3] = rotation.as_dquat().normalize().to_euler(EulerRot::XYZ).into();
    let [x, y, z] = angles.map(|angle| angle.to_degrees() as f32);
    // Two sets of angles give each rotation. The smaller reads as it would be typed: a turn of 120° about Y alone.
    let half_turn = |angle: f32| angle - 180.0f32.copysign(angle);
    let size = |angles: [f32; 3]| angles.map(f32::abs).iter().sum::<f32>();
    let other = [half_turn(x), -half_turn(y), half_turn(z)];
    if size(other) < size([x, y, z]) { other } else { [x, y, z] }
}

/// The angle about +Y from +Z to a direction.
pub fn heading(direction: Vec3) -> f32 {
    atan2(direction.x, direction.z)
}

/// Points the way that a rotation faces, and shrinks as it tips over: so a backflip keeps its heading.
pub fn facing(rotation: Quat) -> Vec3 {
    Vec3::new(2.0 * rotation.w * rotation.y, 0.0, rotation.w * rotation.w - rotation.y * rotation.y)
}

/// The heading of each direction, within a half turn of the one before.
pub fn unwrapped_headings(directions: impl IntoIterator<Item = Vec3>) -> Vec<f32> {
    let turned = |yaw: &mut f32, direction: Vec3| {
        *yaw += heading(Quat::from_rotation_y(-*yaw) * direction);
        Some(*yaw)
    };
    directions.into_iter().scan(0.0, turned).collect()
}

pub fn horizontal(vector: Vec3) -> Vec3 {
    vector.with_y(0.0)
}

/// Left for right.
pub fn mirrored(vector: Vec3) -> Vec3 {
    vector.with_x(-vector.x)
}

/// Zero for no points.
pub fn centroid(points: impl IntoIterator<Item = Vec3>) -> Vec3 {
    let (sum, count) = points.into_iter().fold((Vec3::ZERO, 0.0_f32), |(sum, count), point| (sum + point, count + 1.0));
    sum / count.max(1.0)
}

pub fn mean_rotation(rotations: impl IntoIterator<Item = Quat>) -> Quat {
    let add = |sum: Vec4, rotation: Vec4| if sum.dot(rotation) < 0.0 { sum - rotation } else { sum + rotation };
    rotations.into_iter().map(Vec4::from).fold(Vec4::ZERO, add).try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4)
}
