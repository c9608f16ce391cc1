//! Finds when a source sits on something that its file does not show.
//!
//! Lengths are in leg lengths.

use std::ops::Range;

use glam::Vec3;
use rigcast_math::geometry::{centroid, horizontal};
use rigcast_math::signal::true_runs;
use rigcast_rig::FrameId;

use super::Analysis;
use super::contacts::PointPath;

/// Lower hips are on the floor, and higher ones stand.
const HIP_HEIGHTS: Range<f32> = 0.25..1.0;
const MAX_SPEED: f32 = 0.3;
/// The sine of the steepest that a thigh lies on a seat.
const MAX_THIGH_SLOPE: f32 = 0.65;
/// A body that squats has its weight over its feet. One that has it this far behind them would fall, but for a seat.
const MIN_SETBACK: f32 = 0.2;
const MIN_SECONDS: f32 = 0.3;

impl Analysis {
    /// The frames of the result in which the pelvis rests on something above the floor.
    pub fn seats(&self) -> Vec<Range<usize>> {
        let (calibrated, frames) = (&self.calibrated, self.motion.frames);
        let legs: Vec<_> = calibrated.legs.iter().filter_map(|&leg| calibrated.rig.chains[leg].limb()).collect();
        let Some(torso) = calibrated.humanoid.and_then(|humanoid| humanoid.torso()).filter(|_| legs.len() == 2) else {
            return Vec::new();
        };
        let floor = self.floor / calibrated.leg_length;
        let mut seated = PointPath::new(self, calibrated.rig.pelvis, Vec3::ZERO)
            .frames_where(|_, velocity| velocity.length() < MAX_SPEED);
        for (frame, seated) in seated.iter_mut().enumerate() {
            let at = |joint| self.motion.position(FrameId::new(frame), joint) / calibrated.leg_length;
            let [hips, shoulders] = torso.map(|pair| centroid(pair.map(at)));
            let thighs = || legs.iter().map(|&[hip, knee, _]| (at(knee) - at(hip)).normalize_or_zero());
            let ahead = horizontal(thighs().sum()).normalize_or_zero();
            let setback = |&[.., ankle]: &[_; 3]| (at(ankle) - hips.lerp(shoulders, 0.4)).dot(ahead);
            *seated &= HIP_HEIGHTS.contains(&(hips.y - floor))
                && (shoulders - hips).normalize_or_zero().y > 0.5
                && thighs().all(|thigh| thigh.y.abs() < MAX_THIGH_SLOPE)
                && legs.iter().all(|leg| setback(leg) > 0.0)
                && legs.iter().map(setback).sum::<f32>() > 2.0 * MIN_SETBACK;
        }
        // A clip that sits down ends as soon as it has.
        let lasts = |run: &Range<usize>| run.len() > self.frames_in(MIN_SECONDS) || run.start == 0 || run.end == frames;
        true_runs(&seated).into_iter().filter(lasts).collect()
    }
}
