//! Works out slopes and uneven ground from where a source's feet stand.
//!
//! Lengths are in leg lengths.

use std::ops::Range;

use glam::{Mat2, Vec2, Vec3, Vec3Swizzles};
use rigcast_math::geometry::{angle_between, centroid};
use rigcast_math::signal::{bridge_gaps, median, quantile, smoothstep, true_runs};
use rigcast_rig::FrameId;

use super::{Analysis, ContactTrack, FootPoints};
use crate::footing::Footing;

/// Footholds lie on one slope if none is farther from it than this.
const MAX_SLOPE_ERROR: f32 = 0.03;
/// The rise over the run of the gentlest slope that is taken for one, and of the steepest.
const GRADIENTS: Range<f32> = 0.04..1.0;
/// Footholds that are in one row say nothing of a slope across it. This is the square of the width that counts as a row.
const ROW_WIDTH: f32 = 0.25;

/// A foot that goes less far than this has only shifted, and one with the hips less high above it does not bear them.
const MIN_TRAVEL: f32 = 1.0;
const MIN_HIP_HEIGHT: f32 = 0.6;

/// One stance of one foot.
struct Foothold {
    leg: usize,
    frames: Range<usize>,
    /// By frame, its heel and ball.
    points: Vec<[Vec3; 2]>,
    /// The way that its sole faces up, in the frames in which it is stillest.
    up: Vec3,
    place: Vec3,
    normal: Vec3,
}

impl Foothold {
    /// Where it bears on ground of this normal.
    fn bearing(&self, normal: Vec3) -> Vec3 {
        let middle = median(self.points.as_flattened()).unwrap_or_default();
        let depths =
            self.points.iter().map(|[heel, ball]| (heel - middle).dot(normal).min((ball - middle).dot(normal)));
        middle + Vec3::Y * quantile(depths, 0.5).unwrap_or(0.0) / normal.y
    }
}

/// A point of the plane that some footholds lie on, and its normal. On stairs they lie on one too, but the soles are level.
fn slope_through(footholds: &[Foothold]) -> Option<(Vec3, Vec3)> {
    let (mut middle, mut normal, mut places) = (Vec3::ZERO, Vec3::Y, Vec::new());
    for _ in 0..2 {
        places = footholds.iter().map(|foothold| foothold.bearing(normal)).collect();
        middle = centroid(places.iter().copied());
        let (mut spread, mut rise) = (Mat2::ZERO, Vec2::ZERO);
        for offset in places.iter().map(|place| place - middle) {
            spread += Mat2::from_cols(offset.xz() * offset.x, offset.xz() * offset.z);
            rise += offset.xz() * offset.y;
        }
        let damped = (spread + Mat2::IDENTITY * ROW_WIDTH).inverse();
        // Each round takes out more of the damping along the row, and hardly any across it.
        let gradient = (0..3).fold(Vec2::ZERO, |gradient, _| gradient + damped * (rise - spread * gradient));
        GRADIENTS.contains(&gradient.length()).then_some(())?;
        normal = Vec3::new(-gradient.x, 1.0, -gradient.y).normalize();
    }
    let up = centroid(footholds.iter().map(|foothold| foothold.up));
    let is_plane = places.iter().all(|place| (place - middle).dot(normal).abs() < MAX_SLOPE_ERROR);
    (is_plane && angle_between(up, normal) < angle_between(up, Vec3::Y)).then_some((middle, normal))
}

fn footholds(analysis: &Analysis, leg: usize, track: &ContactTrack, ground: f32) -> Vec<Foothold> {
    let (foot, leg_length) = (FootPoints::new(&analysis.calibrated, track.chain), analysis.calibrated.leg_length);
    let joint = |frame: usize| analysis.motion.joint(FrameId::new(frame), foot.foot);
    let foothold = |frames: Range<usize>| {
        let points = frames.clone().map(|frame| foot.posed(joint(frame)).map(|point| point / leg_length)).collect();
        let is_flat = |&frame: &usize| track.points.iter().all(|(_, down)| down[frame]);
        let ups = |frames: &mut dyn Iterator<Item = usize>| {
            median(&frames.map(|frame| joint(frame).0 * foot.up).collect::<Vec<_>>())
        };
        let up = ups(&mut frames.clone().filter(is_flat)).or_else(|| ups(&mut frames.clone())).unwrap_or(Vec3::Y);
        let height = ground + track.support_height[frames.start] / leg_length;
        let foothold = Foothold { leg, frames, points, up, place: Vec3::ZERO, normal: Vec3::Y };
        Foothold { place: foothold.bearing(Vec3::Y).with_y(height), ..foothold }
    };
    true_runs(&track.planted).into_iter().map(foothold).collect()
}

/// Feet also keep still above the floor in a body that sits, lies or hangs in a jump. Only one that walks shows a ground.
fn is_walked(analysis: &Analysis, footholds: &[Foothold], ground: f32) -> bool {
    let bears = |foothold: &Foothold| {
        let hips = analysis.motion.position(FrameId::new(foothold.frames.end - 1), analysis.calibrated.rig.pelvis);
        hips.y / analysis.calibrated.leg_length > foothold.place.y + MIN_HIP_HEIGHT
    };
    let has_travelled = |foothold: &Foothold| {
        let first = footholds.iter().find(|first| first.leg == foothold.leg).unwrap_or(foothold);
        first.place.xz().distance(foothold.place.xz()) > MIN_TRAVEL
    };
    footholds.iter().any(has_travelled)
        && footholds.iter().any(|foothold| foothold.place.y != ground && bears(foothold))
}

fn lay_on_slope(footholds: &mut [Foothold], (middle, normal): (Vec3, Vec3)) {
    for foothold in footholds {
        foothold.place.y -= (foothold.place - middle).dot(normal) / normal.y;
        foothold.normal = normal;
    }
}

/// Gives each leg its footings, unless all stand on the floor. `ground` is the height at which they stand on it.
pub fn infer(analysis: &Analysis, legs: &mut [ContactTrack], floor: f32, ground: f32, is_in_place: bool) {
    if legs.iter().flat_map(|leg| &leg.support_height).all(|height| *height == 0.0) {
        return;
    }
    let of_leg = |(leg, track): (usize, &ContactTrack)| footholds(analysis, leg, track, ground);
    let mut footholds: Vec<Foothold> = legs.iter().enumerate().flat_map(of_leg).collect();
    if !is_walked(analysis, &footholds, ground) {
        return;
    }
    footholds.sort_by_key(|foothold| foothold.frames.start + foothold.frames.end);
    // Three footholds are the fewest that can show a slope.
    for count in [footholds.len(), 3].into_iter().filter(|count| *count >= 3 && !is_in_place) {
        for first in 0..(footholds.len() + 1).saturating_sub(count) {
            let some = &mut footholds[first..first + count];
            if some.iter().any(|foothold| foothold.normal == Vec3::Y) {
                slope_through(some).into_iter().for_each(|slope| lay_on_slope(some, slope));
            }
        }
    }
    let leg_length = analysis.calibrated.leg_length;
    for (leg, track) in legs.iter_mut().enumerate().filter(|(_, track)| track.planted.contains(&true)) {
        let mut known = vec![None; track.planted.len()];
        for Foothold { frames, place, normal, .. } in footholds.iter().filter(|foothold| foothold.leg == leg) {
            let footing = Footing::new(place.with_y(floor) * leg_length, (place.y - ground) * leg_length, *normal);
            known[frames.clone()].fill(Some(footing));
        }
        let foot = FootPoints::new(&analysis.calibrated, track.chain);
        let [first, last] = [known.iter().position(Option::is_some), known.iter().rposition(Option::is_some)]
            .map(Option::unwrap_or_default);
        track.footings = bridge_gaps(&known, |fraction| smoothstep(fraction, 0.0, 1.0));
        for (frame, footing) in track.footings.iter_mut().enumerate() {
            let points = foot.posed(analysis.motion.joint(FrameId::new(frame), foot.foot));
            let [heel, ball] = points.map(|point| footing.clearance(point) - (ground - floor) * leg_length);
            track.clearance[frame] = heel.min(ball);
            // Where no foot stands, the ground is wherever this one leaves room for it. Only between two footholds is
            // it known to be no lower than the floor.
            if known[frame].is_none() {
                let most = if (first..last).contains(&frame) { footing.rise.max(0.0) } else { f32::MAX };
                let excess = (-track.clearance[frame]).clamp(0.0, most);
                (footing.rise, track.clearance[frame]) = (footing.rise - excess, track.clearance[frame] + excess);
            }
        }
        track.support_height.fill(0.0);
    }
}
