//! How the trunk makes way for the feet, and meets the floor when it sits, kneels or lies.

use glam::Vec3;

use crate::figure::Figure;
use crate::frame::Moment;
use crate::geometry::{level, scaled_axis, swing};
use crate::signal::ease;
use crate::surface::Region;

#[derive(Clone, Copy, Default)]
pub struct Seat {
    /// How firmly, 0 to 1, the source's trunk rests on the floor.
    pub resting: f32,
    /// The rise that puts the target's trunk on the floor.
    pub to_floor: f32,
    /// The least rise that keeps its trunk, thighs and knees out of the floor.
    pub least: f32,
}

/// The lowest heights of a trunk, and of its thighs and knees.
fn lowest(figure: &Figure, joint: impl Fn(usize) -> (glam::Quat, glam::Vec3)) -> [f32; 2] {
    let trunk = figure.surface.shapes.iter().filter(|shape| shape.region == Region::Torso);
    let knee = |&leg: &usize| Some(joint(figure.rig.chains[leg].limb()?[1]).1.y - figure.skin(leg)?.radii[1]);
    let trunk = trunk.map(|shape| shape.posed(joint(shape.joint)).lowest()).fold(f32::MAX, f32::min);
    // As balls, since a thigh's shapes run on past its knee.
    let thighs = figure.surface.shapes.iter().filter(|shape| matches!(shape.region, Region::Thigh(_)));
    let thighs = thighs.map(|shape| shape.posed(joint(shape.joint)).center.y - shape.radii.min_element());
    [trunk, figure.legs.iter().filter_map(knee).chain(thighs).fold(f32::MAX, f32::min)]
}

pub fn seat<const N: usize>(now: Moment<N>) -> Seat {
    let pair = now.pair;
    let height = now.source_joint(pair.source.rig.pelvis).1.y - pair.source_floor;
    if pair.source.surface.shapes.is_empty() || pair.target.surface.shapes.is_empty() || height > 0.95 * pair.source.leg
    {
        return Seat { least: -pair.target.leg, ..Seat::default() };
    }
    let source = lowest(&pair.source, |joint| now.source_joint(joint))
        .map(|height| (height - pair.source_floor) / pair.source.leg);
    let target = lowest(&pair.target, |joint| now.joint(joint)).map(|height| height - pair.target_floor);
    // A source well under its floor is swimming or falling, and is followed there.
    let allowed = |part: usize| (source[part] + 0.1).min(0.0) * pair.target.leg;
    let least = (allowed(0) - target[0]).max(allowed(1) - target[1]);
    Seat { resting: ease(source[0].abs(), 0.14, 0.06), to_floor: -target[0], least }
}

/// The turn, as a scaled axis, that levels wide hips until they rise and fall no more than the source's
/// do for its size. The full tilt would leave one knee bent and the other leg too short.
pub fn levelling<const N: usize>(now: Moment<N>) -> Vec3 {
    let pair = now.pair;
    let ([left, right], [source_left, source_right]) = (pair.target.hip_joints(), pair.source.hip_joints());
    let across = now.at(left) - now.at(right);
    let narrower = pair.ratio * now.source_joint(source_left).1.distance(now.source_joint(source_right).1)
        / across.length().max(1e-9);
    let tilt = scaled_axis(swing(across, level(across)));
    tilt * ease(narrower, 1.0, 0.8) * (1.0 - narrower) * ease(tilt.length().to_degrees(), 50.0, 15.0)
}
