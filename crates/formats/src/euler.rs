//! Euler angles that stay continuous from frame to frame.

use glam::{DMat3, DQuat, DVec3, Quat};

/// Axes in the order that they are multiplied, the outermost first: 0 for X to 2 for Z.
pub type Order = [usize; 3];

/// X, then Y, then Z, which FBX calls XYZ and BVH lists as `Zrotation Yrotation Xrotation`.
pub const X_FIRST: Order = [2, 1, 0];

/// From degrees about X, Y and Z.
pub fn to_rotation(degrees: DVec3, order: Order) -> DQuat {
    order.into_iter().map(|axis| DQuat::from_axis_angle(DVec3::AXES[axis], degrees[axis].to_radians())).product()
}

/// The degrees about X, Y and Z that make a rotation and lie nearest to `previous`.
pub fn nearest(rotation: DQuat, order: Order, previous: DVec3) -> DVec3 {
    let [a, b, c] = order;
    let matrix = DMat3::from_quat(rotation.normalize());
    let at = |row: usize, column: usize| matrix.col(column)[row];
    let sign = if (a + 1) % 3 == b { 1.0 } else { -1.0 };
    let angle = |y: f64, x: f64| libm::atan2(y, x).to_degrees();
    let cosine = (at(a, a) * at(a, a) + at(a, b) * at(a, b)).sqrt();
    let mut first = DVec3::ZERO;
    first[b] = angle(sign * at(a, c), cosine);
    if cosine < 2e-5 {
        // At a pole the outer and inner axes coincide; the inner one then stays where it was.
        first[c] = previous[c];
        let outer = rotation * to_rotation(first, order).inverse();
        first[a] = 2.0 * angle(outer.xyz()[a], outer.w);
    } else {
        (first[a], first[c]) = (angle(-sign * at(b, c), at(c, c)), angle(-sign * at(a, b), at(a, a)));
    }
    // The other set of angles for the same rotation is half a turn away in two of them.
    if first.distance_squared(previous) < 90.0 * 90.0 {
        return first;
    }

    let mut second = first + 180.0;
    second[b] = 180.0 - first[b];
    let [first, second] = [first, second].map(|angles| angles + ((previous - angles) / 360.0).round() * 360.0);
    if first.distance_squared(previous) <= second.distance_squared(previous) { first } else { second }
}

/// The angles of each rotation, with no jump that the rotations do not make.
pub fn continuous(rotations: impl Iterator<Item = DQuat>, order: Order, start: DVec3) -> impl Iterator<Item = DVec3> {
    rotations.scan(start, move |previous, rotation| {
        *previous = nearest(rotation, order, *previous);
        Some(*previous)
    })
}

pub fn wide(rotation: Quat) -> DQuat {
    rotation.as_dquat().normalize()
}

#[cfg(test)]
mod tests {
    use super::*;

    const ORDERS: [Order; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];

    #[test]
    fn angles_run_on_through_half_turns_and_poles() {
        for order in ORDERS {
            let sweep = (0..=360).map(|step| {
                let mut degrees = DVec3::splat(20.0 + f64::from(step));
                degrees[order[1]] = f64::from(step) * 2.0;
                degrees
            });
            let rotations = sweep.clone().map(|degrees| wide(to_rotation(degrees, order).as_quat()));
            for (found, meant) in continuous(rotations, order, DVec3::ZERO).zip(sweep) {
                assert!(found.distance(meant) < 1.5, "{order:?}: {found} for {meant}");
                assert!(to_rotation(found, order).dot(to_rotation(meant, order)).abs() > 1.0 - 1e-10);
            }
        }
    }
}
