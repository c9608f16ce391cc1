//! Where the whole character goes: travel, the height of its hips, and their heading.

use glam::Vec3;

use super::{Measure, Pairing};
use crate::Check;
use crate::body::degrees;
use crate::sampled::SampledBody;

/// Centimetres. A source that covers less stays on the spot, and its sway is not judged as travel.
const MIN_TRAVEL_CM: f32 = 85.0;
const PELVIS: &str = "pelvis";

pub(super) fn measure(pair: &Pairing, measures: &mut Vec<Measure>) {
    let Pairing { source, target, .. } = pair;
    let [own, result] = [distance(source), distance(target) / pair.case.solved.stride];
    if own > MIN_TRAVEL_CM && !pair.case.solved.in_place {
        let percent = ((own / result).max(result / own) - 1.0).min(9.99) * 100.0;
        measures.push(Measure::new(Check::Travel, PELVIS, target.samples().map(|_| Some(percent))));
    }
    let (Some([own_legs, _]), Some([legs, _])) = (source.body.humanoid(), target.body.humanoid()) else { return };

    // Hips are measured from where the ankles are when standing, since feet differ so much in size.
    let (own_ankle, ankle) =
        (source.standing_height(own_legs[0], own_legs[0].end), target.standing_height(legs[0], legs[0].end));
    let height = |n: usize| {
        let own = (source.hips(n).y - own_ankle) * source.to_leg_cm();
        // A body that sits or lies rests on its own bulk, and not on its legs.
        let is_upright = source.torso(n).is_some_and(|torso| torso.y > 0.3 * torso.length());
        (own > 0.4 * MIN_TRAVEL_CM && is_upright)
            .then(|| ((target.hips(n).y - ankle) - own / target.to_leg_cm()).abs() * target.to_cm())
    };
    measures.push(Measure::new(Check::Height, PELVIS, target.samples().map(height)));
    if !pair.case.solved.in_place {
        let heading = |n: usize| Some(degrees(source.hip_line(n), target.hip_line(n)));
        measures.push(Measure::new(Check::Heading, PELVIS, target.samples().map(heading)));
    }
}

/// Centimetres over the ground, in steps long enough to pass over jitter.
fn distance(sampled: &SampledBody) -> f32 {
    let path: Vec<Vec3> =
        sampled.samples().step_by(sampled.sampling.samples_in(0.17)).map(|n| sampled.hips(n).with_y(0.0)).collect();
    path.windows(2).map(|step| step[0].distance(step[1])).sum::<f32>() * sampled.to_leg_cm()
}
