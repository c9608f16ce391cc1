//! Measures soles, palms, limbs and body shapes on a character's meshes.

use glam::{Quat, Vec2, Vec3, Vec3Swizzles};
use rigcast_anim::Mesh;
use rigcast_math::signal::quantile;

use super::skin::{OwnedPoint, Skin};
use super::{LimbSkin, Region, Shape, Sole, Surface};
use crate::ids::{ByChain, ByJoint, ChainId, JointId};
use crate::part::{Digit, Part, Side};
use crate::pose::{ModelPose, legs, t_pose};
use crate::rig::{Chain, Rig};

const TORSO_SLICES: usize = 8;
const THIGH_SLICES: usize = 3;

/// What the meshes lack is left out, for [`super::estimate`] to fill.
pub fn fit(rig: &Rig, meshes: &[Mesh]) -> Surface {
    let skin = Skin::new(rig, meshes);
    let rest = ModelPose::rest(&rig.tree);
    let (legs, t_pose) = (legs(rig, &rest), t_pose(rig, &rest, &ByChain::new()));
    let limb = |(index, chain): (ChainId, &Chain)| match chain.part {
        Some(Part::Arm(side)) if !legs.contains(&index) => arm(rig, &skin, chain, side, t_pose.rotation[chain.end()]),
        _ if legs.contains(&index) => leg(rig, &skin, chain),
        _ => None,
    };
    let limbs = rig.chains.iter_enumerated().map(limb).collect();
    let leg_length = |[left, _]: [&Chain; 2]| rest.length(&left.limb().map_or(left.joints.clone(), Vec::from));
    let shapes =
        rig.humanoid().and(rig.limb_pair(Part::Leg)).map_or(Vec::new(), |legs| body(rig, &skin, leg_length(legs)));
    Surface {
        limbs,
        segments: super::segment_skin::fit(rig, &skin, &legs).into(),
        measured: !shapes.is_empty(),
        shapes,
    }
}

/// Rings of directions, by their angle from straight down in degrees and their number.
fn directions(rings: &[(f32, usize)]) -> impl Iterator<Item = Vec3> + '_ {
    rings.iter().flat_map(|&(tilt, count)| {
        let tilted = Quat::from_rotation_x(tilt.to_radians()) * Vec3::NEG_Y;
        (0..count).map(move |step| Quat::from_rotation_y(std::f32::consts::TAU * step as f32 / count as f32) * tilted)
    })
}

/// The points below a chain's end that lie farthest in some direction, for each joint that owns any.
/// Where no skin is there, the limb ends in a stump: the far part of its last bone.
fn outermost(rig: &Rig, skin: &Skin, chain: &Chain, directions: impl Fn(JointId) -> Vec<Vec3>) -> Option<Sole> {
    let end = chain.end();
    let inside: ByJoint<f32> = rig.tree.joints().map(|joint| rig.tree.is_ancestor_or_self(end, joint).into()).collect();
    let fraction =
        |point: &OwnedPoint| -> f32 { point.point.weights.iter().map(|&(joint, weight)| inside[joint] * weight).sum() };
    // A thick shin that comes down past the ankle meets the floor with the heel.
    let is_low = |point: &OwnedPoint| {
        matches!(chain.part, Some(Part::Leg(_))) && point.point.position.y < rig.tree.rest_position(end).y
    };
    let mut groups = std::collections::BTreeMap::<JointId, Vec<&OwnedPoint>>::new();
    for point in skin.flesh().filter(|point| fraction(point) > 0.5 || is_low(point) && fraction(point) > 0.1) {
        groups
            .entry(if rig.tree.is_ancestor_or_self(end, point.owner) { point.owner } else { end })
            .or_default()
            .push(point);
    }
    if let (true, [.., last, _]) = (groups.is_empty(), &chain.joints[..]) {
        let (start, bone) =
            (rig.tree.rest_position(*last), rig.tree.rest_position(end) - rig.tree.rest_position(*last));
        let is_far = |point: &&OwnedPoint| {
            point.owner == *last && (point.point.position - start).dot(bone) > 0.6 * bone.length_squared()
        };
        groups.extend(Some((end, skin.flesh().filter(is_far).collect::<Vec<_>>())).filter(|group| !group.1.is_empty()));
    }
    let mut points: Vec<super::SkinnedPoint> = Vec::new();
    for (&owner, group) in &groups {
        let places: Vec<Vec3> = group.iter().map(|point| point.point.position).collect();
        for direction in directions(owner) {
            let (mut farthest, mut max) = (group[0], f32::MIN);
            for (&point, place) in group.iter().zip(&places) {
                if place.dot(direction) >= max {
                    (farthest, max) = (point, place.dot(direction));
                }
            }
            if points.iter().all(|known| known.position != farthest.point.position) {
                points.push(farthest.point);
            }
        }
    }
    (points.len() >= 3).then(|| points.into())
}

fn leg(rig: &Rig, skin: &Skin, chain: &Chain) -> Option<LimbSkin> {
    const RINGS: [(f32, usize); 8] =
        [(0.0, 1), (4.0, 8), (12.0, 12), (25.0, 12), (42.0, 12), (62.0, 12), (88.0, 8), (125.0, 4)];
    let sole = outermost(rig, skin, chain, |_| directions(&RINGS).collect())?;
    Some(LimbSkin { sole, radii: radii(rig, skin, chain), palm: Vec3::ZERO, measured: true })
}

/// `flat` turns the hand from its rest to lie palm down.
fn arm(rig: &Rig, skin: &Skin, chain: &Chain, side: Side, flat: Quat) -> Option<LimbSkin> {
    let (wrist, outward) = (chain.end(), Vec3::X * side.sign());
    let fingers: Vec<&Chain> = Digit::ALL.iter().filter_map(|&digit| rig.part(Part::Finger(side, digit))).collect();
    let wanted = |owner: JointId| {
        let all: Vec<Vec3> = match fingers.iter().find(|finger| finger.joints.contains(&owner)) {
            Some(finger) if finger.end() == owner => vec![outward],
            Some(finger) if finger.start() == owner => vec![outward + Vec3::NEG_Y],
            Some(_) => Vec::new(),
            None => directions(&[(0.0, 1), (50.0, 6), (90.0, 4), (140.0, 4)]).collect(),
        };
        all.into_iter().map(|direction| flat.inverse() * direction).collect()
    };
    let sole = outermost(rig, skin, chain, wanted)?;

    let spacing = 0.01 * ModelPose::rest(&rig.tree).length(&chain.joints);
    let thumb = rig.part(Part::Finger(side, Digit::Thumb)).map_or(&[][..], |thumb| &thumb.joints);
    let hand = skin.samples(spacing, |owner| rig.tree.is_ancestor_or_self(wrist, owner) && !thumb.contains(&owner));
    let hand: Vec<Vec3> =
        hand.into_iter().map(|(position, _)| flat * (position - rig.tree.rest_position(wrist))).collect();
    let length = quantile(hand.iter().map(|position| position.dot(outward)), 0.99).unwrap_or(0.0);
    let band: Vec<Vec3> =
        hand.into_iter().filter(|position| (position.dot(outward) / length - 0.35).abs() < 0.15).collect();
    let [near, far] =
        [0.02, 0.98].map(|fraction| quantile(band.iter().map(|position| position.z), fraction).unwrap_or(0.0));
    let across = (near + far) / 2.0;
    let under = quantile(
        band.iter().filter(|position| (position.z - across).abs() <= 0.3 * (far - near)).map(|position| position.y),
        0.03,
    );
    let palm = outward * 0.35 * length + Vec3::new(0.0, under.unwrap_or(0.0), across);
    Some(LimbSkin { sole, radii: radii(rig, skin, chain), palm: flat.inverse() * palm, measured: true })
}

fn radii(rig: &Rig, skin: &Skin, chain: &Chain) -> [f32; 4] {
    let Some([base, middle, end]) = chain.limb().map(|limb| limb.map(|joint| rig.tree.rest_position(joint))) else {
        return [0.0; 4];
    };
    let samples = skin.samples(0.06 * base.distance(middle), |owner| chain.joints.contains(&owner));
    [(base, middle, 0.55), (middle, end, 0.0), (middle, end, 0.5), (middle, end, 0.9)].map(|(from, to, fraction)| {
        let (center, axis) = (from.lerp(to, fraction), (to - from).normalize_or_zero());
        let ring = samples
            .iter()
            .map(|(position, _)| *position - center)
            .filter(|position| position.dot(axis).abs() < 0.12 * from.distance(to));
        quantile(ring.map(|position| position.cross(axis).length()), 0.7).unwrap_or(0.0)
    })
}

fn body(rig: &Rig, skin: &Skin, leg: f32) -> Vec<Shape> {
    let part_of =
        |owner: JointId| rig.chains.iter().find(|chain| chain.joints.contains(&owner)).and_then(|chain| chain.part);
    let flesh = |region: Region, owner: JointId| match (region, part_of(owner)) {
        (Region::Torso, Some(Part::Spine)) | (Region::Head, Some(Part::Head)) => true,
        (Region::Torso, _) => owner == rig.pelvis,
        (Region::Thigh(side), _) => rig.part(Part::Leg(side)).is_some_and(|chain| chain.start() == owner),
        _ => false,
    };
    let mut shapes = Vec::new();
    for region in Region::ALL {
        let wanted: ByJoint<bool> = rig.tree.joints().map(|owner| flesh(region, owner)).collect();
        let samples = skin.samples(0.03 * leg, |owner| wanted[owner]);
        let count = match region {
            Region::Torso => TORSO_SLICES,
            Region::Head => 1,
            Region::Thigh(_) => THIGH_SLICES,
        };
        shapes.extend((0..count).filter_map(|index| slice(rig, region, &samples, index, count)));
    }
    shapes
}

/// The ellipsoid of one of `count` level bands of a region's skin.
fn slice(rig: &Rig, region: Region, samples: &[(Vec3, JointId)], index: usize, count: usize) -> Option<Shape> {
    let span = |points: &[(Vec3, JointId)], axis: usize| {
        let [low, high] =
            [0.005, 0.995].map(|fraction| quantile(points.iter().map(|(position, _)| position[axis]), fraction));
        low.zip(high).filter(|(low, high)| low < high)
    };
    let (bottom, top) = span(samples, 1)?;
    let height = (top - bottom) / count as f32;
    let level = bottom + height * (index as f32 + 0.5);
    let band: Vec<(Vec3, JointId)> =
        samples.iter().copied().filter(|(position, _)| (position.y - level).abs() <= height / 2.0).collect();
    let ((right, left), (back, front)) = (span(&band, 0)?, span(&band, 2)?);
    let center = Vec3::new((left + right) / 2.0, level, (front + back) / 2.0);
    let half = Vec2::new(left - right, front - back) / 2.0;
    // Slices overlap so that the stack is smooth, but a torso's do not pass its ends, where it sits and lies.
    let overhang = if region == Region::Torso { 0.0 } else { height };
    let tall = if count == 1 {
        height / 2.0
    } else {
        (1.8 * height).min(level - bottom + overhang).min(top - level + overhang)
    };
    let radii = Vec3::new(half.x, tall, half.y);
    // A boxy body has corners outside the ellipse of its extents.
    let reach = |position: Vec3| {
        if count == 1 { ((position - center) / radii).length() } else { ((position - center).xz() / half).length() }
    };
    let grow = quantile(band.iter().map(|(position, _)| reach(*position)), 0.6)?.clamp(0.9, 1.15);
    let radii = radii * Vec3::new(grow, if count == 1 { grow } else { 1.0 }, grow);

    let spine = rig.part(Part::Spine).map_or(&[][..], |chain| &chain.joints);
    let carriers: Vec<JointId> =
        if region == Region::Torso { [&[rig.pelvis], spine].concat() } else { vec![band.first()?.1] };
    let owned = |joint: &JointId| band.iter().filter(|(_, owner)| owner == joint).count();
    let nearest = |joint: &JointId| std::cmp::Reverse(rig.tree.rest_position(*joint).distance(center).to_bits());
    let joint = carriers.into_iter().max_by_key(|joint| (owned(joint), nearest(joint)))?;
    Some(Shape { joint, region, center: center - rig.tree.rest_position(joint), axes: Quat::IDENTITY, radii })
}
