//! How the trunk makes way for the feet, and meets the floor when it sits, kneels or lies.

use crate::figure::Figure;
use crate::frame::View;
use crate::lanes::{Real, Turn, Vector, vectorised};
use crate::pose::Joints;
use crate::surface::{Region, Solid};

#[derive(Clone, Copy)]
pub struct Seat<const N: usize> {
    /// How firmly, 0 to 1, the source's trunk rests on the floor.
    pub resting: Real<N>,
    /// The rise that puts the target's trunk on the floor.
    pub to_floor: Real<N>,
    /// The least rise that keeps its trunk, thighs and knees out of the floor.
    pub least: Real<N>,
}

/// The lowest heights of a trunk, and of its thighs and knees.
fn lowest<const N: usize>(figure: &Figure, joints: Joints<N>) -> (Real<N>, Real<N>) {
    vectorised!(N, {
        let (mut trunk, mut legs) = (Real::from(f32::MAX), Real::from(f32::MAX));
        for shape in &figure.surface.shapes {
            match shape.region {
                Region::Torso => trunk = trunk.min(Solid::new(shape, joints).lowest()),
                // As balls, since a thigh's shapes run on past its knee.
                Region::Thigh(_) => legs = legs.min(Solid::new(shape, joints).center.y - shape.radii.min_element()),
                Region::Head => {}
            }
        }
        for &leg in &figure.legs {
            if let (Some([_, knee, _]), Some(skin)) = (figure.rig.chains[leg].limb(), figure.skin(leg)) {
                legs = legs.min(joints.at[knee].y - skin.radii[1]);
            }
        }
        (trunk, legs)
    })
}

pub fn seat<const N: usize>(now: View<N>) -> Seat<N> {
    let (pair, leg) = (now.pair, now.pair.target.leg);
    let low = -now.source.at[pair.source.rig.pelvis].y + (pair.source_floor + 0.95 * pair.source.leg);
    if pair.source.surface.shapes.is_empty() || pair.target.surface.shapes.is_empty() || !low.any_positive() {
        return Seat { resting: Real::ZERO, to_floor: Real::ZERO, least: (-leg).into() };
    }
    let source = <[_; 2]>::from(lowest(&pair.source, now.source.joints()))
        .map(|height| (height - pair.source_floor) / pair.source.leg);
    let target = <[_; 2]>::from(lowest(&pair.target, now.state.pose.joints())).map(|height| height - pair.target_floor);
    // A source well under its floor is swimming or falling, and is followed there.
    let least = |part: usize| (source[part] + 0.1).min(0.0) * leg - target[part];
    Seat {
        resting: low.if_positive(source[0].abs().ease(0.14, 0.06), Real::ZERO),
        to_floor: low.if_positive(-target[0], Real::ZERO),
        least: low.if_positive(least(0).max(least(1)), (-leg).into()),
    }
}

/// The turn, as a scaled axis, that levels wide hips until they rise and fall no more than the source's
/// do for its size. The full tilt would leave one knee bent and the other leg too short.
pub fn levelling<const N: usize>(now: View<N>) -> Vector<N> {
    let pair = now.pair;
    let ([left, right], [source_left, source_right]) = (pair.target.hips, pair.source.hips);
    vectorised!(N, {
        let across = now.at(left) - now.at(right);
        let narrower = (now.source.at[source_left] - now.source.at[source_right]).length() * pair.ratio
            / across.length().max(1e-9);
        let tilt = Turn::between(across, across.level()).to_scaled_axis();
        tilt * (narrower.ease(1.0, 0.8)
            * (-narrower + 1.0)
            * tilt.length().ease(50_f32.to_radians(), 15_f32.to_radians()))
    })
}
