//! Finds the floor, the speed of the ground, and when each heel and toe is planted.
//!
//! Lengths are in legs and times in seconds, so that neither size nor frame rate matters.

use std::ops::Range;

use glam::Vec3;
use serde::Serialize;

use super::{Analysis, Tread};
use crate::figure::Figure;
use crate::geometry::{angle, level};
use crate::signal::{median, quantile, smooth_path, spans};

/// A planted point moves slower than this over the ground, and than `STILL_RISE` up or down.
const STILL: f32 = 0.4;
const STILL_RISE: f32 = 0.3;
/// How high a planted point may be. Capture's floors are uneven; an animator's are not.
const NEAR_CAPTURED: f32 = 0.075;
const NEAR_AUTHORED: f32 = 0.045;
/// The least that a noisy path strays from a straight line in a frame.
const JITTER: f32 = 0.003;
/// A foot that stays down is not let go for a twitch shorter than this.
const TWITCH: f32 = 0.07;
/// A foot above the floor must stay this long to be on a step.
const STEP: f32 = 0.09;
/// Inertial capture drifts. A dancer on tiptoe up to this high is on the floor, not on a step.
const DRIFT: f32 = 0.2;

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

/// When one limb of the source bears on something. Lists are by frame.
#[derive(Clone, Debug)]
pub struct Footing {
    pub chain: usize,
    pub points: Vec<(ContactPoint, Vec<bool>)>,
    pub planted: Vec<bool>,
    /// While planted, the height above the floor of what it is on; zero on the floor itself.
    pub level: Vec<f32>,
    /// The height above the floor of its lowest point.
    pub clearance: Vec<f32>,
}

impl Footing {
    pub fn spans(&self, figure: &Figure) -> Vec<ContactSpan> {
        let chain = &figure.rig.chains[self.chain].name;
        let of = |(point, down): &(ContactPoint, Vec<bool>)| {
            let point = *point;
            spans(down).into_iter().map(move |frames| ContactSpan { chain: chain.clone(), point, frames })
        };
        self.points.iter().flat_map(of).collect()
    }
}

/// A point's path, in legs, with capture's jitter taken out.
pub struct Trace {
    pub at: Vec<Vec3>,
    /// A second, from each frame to the next.
    pub speed: Vec<Vec3>,
}

impl Trace {
    pub fn new(analysis: &Analysis, joint: usize, offset: Vec3) -> Self {
        let path: Vec<Vec3> =
            analysis.motion.path(joint, offset).into_iter().map(|at| at / analysis.figure.leg).collect();
        // At a low rate, smoothing blurs a run's short contacts: it is for paths that are never calm.
        let jolts = path.windows(3).map(|at| (at[0] + at[2] - at[1] * 2.0).length());
        let jittery = quantile(jolts, 0.1).is_some_and(|jolt| jolt > JITTER);
        let at = smooth_path(&path, analysis.frames_in(0.03).max(usize::from(jittery)));
        Self { speed: at.windows(2).map(|step| (step[1] - step[0]) * analysis.fps()).collect(), at }
    }

    /// The frames at either end of a step that passes `test`, given its greater height and its speed.
    pub fn frames_where(&self, test: impl Fn(f32, Vec3) -> bool) -> Vec<bool> {
        let mut flags = vec![self.speed.is_empty() && test(self.at[0].y, Vec3::ZERO); self.at.len()];
        for (step, &speed) in self.speed.iter().enumerate() {
            if test(self.at[step].y.max(self.at[step + 1].y), speed) {
                flags[step..step + 2].fill(true);
            }
        }
        flags
    }
}

struct Foot {
    chain: usize,
    tread: Tread,
    traces: [Trace; 2],
}

impl Foot {
    fn lowest(&self, frame: usize) -> f32 {
        self.traces[0].at[frame].y.min(self.traces[1].at[frame].y)
    }
}

/// The floor's height and the ground's speed, in metres, and each leg's footing.
pub fn find(analysis: &Analysis) -> (f32, Vec3, Vec<Footing>) {
    let (figure, frames) = (&analysis.figure, analysis.motion.frames);
    let foot = |&chain: &usize| {
        let tread = Tread::new(figure, chain);
        Foot { chain, tread, traces: tread.points.map(|point| Trace::new(analysis, tread.foot, point)) }
    };
    let feet: Vec<Foot> = figure.legs.iter().map(foot).collect();
    let (floor, ground) = floors(analysis, &feet);
    let near = if figure.floor.is_some() { NEAR_AUTHORED } else { NEAR_CAPTURED };
    let belt = belt(analysis, &feet, ground + near);
    // Hand-keyed feet rarely keep to one speed on a treadmill.
    let still = |speed: Vec3| {
        level(speed - belt).length() < STILL + 0.4 * belt.length() && speed.y.abs() < STILL_RISE + 0.1 * belt.length()
    };

    let footing = |foot: &Foot| {
        let down = foot
            .traces
            .each_ref()
            .map(|trace| trace.frames_where(|height, speed| height < ground + near && still(speed)));
        let mut planted: Vec<bool> = down[0].iter().zip(&down[1]).map(|(heel, toe)| heel | toe).collect();
        // A foot can pivot about any point between the two.
        let [heel, toe] = &foot.traces;
        for (step, (&heel_speed, &toe_speed)) in heel.speed.iter().zip(&toe.speed).enumerate() {
            let spread = toe_speed - heel_speed;
            let share = ((belt - heel_speed).dot(spread) / spread.length_squared().max(1e-9)).clamp(0.0, 1.0);
            if heel.at[step].y.max(toe.at[step].y) < ground + near && still(heel_speed + spread * share) {
                planted[step..step + 2].fill(true);
            }
        }
        for gap in spans(&planted.iter().map(|planted| !planted).collect::<Vec<_>>()) {
            let inner = gap.start > 0 && gap.end < frames && gap.len() <= analysis.frames_in(TWITCH);
            if inner && gap.clone().all(|frame| foot.lowest(frame) < ground + near) {
                planted[gap].fill(true);
            }
        }
        for blip in spans(&planted).into_iter().filter(|span| span.len() < analysis.frames_in(0.03).min(frames)) {
            planted[blip].fill(false);
        }
        let clearance = (0..frames).map(|frame| (foot.lowest(frame) - ground) * figure.leg).collect();
        let points = [ContactPoint::Heel, ContactPoint::Toe].into_iter().zip(down).collect();
        Footing { chain: foot.chain, points, planted, level: vec![0.0; frames], clearance }
    };
    let mut footings: Vec<Footing> = feet.iter().map(footing).collect();
    add_steps(analysis, &feet, &mut footings, ground, still);
    for footing in &mut footings {
        footing.take_overrides(analysis, near * figure.leg);
    }
    (floor * figure.leg, belt * figure.leg, footings)
}

/// The floor that the body's height is measured from, and the one that the feet come down on. They
/// differ where an animator let the feet hover or sink a little.
fn floors(analysis: &Analysis, feet: &[Foot]) -> (f32, f32) {
    let figure = &analysis.figure;
    if let Some(given) = analysis.about.floor {
        return (given / figure.leg, given / figure.leg);
    }
    let lowest = |frame: usize| feet.iter().map(|foot| foot.lowest(frame)).reduce(f32::min);
    let lows: Vec<f32> = (0..analysis.motion.frames).filter_map(lowest).collect();
    let rising = |step: &[f32]| (step[1] - step[0]).abs() * analysis.fps() > 0.5 * STILL_RISE;
    let resting: Vec<f32> = lows.windows(2).filter(|step| !rising(step)).map(|step| step[0]).collect();
    let resting = if resting.len() >= 3 { &resting } else { &lows };
    let bottom = quantile(resting.iter().copied(), 0.05);
    let found = bottom.and_then(|bottom| quantile(resting.iter().copied().filter(|low| *low < bottom + 0.05), 0.5));
    let skinned = feet.iter().any(|foot| figure.skin(foot.chain).is_some_and(|skin| skin.measured));
    match (figure.floor.map(|floor| floor / figure.leg), found) {
        (Some(rest), Some(found)) if (found - rest).abs() < 0.08 => (rest, found),
        // A character made to stand on zero is in the air, unless its feet are seen to bear on something.
        (Some(rest), Some(found)) if found > rest && rest.abs() < 0.1 && (skinned || !bears(analysis, feet, found)) => {
            (rest, rest)
        }
        (rest, found) => (found.or(rest).unwrap_or(0.0), found.or(rest).unwrap_or(0.0)),
    }
}

/// Whether some foot stands still and flat at a height for a while.
fn bears(analysis: &Analysis, feet: &[Foot], height: f32) -> bool {
    feet.iter().any(|foot| {
        let still =
            foot.traces[1].frames_where(|at, speed| at < height + NEAR_AUTHORED && speed.length() < 0.5 * STILL);
        spans(&still).into_iter().any(|span| span.len() > analysis.frames_in(STEP) && is_flat(analysis, foot, span))
    })
}

fn is_flat(analysis: &Analysis, foot: &Foot, span: Range<usize>) -> bool {
    let tilts = span.map(|frame| angle(analysis.motion.joint(frame, foot.tread.foot).0 * foot.tread.up, Vec3::Y));
    quantile(tilts, 0.25).is_some_and(|tilt| tilt < 25_f32.to_radians())
}

/// The usual speed of the feet that are down, where that is no mere creep.
fn belt(analysis: &Analysis, feet: &[Foot], below: f32) -> Vec3 {
    let steps = feet.iter().flat_map(|foot| &foot.traces).flat_map(|trace| trace.at.iter().zip(&trace.speed));
    let speeds: Vec<Vec3> = steps
        .filter(|(at, speed)| at.y < below - 0.02 && speed.y.abs() < 0.5 * STILL_RISE)
        .map(|(_, speed)| level(*speed))
        .collect();
    let belt = median(&speeds).unwrap_or_default();
    let seconds = (analysis.motion.frames - 1) as f32 / analysis.fps();
    let in_place =
        analysis.motion.travel(&analysis.figure).length() < 0.1 * belt.length() * analysis.figure.leg * seconds;
    if belt.length() > if in_place { 0.12 } else { 0.25 } { belt } else { Vec3::ZERO }
}

/// Plants a foot that stands still above the floor while no foot is on it: it is on a step.
fn add_steps(analysis: &Analysis, feet: &[Foot], footings: &mut [Footing], ground: f32, still: impl Fn(Vec3) -> bool) {
    let grounded: Vec<bool> =
        (0..analysis.motion.frames).map(|frame| footings.iter().any(|f| f.planted[frame])).collect();
    for (foot, footing) in feet.iter().zip(footings) {
        let [heel, toe] = foot.traces.each_ref().map(|trace| trace.frames_where(|_, speed| still(speed)));
        let resting: Vec<bool> = heel.iter().zip(&toe).map(|(heel, toe)| heel | toe).collect();
        for span in spans(&resting) {
            let on_floor = footing.planted[span.clone()].contains(&true);
            let alone = grounded[span.clone()].iter().filter(|grounded| !**grounded).count();
            let heights = || span.clone().map(|frame| foot.lowest(frame) - ground);
            let [low, middle, high] = [0.1, 0.5, 0.9].map(|share| quantile(heights(), share).unwrap_or(0.0));
            let hips = analysis.motion.at(span.start, analysis.figure.rig.pelvis).y / analysis.figure.leg - ground;
            let flat = is_flat(analysis, foot, span.clone());
            let stands = flat || hips > middle + 0.6;
            if on_floor || alone <= analysis.frames_in(STEP) || high - low > 0.09 || !stands {
                continue;
            }
            footing.planted[span.clone()].fill(true);
            let drifted = !flat && middle < DRIFT && analysis.figure.floor.is_none();
            footing.level[span.clone()].fill(if drifted { 0.0 } else { middle * analysis.figure.leg });
            for ((_, down), still) in footing.points.iter_mut().zip([&heel, &toe]) {
                down[span.clone()].copy_from_slice(&still[span.clone()]);
            }
        }
    }
}

impl Footing {
    /// Replaces what was found by the clip's own ranges for this chain, if it has any.
    pub fn take_overrides(&mut self, analysis: &Analysis, near: f32) {
        let Some(ranges) = analysis.about.contacts.get(&analysis.figure.rig.chains[self.chain].name) else { return };
        for (frame, planted) in self.planted.iter_mut().enumerate() {
            let holds = |&[first, last]: &[usize; 2]| {
                (analysis.frame_of(first) - 0.5..analysis.frame_of(last) + 0.5).contains(&(frame as f32))
            };
            *planted = ranges.iter().any(holds);
        }
        for span in spans(&self.planted) {
            let height = quantile(self.clearance[span.clone()].iter().copied(), 0.25).unwrap_or(0.0);
            self.level[span].fill(if height > 2.0 * near { height } else { 0.0 });
        }
        self.points.iter_mut().for_each(|(_, down)| down.clone_from(&self.planted));
    }
}
