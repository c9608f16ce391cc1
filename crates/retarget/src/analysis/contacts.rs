//! Finds the floor, the velocity of the ground, and when each heel and toe is planted.
//!
//! Lengths are in leg lengths and times in seconds, so that neither size nor frame rate matters.

use std::ops::Range;

use glam::Vec3;
use rigcast_math::geometry::{angle_between, horizontal};
use rigcast_math::signal::{median, quantile, smooth_path, true_runs};
use rigcast_rig::{CalibratedRig, ChainId, JointId};
use serde::Serialize;

use super::{Analysis, FootPoints, terrain};
use crate::footing::Footing;

/// Leg lengths per second, over the ground and vertically. Capture noise on a planted foot stays under these.
const MAX_PLANTED_SPEED: f32 = 0.4;
const MAX_PLANTED_RISE_SPEED: f32 = 0.3;
/// Leg lengths above the floor that a planted point may be. Capture's floors are uneven; an animator's are not.
const MAX_CAPTURED_HEIGHT: f32 = 0.075;
const MAX_AUTHORED_HEIGHT: f32 = 0.045;
/// Leg lengths by which a noisy path strays from a straight line in nine frames of ten.
const MIN_JITTER: f32 = 0.003;
/// A foot that stays down is not let go for a twitch shorter than this.
const MAX_TWITCH_SECONDS: f32 = 0.07;
/// A foot above the floor must stay this long to be on a step.
const MIN_STEP_SECONDS: f32 = 0.09;
/// Inertial capture drifts. A dancer on tiptoe up to this high is on the floor, not on a step.
const MAX_FLOOR_DRIFT: f32 = 0.2;
/// Paths are smoothed over this long, and a shorter contact is noise.
const JITTER_SECONDS: f32 = 0.03;
/// The fraction of the ground's speed by which a planted foot may differ from it.
const TREADMILL_TOLERANCE: f32 = 0.4;
/// Radians within which a sole counts as flat.
const MAX_FLAT_TILT: f32 = 25_f32.to_radians();
/// Leg lengths within which the feet's usual height agrees with the floor of the rest pose.
const FLOOR_AGREEMENT: f32 = 0.08;
/// Leg lengths that a foot's height may vary while it stands on a step.
const MAX_STEP_WOBBLE: f32 = 0.09;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ContactPoint {
    Heel,
    Toe,
    Hand,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ContactSpan {
    /// The source's chain.
    pub chain: String,
    pub point: ContactPoint,
    /// Frames of the result.
    pub frames: Range<usize>,
}

/// When one limb of the source is in contact with something. Lists are by frame.
#[derive(Clone, Debug)]
pub struct ContactTrack {
    pub chain: ChainId,
    pub points: Vec<(ContactPoint, Vec<bool>)>,
    pub planted: Vec<bool>,
    /// The ground under a foot; empty where that is the floor throughout.
    pub footings: Vec<Footing>,
    /// While planted, the height above that ground of what it is on; zero on the ground itself.
    pub support_height: Vec<f32>,
    /// The height above that ground of its lowest point.
    pub clearance: Vec<f32>,
}

impl ContactTrack {
    pub fn spans(&self, calibrated: &CalibratedRig) -> Vec<ContactSpan> {
        let chain = &calibrated.rig.chains[self.chain].name;
        let of = |(point, down): &(ContactPoint, Vec<bool>)| {
            let point = *point;
            true_runs(down).into_iter().map(move |frames| ContactSpan { chain: chain.clone(), point, frames })
        };
        self.points.iter().flat_map(of).collect()
    }
}

/// A point's path, in leg lengths, with capture's jitter taken out.
pub struct PointPath {
    pub position: Vec<Vec3>,
    /// Leg lengths per second, from each frame to the next.
    pub velocity: Vec<Vec3>,
}

impl PointPath {
    pub fn new(analysis: &Analysis, joint: JointId, offset: Vec3) -> Self {
        let path: Vec<Vec3> = analysis
            .motion
            .path(joint, offset)
            .into_iter()
            .map(|position| position / analysis.calibrated.leg_length)
            .collect();
        // At a low rate, smoothing blurs a run's short contacts: it is for paths that are never calm.
        let jolts = path.windows(3).map(|position| (position[0] + position[2] - position[1] * 2.0).length());
        let jittery = quantile(jolts, 0.1).is_some_and(|jolt| jolt > MIN_JITTER);
        let position = smooth_path(&path, analysis.frames_in(JITTER_SECONDS).max(usize::from(jittery)));
        Self { velocity: position.windows(2).map(|step| (step[1] - step[0]) * analysis.fps()).collect(), position }
    }

    /// The frames at either end of a step that passes `test`, given its greater height and its speed.
    pub fn frames_where(&self, test: impl Fn(f32, Vec3) -> bool) -> Vec<bool> {
        let mut flags = vec![self.velocity.is_empty() && test(self.position[0].y, Vec3::ZERO); self.position.len()];
        for (step, &velocity) in self.velocity.iter().enumerate() {
            if test(self.position[step].y.max(self.position[step + 1].y), velocity) {
                flags[step..step + 2].fill(true);
            }
        }
        flags
    }
}

struct Foot {
    chain: ChainId,
    foot_points: FootPoints,
    paths: [PointPath; 2],
}

impl Foot {
    fn lowest(&self, frame: usize) -> f32 {
        self.paths[0].position[frame].y.min(self.paths[1].position[frame].y)
    }
}

/// The floor's height and the ground's velocity, in metres, and each leg's contacts.
pub fn find(analysis: &Analysis) -> (f32, Vec3, Vec<ContactTrack>) {
    let (calibrated, frames) = (&analysis.calibrated, analysis.motion.frames);
    let foot = |&chain: &ChainId| {
        let foot_points = FootPoints::new(calibrated, chain);
        Foot {
            chain,
            foot_points,
            paths: foot_points.points.map(|point| PointPath::new(analysis, foot_points.foot, point)),
        }
    };
    let feet: Vec<Foot> = calibrated.legs.iter().map(foot).collect();
    let (floor, ground) = floors(analysis, &feet);
    let near = if calibrated.floor.is_some() { MAX_AUTHORED_HEIGHT } else { MAX_CAPTURED_HEIGHT };
    let ground_velocity = find_ground_velocity(analysis, &feet, ground + near);
    // Hand-keyed feet rarely keep to one speed on a treadmill.
    let still = |velocity: Vec3| {
        horizontal(velocity - ground_velocity).length()
            < MAX_PLANTED_SPEED + TREADMILL_TOLERANCE * ground_velocity.length()
            && velocity.y.abs() < MAX_PLANTED_RISE_SPEED + 0.1 * ground_velocity.length()
    };

    let contact_track = |foot: &Foot| {
        let down = foot
            .paths
            .each_ref()
            .map(|path| path.frames_where(|height, velocity| height < ground + near && still(velocity)));
        let mut planted: Vec<bool> = down[0].iter().zip(&down[1]).map(|(heel, toe)| heel | toe).collect();
        // A foot can pivot about any point between the two.
        let [heel, toe] = &foot.paths;
        for (step, (&heel_speed, &toe_speed)) in heel.velocity.iter().zip(&toe.velocity).enumerate() {
            let spread = toe_speed - heel_speed;
            let fraction =
                ((ground_velocity - heel_speed).dot(spread) / spread.length_squared().max(1e-9)).clamp(0.0, 1.0);
            if heel.position[step].y.max(toe.position[step].y) < ground + near && still(heel_speed + spread * fraction)
            {
                planted[step..step + 2].fill(true);
            }
        }
        for gap in true_runs(&planted.iter().map(|planted| !planted).collect::<Vec<_>>()) {
            let inner = gap.start > 0 && gap.end < frames && gap.len() <= analysis.frames_in(MAX_TWITCH_SECONDS);
            if inner && gap.clone().all(|frame| foot.lowest(frame) < ground + near) {
                planted[gap].fill(true);
            }
        }
        for blip in
            true_runs(&planted).into_iter().filter(|span| span.len() < analysis.frames_in(JITTER_SECONDS).min(frames))
        {
            planted[blip].fill(false);
        }
        let clearance = (0..frames).map(|frame| (foot.lowest(frame) - ground) * calibrated.leg_length).collect();
        let points = [ContactPoint::Heel, ContactPoint::Toe].into_iter().zip(down).collect();
        let (footings, support_height) = (Vec::new(), vec![0.0; frames]);
        ContactTrack { chain: foot.chain, points, planted, footings, support_height, clearance }
    };
    let mut contact_tracks: Vec<ContactTrack> = feet.iter().map(contact_track).collect();
    add_steps(analysis, &feet, &mut contact_tracks, ground, still);
    for contact_track in &mut contact_tracks {
        contact_track.take_overrides(analysis, near * calibrated.leg_length);
    }
    terrain::infer(analysis, &mut contact_tracks, floor, ground, ground_velocity != Vec3::ZERO);
    (floor * calibrated.leg_length, ground_velocity * calibrated.leg_length, contact_tracks)
}

/// The floor that the body's height is measured from, and the one that the feet come down on. They
/// differ where an animator let the feet hover or sink a little.
fn floors(analysis: &Analysis, feet: &[Foot]) -> (f32, f32) {
    let calibrated = &analysis.calibrated;
    if let Some(given) = analysis.clip_spec.floor {
        return (given / calibrated.leg_length, given / calibrated.leg_length);
    }
    let lowest = |frame: usize| feet.iter().map(|foot| foot.lowest(frame)).reduce(f32::min);
    let lows: Vec<f32> = (0..analysis.motion.frames).filter_map(lowest).collect();
    let rising = |step: &[f32]| (step[1] - step[0]).abs() * analysis.fps() > 0.5 * MAX_PLANTED_RISE_SPEED;
    let resting: Vec<f32> = lows.windows(2).filter(|step| !rising(step)).map(|step| step[0]).collect();
    let resting = if resting.len() >= 3 { &resting } else { &lows };
    let bottom = quantile(resting.iter().copied(), 0.05);
    let found = bottom.and_then(|bottom| quantile(resting.iter().copied().filter(|low| *low < bottom + 0.05), 0.5));
    let skinned = feet.iter().any(|foot| calibrated.limb_skin(foot.chain).is_some_and(|skin| skin.measured));
    match (calibrated.floor.map(|floor| floor / calibrated.leg_length), found) {
        (Some(rest), Some(found)) if (found - rest).abs() < FLOOR_AGREEMENT => (rest, found),
        // One with a skin that swims or sinks has not found a lower floor.
        (Some(rest), Some(found)) if found < rest && skinned && !is_standing_at(analysis, feet, found) => (rest, rest),
        // A character made to stand on zero is in the air, unless its feet are seen to bear on something.
        (Some(rest), Some(found))
            if found > rest && rest.abs() < 0.1 && (skinned || !is_standing_at(analysis, feet, found)) =>
        {
            (rest, rest)
        }
        (rest, found) => (found.or(rest).unwrap_or(0.0), found.or(rest).unwrap_or(0.0)),
    }
}

/// Whether some foot stands still and flat at a height for a while.
fn is_standing_at(analysis: &Analysis, feet: &[Foot], height: f32) -> bool {
    feet.iter().any(|foot| {
        let still = foot.paths[1].frames_where(|position, velocity| {
            position < height + MAX_AUTHORED_HEIGHT && velocity.length() < 0.5 * MAX_PLANTED_SPEED
        });
        true_runs(&still)
            .into_iter()
            .any(|span| span.len() > analysis.frames_in(MIN_STEP_SECONDS) && is_flat(analysis, foot, span))
    })
}

fn is_flat(analysis: &Analysis, foot: &Foot, span: Range<usize>) -> bool {
    let tilts = span.map(|frame| {
        angle_between(analysis.motion.joint(frame.into(), foot.foot_points.foot).0 * foot.foot_points.up, Vec3::Y)
    });
    quantile(tilts, 0.25).is_some_and(|tilt| tilt < MAX_FLAT_TILT)
}

/// The median velocity of the feet that are down, unless they only creep. It is not zero on a clip that runs in place.
fn find_ground_velocity(analysis: &Analysis, feet: &[Foot], below: f32) -> Vec3 {
    let steps = feet.iter().flat_map(|foot| &foot.paths).flat_map(|path| path.position.iter().zip(&path.velocity));
    let speeds: Vec<Vec3> = steps
        .filter(|(position, velocity)| position.y < below - 0.02 && velocity.y.abs() < 0.5 * MAX_PLANTED_RISE_SPEED)
        .map(|(_, velocity)| horizontal(*velocity))
        .collect();
    let ground_velocity = median(&speeds).unwrap_or_default();
    let seconds = (analysis.motion.frames - 1) as f32 / analysis.fps();
    let in_place = analysis.motion.travel(&analysis.calibrated).length()
        < 0.1 * ground_velocity.length() * analysis.calibrated.leg_length * seconds;
    if ground_velocity.length() > if in_place { 0.12 } else { 0.25 } { ground_velocity } else { Vec3::ZERO }
}

/// Plants a foot that stands still above the floor while no foot is on it: it is on a step.
fn add_steps(
    analysis: &Analysis,
    feet: &[Foot],
    contact_tracks: &mut [ContactTrack],
    ground: f32,
    still: impl Fn(Vec3) -> bool,
) {
    let grounded: Vec<bool> =
        (0..analysis.motion.frames).map(|frame| contact_tracks.iter().any(|f| f.planted[frame])).collect();
    for (foot, contact_track) in feet.iter().zip(contact_tracks) {
        let [heel, toe] = foot.paths.each_ref().map(|path| path.frames_where(|_, velocity| still(velocity)));
        let resting: Vec<bool> = heel.iter().zip(&toe).map(|(heel, toe)| heel | toe).collect();
        for span in true_runs(&resting) {
            let on_floor = contact_track.planted[span.clone()].contains(&true);
            let alone = grounded[span.clone()].iter().filter(|grounded| !**grounded).count();
            let heights = || span.clone().map(|frame| foot.lowest(frame) - ground);
            let [low, middle, high] = [0.1, 0.5, 0.9].map(|fraction| quantile(heights(), fraction).unwrap_or(0.0));
            let hips = analysis.motion.position(span.start.into(), analysis.calibrated.rig.pelvis).y
                / analysis.calibrated.leg_length
                - ground;
            let flat = is_flat(analysis, foot, span.clone());
            let stands = flat || hips > middle + 0.6;
            if on_floor || alone <= analysis.frames_in(MIN_STEP_SECONDS) || high - low > MAX_STEP_WOBBLE || !stands {
                continue;
            }
            contact_track.planted[span.clone()].fill(true);
            let drifted = !flat && middle < MAX_FLOOR_DRIFT && analysis.calibrated.floor.is_none();
            contact_track.support_height[span.clone()].fill(if drifted {
                0.0
            } else {
                middle * analysis.calibrated.leg_length
            });
            for ((_, down), still) in contact_track.points.iter_mut().zip([&heel, &toe]) {
                down[span.clone()].copy_from_slice(&still[span.clone()]);
            }
        }
    }
}

impl ContactTrack {
    /// Replaces what was found by the clip's own ranges for this chain, if it has any.
    pub fn take_overrides(&mut self, analysis: &Analysis, near: f32) {
        let Some(ranges) = analysis.clip_spec.contacts.get(&analysis.calibrated.rig.chains[self.chain].name) else {
            return;
        };
        for (frame, planted) in self.planted.iter_mut().enumerate() {
            let holds = |&[first, last]: &[usize; 2]| {
                (analysis.frame_of(first) - 0.5..analysis.frame_of(last) + 0.5).contains(&(frame as f32))
            };
            *planted = ranges.iter().any(holds);
        }
        for span in true_runs(&self.planted) {
            let height = quantile(self.clearance[span.clone()].iter().copied(), 0.25).unwrap_or(0.0);
            self.support_height[span].fill(if height > 2.0 * near { height } else { 0.0 });
        }
        self.points.iter_mut().for_each(|(_, down)| down.clone_from(&self.planted));
    }
}
