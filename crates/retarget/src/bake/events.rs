//! The moments of a clip that a game acts on, and the curves that tell it the same.

use glam::Vec3;
use rigcast_anim::{Curve, CurveTarget, Track};
use rigcast_math::geometry::horizontal;
use rigcast_math::signal::true_runs;
use rigcast_rig::{ChainId, Document, DocumentPath, Part, Problem, Side};
use serde::{Deserialize, Serialize};

use crate::analysis::{Analysis, ContactTrack};
use crate::markers::MarkerReach;
use crate::op::ClipContext;

/// In leg lengths, the least that a limb lifts or travels between two contacts. Less is a twitch within one.
const MIN_LIFT: f32 = 0.04;
const MIN_TRAVEL: f32 = 0.1;
/// In leg lengths, the distances between two palms under which they come to touch, and over which they part.
const PALMS_TOUCH: [f32; 2] = [0.09, 0.16];
/// Seconds over which the body's path is smoothed, so that swaying covers no distance.
const PATH_SECONDS: f32 = 0.6;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub name: String,
    /// Of the target; empty for an event that is about none.
    pub chain: String,
    /// From the start of the result.
    pub seconds: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Events {
    /// In order of time.
    pub list: Vec<Event>,
    /// Each has a value for every frame.
    curves: Vec<(String, Vec<f32>)>,
}

/// By frame, whether a limb is down. It is not let go for a twitch.
fn steps(analysis: &Analysis, track: &ContactTrack) -> Vec<bool> {
    let (leg, mut down) = (analysis.calibrated.leg_length, track.planted.clone());
    let path = analysis.motion.path(analysis.calibrated.rig.chains[track.chain].end(), Vec3::ZERO);
    for gap in true_runs(&down.iter().map(|down| !down).collect::<Vec<_>>()) {
        let (Some(before), true) = (gap.start.checked_sub(1), gap.end < down.len()) else { continue };
        let ground = analysis.ground_velocity * ((gap.end - before) as f32 / analysis.fps());
        let level = track.clearance[before].min(track.clearance[gap.end]);
        let stays_low = track.clearance[gap.clone()].iter().all(|height| *height < level + MIN_LIFT * leg);
        if stays_low && horizontal(path[gap.end] - path[before] - ground).length() < MIN_TRAVEL * leg {
            down[gap].fill(true);
        }
    }
    down
}

/// By frame, whether the source's palms are together.
fn palms_touch(analysis: &Analysis) -> Option<Vec<bool>> {
    let calibrated = &analysis.calibrated;
    let [left, right] = Side::BOTH.map(|side| {
        let arm = calibrated.rig.part_index(Part::Arm(side))?;
        Some(analysis.motion.path(calibrated.rig.chains[arm].end(), calibrated.limb_skin(arm)?.palm))
    });
    let touch = |touches: &mut bool, (left, right): (Vec3, Vec3)| {
        *touches = left.distance(right) < PALMS_TOUCH[usize::from(*touches)] * calibrated.leg_length;
        Some(*touches)
    };
    Some(left?.into_iter().zip(right?).scan(false, touch).collect())
}

/// By frame, the metres that the target has covered, over ground that may move under it.
fn distances(context: &ClipContext) -> Vec<f32> {
    let (analysis, pelvis) = (context.analysis, context.pair.target.rig.pelvis);
    let path = analysis.smoothed_path(&context.map_frames(|_, view| horizontal(view.position(pelvis))), PATH_SECONDS);
    let ground = analysis.ground_velocity * context.pair.size_ratio / analysis.fps();
    let covered = path.windows(2).scan(0.0, |covered, step| {
        *covered += (step[1] - step[0] - ground).length();
        Some(*covered)
    });
    std::iter::once(0.0).chain(covered).collect()
}

impl Events {
    pub(super) fn find(context: &ClipContext, reaches: &[MarkerReach], problems: &mut Vec<Problem>) -> Self {
        let (analysis, rig, mut events) = (context.analysis, &context.pair.target.rig, Self::default());
        let driven_by = |source: ChainId| {
            context.pair.source_chains.iter_enumerated().filter(move |(_, own)| **own == Some(source))
        };
        for track in &analysis.contact_tracks {
            for (chain, _) in driven_by(track.chain) {
                let mut down = steps(analysis, track);
                let on_markers = reaches.iter().filter(|reach| reach.chain == chain);
                on_markers.for_each(|reach| {
                    down[reach.frames.start.index()..reach.frames.end.index().max(reach.frames.start.index())]
                        .fill(true)
                });
                if down.contains(&true) || context.pair.target.legs.contains(&chain) {
                    events.add_spans(analysis, &rig.chains[chain].name, ["contact", "release"], &down);
                }
            }
        }
        if let Some(touching) = palms_touch(analysis).filter(|touching| touching.contains(&true)) {
            events.add_spans(analysis, "", ["hands_meet", "hands_part"], &touching);
        }
        for (index, event) in analysis.clip_spec.events.iter().enumerate() {
            let Some(frame) = analysis.moment(event.frame, event.seconds) else { continue };
            problems.extend(analysis.check_begins(frame, &DocumentPath::root(Document::Clip).at("events").at(index)));
            let last = analysis.motion.last_frame().index() as f32;
            if (-0.01..=last + 0.01).contains(&frame) {
                events.add_moment(
                    analysis,
                    &event.name,
                    event.chain.as_deref().unwrap_or_default(),
                    frame.clamp(0.0, last),
                );
            }
        }
        events.curves.push(("distance".to_owned(), distances(context)));
        events.list.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        events
    }

    fn push(&mut self, analysis: &Analysis, name: &str, chain: &str, frame: f32) {
        let seconds = (f64::from(frame) / analysis.timeline.fps * 1e5).round() / 1e5;
        self.list.push(Event { name: name.to_owned(), chain: chain.to_owned(), seconds });
    }

    fn curve(&mut self, analysis: &Analysis, name: &str, chain: &str) -> &mut [f32] {
        let name = if chain.is_empty() { name.to_owned() } else { format!("{chain}_{name}") };
        let place = self.curves.iter().position(|(own, _)| *own == name).unwrap_or_else(|| {
            self.curves.push((name, vec![0.0; analysis.motion.frames]));
            self.curves.len() - 1
        });
        &mut self.curves[place].1
    }

    fn add_moment(&mut self, analysis: &Analysis, name: &str, chain: &str, frame: f32) {
        self.push(analysis, name, chain, frame);
        self.curve(analysis, name, chain)[frame.round() as usize] = 1.0;
    }

    /// What holds as a clip begins or ends has no event there, unless it changes across the seam of a loop.
    fn add_spans(&mut self, analysis: &Analysis, chain: &str, [begins, ends]: [&str; 2], holds: &[bool]) {
        let last = holds.len() - 1;
        let holds_at = |frame: usize| holds[if analysis.looped { frame % last } else { frame }];
        let frames = if analysis.looped { last..2 * last } else { 1..last + 1 };
        for frame in frames.filter(|&frame| holds_at(frame) != holds_at(frame - 1)) {
            let name = if holds_at(frame) { begins } else { ends };
            self.push(analysis, name, chain, if analysis.looped { frame - last } else { frame } as f32);
        }
        let values = self.curve(analysis, begins, chain).iter_mut();
        values.zip((0..).map(holds_at)).for_each(|(value, holds)| *value = holds.into());
    }

    /// On the times of a solved clip's frames.
    pub fn curves(&self, fps: f64) -> impl Iterator<Item = Curve> + '_ {
        self.curves.iter().map(move |(name, values)| {
            let times = (0..values.len()).map(|frame| frame as f64 / fps).collect();
            Curve { name: name.clone(), target: CurveTarget::Custom, track: Track::linear(times, values.clone()) }
        })
    }
}
