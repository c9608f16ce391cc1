//! How the pelvis tilts for the feet.

use glam::Vec3;
use rigcast_math::simd::{SimdFloat, SimdQuat, SimdVec3, vectorised};

use super::PlantOp;
use crate::frame::BlockView;
use crate::posed_sole::PosedSole;

/// Leg lengths of clearance between which a creature's foot comes to count for its pitch.
const BEARING: [f32; 2] = [0.6, 0.15];
/// The most that a creature pitches, in radians.
const MAX_PITCH: f32 = 0.5;

/// The pelvis's rotation, as a scaled axis. `sole` is scratch.
pub fn levelling<const N: usize>(plant: &PlantOp, view: BlockView<N>, sole: &mut PosedSole<N>) -> SimdVec3<N> {
    if plant.pitches { pitch(plant, view, sole) } else { level_hips(view) }
}

/// Levels wide hips until they rise and fall no more than the source's do for its size. The full tilt would leave one
/// knee bent and the other leg too short.
fn level_hips<const N: usize>(view: BlockView<N>) -> SimdVec3<N> {
    let pair = view.pair;
    let ([left, right], [source_left, source_right]) = (pair.target.hips, pair.source.hips);
    vectorised!(N, {
        let across = view.position(left) - view.position(right);
        let narrower = (view.source.position[source_left] - view.source.position[source_right]).length()
            * pair.size_ratio
            / across.length().max(1e-9);
        let tilt = SimdQuat::from_rotation_arc(across, across.horizontal()).to_scaled_axis();
        tilt * (narrower.smoothstep_between(1.0, 0.8)
            * (-narrower + 1.0)
            * tilt.length().smoothstep_between(50_f32.to_radians(), 15_f32.to_radians()))
    })
}

/// Pitches a creature until its front and hind legs have as far to go to the floor, by a least-squares line.
fn pitch<const N: usize>(plant: &PlantOp, view: BlockView<N>, sole: &mut PosedSole<N>) -> SimdVec3<N> {
    let (pair, pelvis) = (view.pair, view.pair.target.rig.pelvis);
    let rotation = view.state.pose.rotation[pelvis] * pair.target.standing.rotation[pelvis].inverse();
    let left = rotation.rotate(Vec3::X).horizontal();
    let [mut total, mut sum_ahead, mut sum_rise, mut squares, mut products] = [SimdFloat::ZERO; 5];
    for leg in plant.limbs.iter().filter(|limb| limb.foot_points.is_some()) {
        let clearance = leg.source_clearance(view, sole);
        let lowest = sole.pose(&leg.sole, &view.at_goal(leg.chain, &view.goal(leg.chain))) - pair.target_floor;
        let (rise, weight) = (
            leg.matching_height(pair, clearance, lowest) - lowest,
            (clearance / pair.source.leg_length).smoothstep_between(BEARING[0], BEARING[1]),
        );
        let ahead = (view.position(leg.carrier) - view.position(pelvis)).dot(left.cross(Vec3::Y.into()));
        (total, sum_ahead, sum_rise) = (total + weight, sum_ahead + ahead * weight, sum_rise + rise * weight);
        (squares, products) = (squares + ahead * ahead * weight, products + ahead * rise * weight);
    }
    // Feet that are all in one row, as when it rears, say nothing of a pitch.
    let (total, doubt) = (total.max(1e-6), 0.05 * pair.target.leg_length * pair.target.leg_length);
    let slope = (products - sum_ahead * sum_rise / total) / (squares - sum_ahead * sum_ahead / total + doubt);
    left * -((slope / MAX_PITCH).tanh() * MAX_PITCH)
}
