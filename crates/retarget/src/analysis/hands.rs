//! Finds when a source's hand rests on the floor, or holds on to something that does not move.

use glam::Vec3;
use rigcast_math::signal::{quantile, true_runs};
use rigcast_rig::{ChainId, Part};

use super::contacts::PointPath;
use super::{Analysis, ContactPoint, ContactTrack};

/// Leg lengths above the floor within which a still palm rests on it.
const MAX_PALM_HEIGHT: f32 = 0.09;
/// Leg lengths per second. A hand in the air must be stiller, since no floor vouches for it.
const MAX_SPEED_ON_FLOOR: f32 = 0.25;
const MAX_SPEED_IN_AIR: f32 = 0.1;
/// A hand in the air holds something only if its shoulder moves this many leg lengths meanwhile. Otherwise it merely
/// hangs.
const MIN_SHOULDER_TRAVEL: f32 = 0.08;
/// A shorter touch is a hand that brushes the floor.
const MIN_SECONDS_ON_FLOOR: f32 = 0.1;
/// A shorter stop is a pause in a gesture.
const MIN_SECONDS_IN_AIR: f32 = 0.3;

pub fn find(analysis: &Analysis) -> Vec<ContactTrack> {
    let calibrated = &analysis.calibrated;
    let arms = calibrated.rig.chains.indices().filter(|arm| !calibrated.legs.contains(arm));
    arms.filter(|&arm| matches!(calibrated.rig.chains[arm].part, Some(Part::Arm(_))))
        .filter_map(|arm| contact_track(analysis, arm))
        .collect()
}

pub(super) fn extent(path: &[Vec3]) -> f32 {
    let (low, high) =
        path.iter().fold((Vec3::MAX, Vec3::MIN), |(low, high), &position| (low.min(position), high.max(position)));
    (high - low).length()
}

fn contact_track(analysis: &Analysis, arm: ChainId) -> Option<ContactTrack> {
    let (calibrated, frames) = (&analysis.calibrated, analysis.motion.frames);
    let chain = &calibrated.rig.chains[arm];
    let palm = PointPath::new(analysis, chain.end(), calibrated.limb_skin(arm)?.palm);
    let shoulder = PointPath::new(analysis, chain.start(), Vec3::ZERO);
    let (floor, ground_velocity) =
        (analysis.floor / calibrated.leg_length, analysis.ground_velocity / calibrated.leg_length);

    let on_floor = |height: f32, velocity: Vec3| {
        height < floor + MAX_PALM_HEIGHT
            && (velocity - ground_velocity).length() < MAX_SPEED_ON_FLOOR + 0.4 * ground_velocity.length()
    };
    let (mut planted, mut support_height) = (vec![false; frames], vec![0.0; frames]);
    for span in true_runs(&palm.frames_where(on_floor))
        .into_iter()
        .filter(|span| span.len() > analysis.frames_in(MIN_SECONDS_ON_FLOOR))
    {
        planted[span].fill(true);
    }
    for span in true_runs(&palm.frames_where(|_, velocity| velocity.length() < MAX_SPEED_IN_AIR)) {
        let (own, shoulder) = (extent(&palm.position[span.clone()]), extent(&shoulder.position[span.clone()]));
        let is_holding = span.len() > analysis.frames_in(MIN_SECONDS_IN_AIR)
            && shoulder > MIN_SHOULDER_TRAVEL
            && own < 0.25 * shoulder;
        if is_holding && ground_velocity == Vec3::ZERO && !planted[span.clone()].contains(&true) {
            support_height[span.clone()].fill(
                (quantile(palm.position[span.clone()].iter().map(|position| position.y), 0.5)? - floor)
                    * calibrated.leg_length,
            );
            planted[span].fill(true);
        }
    }
    let clearance = palm.position.iter().map(|position| (position.y - floor) * calibrated.leg_length).collect();
    let mut contact_track = ContactTrack {
        chain: arm,
        points: vec![(ContactPoint::Hand, planted.clone())],
        planted,
        footings: Vec::new(),
        support_height,
        clearance,
    };
    contact_track.take_overrides(analysis, 0.5 * MAX_PALM_HEIGHT * calibrated.leg_length);
    Some(contact_track)
}
