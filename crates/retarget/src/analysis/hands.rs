//! Finds when a source's hand rests on the floor, or holds on to something that does not move.

use glam::Vec3;

use super::contacts::Trace;
use super::{Analysis, ContactPoint, Footing};
use crate::part::Part;
use crate::signal::{quantile, spans};

/// In legs, and legs a second.
const NEAR_FLOOR: f32 = 0.09;
const STILL_ON_FLOOR: f32 = 0.25;
const STILL_ALOFT: f32 = 0.1;
/// A hand aloft holds something only if its shoulder moves this far meanwhile: else it merely hangs.
const SHOULDER_TRAVEL: f32 = 0.08;

pub fn find(analysis: &Analysis) -> Vec<Footing> {
    let figure = &analysis.figure;
    let arms = (0..figure.rig.chains.len()).filter(|arm| !figure.legs.contains(arm));
    arms.filter(|&arm| matches!(figure.rig.chains[arm].part, Some(Part::Arm(_))))
        .filter_map(|arm| footing(analysis, arm))
        .collect()
}

fn extent(path: &[Vec3]) -> f32 {
    let (low, high) = path.iter().fold((Vec3::MAX, Vec3::MIN), |(low, high), &at| (low.min(at), high.max(at)));
    (high - low).length()
}

fn footing(analysis: &Analysis, arm: usize) -> Option<Footing> {
    let (figure, frames) = (&analysis.figure, analysis.motion.frames);
    let chain = &figure.rig.chains[arm];
    let palm = Trace::new(analysis, chain.end(), figure.skin(arm)?.palm);
    let shoulder = Trace::new(analysis, chain.start(), Vec3::ZERO);
    let (floor, belt) = (analysis.floor / figure.leg, analysis.belt / figure.leg);

    let on_floor = |height: f32, speed: Vec3| {
        height < floor + NEAR_FLOOR && (speed - belt).length() < STILL_ON_FLOOR + 0.4 * belt.length()
    };
    let (mut planted, mut level) = (vec![false; frames], vec![0.0; frames]);
    for span in spans(&palm.frames_where(on_floor)).into_iter().filter(|span| span.len() > analysis.frames_in(0.1)) {
        planted[span].fill(true);
    }
    for span in spans(&palm.frames_where(|_, speed| speed.length() < STILL_ALOFT)) {
        let (own, shoulder) = (extent(&palm.at[span.clone()]), extent(&shoulder.at[span.clone()]));
        let holds = span.len() > analysis.frames_in(0.3) && shoulder > SHOULDER_TRAVEL && own < 0.25 * shoulder;
        if holds && belt == Vec3::ZERO && !planted[span.clone()].contains(&true) {
            level[span.clone()]
                .fill((quantile(palm.at[span.clone()].iter().map(|at| at.y), 0.5)? - floor) * figure.leg);
            planted[span].fill(true);
        }
    }
    let clearance = palm.at.iter().map(|at| (at.y - floor) * figure.leg).collect();
    let mut footing =
        Footing { chain: arm, points: vec![(ContactPoint::Hand, planted.clone())], planted, level, clearance };
    footing.take_overrides(analysis, 0.5 * NEAR_FLOOR * figure.leg);
    Some(footing)
}
