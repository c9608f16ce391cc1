//! Distances to skins whose true distances are known.

use std::f32::consts::TAU;
use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3, vec3};
use rigcast_collide::{
    Body, Collider, End, Obstacle, PosedBody, Probe, RadialAxis, RadialMap, Segment, SegmentSet, extreme_points,
    sphere_directions,
};

const AROUND: u32 = 48;
const FIRST: SegmentSet = SegmentSet::of(0);
const AXIS: RadialAxis = RadialAxis { start: Vec3::ZERO, axes: Quat::IDENTITY, length: 0.4, ends: [End::Closed; 2] };

/// A capsule around [`AXIS`], less the triangles that `keep` turns down.
fn capsule(radius: f32, keep: impl Fn(u32) -> bool) -> (Vec<Vec3>, Vec<[u32; 3]>) {
    let ring = |row: u32| {
        let (end, rise) = (row / 13, (row - row / 13) as f32 / 24.0 - 0.5);
        let outward = Quat::from_rotation_z(0.5 * TAU * rise) * Vec3::X * radius;
        let center = Vec3::Y * AXIS.length * end as f32;
        (0..AROUND).map(move |step| center + Quat::from_rotation_y(TAU * step as f32 / AROUND as f32) * outward)
    };
    let quad = |corner: u32| {
        let next = corner - corner % AROUND + (corner + 1) % AROUND;
        [[corner, next, next + AROUND], [corner, next + AROUND, corner + AROUND]]
    };
    ((0..26).flat_map(ring).collect(), (0..25 * AROUND).filter(|&corner| keep(corner)).flat_map(quad).collect())
}

/// A skin, and beside it a second segment of one probe at the origin.
fn posed((vertices, triangles): (Vec<Vec3>, Vec<[u32; 3]>)) -> PosedBody {
    let collider = RadialMap::measure(AXIS, &vertices, &triangles).map(Collider::Skin);
    let probe = Segment { joint: 1, probes: vec![Probe::rigid(Vec3::ZERO, 1)], ..Segment::default() };
    let mut body = PosedBody::new(Arc::new(Body::new(vec![Segment { collider, ..Segment::default() }, probe])));
    body.set_pose(|_| (Quat::IDENTITY, Vec3::ZERO, Vec3::ZERO));
    body
}

#[track_caller]
fn is_capsule(mut body: PosedBody, radius: f32) {
    for (index, direction) in sphere_directions(300).enumerate() {
        let on_axis = Vec3::Y * if direction.y > 0.0 { AXIS.length } else { 0.0 };
        let point = on_axis + direction * radius * (0.6 + 0.1 * (index % 8) as f32);
        let point = if index % 3 == 0 && direction.y.abs() < 0.8 { point.with_y(0.001 * index as f32) } else { point };
        let wanted = point.distance(Vec3::Y * point.y.clamp(0.0, AXIS.length)) - radius;
        let found = body.distance_of(point, FIRST, 1.0);
        assert!((found - wanted).abs() < 0.02 * radius, "{found} at {point}, not {wanted}");
    }
}

#[test]
fn a_skin_is_measured_to_a_fiftieth_of_its_radius() {
    is_capsule(posed(capsule(0.15, |_| true)), 0.15);
}

#[test]
fn holes_in_the_mesh_are_closed() {
    is_capsule(posed(capsule(0.15, |corner| corner % 7 > 0)), 0.15);
}

#[test]
fn the_outer_of_two_layers_counts() {
    let ((mut vertices, mut triangles), (coat, its_triangles)) = (capsule(0.1, |_| true), capsule(0.14, |_| true));
    triangles.extend(its_triangles.iter().map(|triangle| triangle.map(|corner| corner + vertices.len() as u32)));
    vertices.extend(coat);
    is_capsule(posed((vertices, triangles)), 0.14);
}

#[test]
fn a_probe_deep_inside_is_led_out_on_its_own_side_in_any_pose() {
    let (mut body, turn) = (posed(capsule(0.15, |_| true)), Quat::from_rotation_x(1.0));
    body.set_pose(|_| (turn, Vec3::ZERO, Vec3::ONE));
    body.set_move(1, Affine3A::from_translation(turn * vec3(0.0, 0.2, -0.01)));
    let gap = body.nearest(SegmentSet::of(1), Obstacle::Segments(FIRST), 1.0, 1e-3).unwrap();
    assert!((gap.distance + 0.14).abs() < 0.003 && gap.normal.dot(turn * Vec3::NEG_Z) > 0.99, "{gap:?}");
}

#[test]
fn a_map_is_made_again_from_its_radii_and_from_nothing_else() {
    let (vertices, triangles) = capsule(0.15, |_| true);
    let mut radii = RadialMap::measure(AXIS, &vertices, &triangles).unwrap().radii();
    assert_eq!(RadialMap::from_radii(AXIS, &radii).unwrap().radii(), radii);
    assert!(RadialMap::from_radii(AXIS, &radii[1..]).is_none());
    radii[40] = f32::NAN;
    assert!(RadialMap::from_radii(AXIS, &radii).is_none());
}

#[test]
fn a_few_extreme_points_reach_as_far_as_all() {
    let (points, directions) = (capsule(0.15, |_| true).0, sphere_directions(200).collect::<Vec<_>>());
    let chosen = extreme_points(&points, &directions, 0.01);
    assert!(chosen.len() < points.len() / 10);
    for direction in directions {
        let reach = |indices: &mut dyn Iterator<Item = usize>| {
            indices.map(|index| points[index].dot(direction)).fold(f32::MIN, f32::max)
        };
        assert!(reach(&mut (0..points.len())) - reach(&mut chosen.iter().copied()) <= 0.01);
    }
}
