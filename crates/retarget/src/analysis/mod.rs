//! All that is learned from a source clip alone, once for all its targets.

mod contacts;
mod edit;
mod evidence;
mod grounding;
mod hands;
mod motion;
mod reference;
mod reorient;
mod sampler;
mod tread;

use std::sync::Arc;

use glam::Vec3;
use rigcast_anim::{Clip, Curve, JointTracks, MOST_FPS, Timeline, Track, Transform};
use serde::Serialize;

pub use contacts::{ContactPoint, ContactSpan, Footing};
pub use motion::Motion;
pub use reference::Reference;
pub use tread::Tread;

use crate::character::Character;
use crate::figure::{Figure, Stance};
use crate::problem::{Checked, Document, Place, Problem, has_error};
use crate::rig::{NOT_SANE, sane};
use crate::signal::Laps;
use crate::spec::ClipSpec;

/// Frames times joints. An hour of 120 Hz capture on 400 joints is within it.
const MOST_SAMPLES: usize = 200_000_000;

/// Which part of a clip is wanted, and how.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Cut {
    /// The first and last frame, numbered from zero as in the source.
    pub frames: Option<[usize; 2]>,
    pub fps: Option<f64>,
    pub mirror: bool,
    pub close_loop: bool,
}

pub struct Analysis {
    pub(crate) name: String,
    pub(crate) source: Arc<Character>,
    pub(crate) figure: Arc<Figure>,
    pub(crate) about: ClipSpec,
    pub(crate) timeline: Timeline,
    pub(crate) source_fps: f64,
    pub(crate) motion: Motion,
    pub(crate) curves: Vec<Curve>,
    pub(crate) floor: f32,
    pub(crate) belt: Vec3,
    pub(crate) looped: bool,
    pub(crate) footings: Vec<Footing>,
}

pub fn analyse(source: &Arc<Character>, clip: &Clip, about: &ClipSpec, cut: &Cut) -> Checked<Analysis> {
    let mut problems = about.check(source);
    let reference = Reference::find(source, clip, about.calibration, &mut problems);
    let timeline = cut.timeline(clip, reference.first_frame, &mut problems);
    let Some(timeline) = timeline.filter(|_| !has_error(&problems)) else { return Checked::new(None, problems) };

    let times = timeline.sample_times();
    let mut motion = Motion::sample(&source.rig.tree, clip, &times);
    if let Some((frame, joint)) = motion.first_wild_sample() {
        let message = format!("\"{}\" is out of all bounds at frame {frame}; mend its keys", source.rig.labels[joint]);
        problems.push(Place::root(Document::Clip).error(message));
        return Checked::new(None, problems);
    }
    let (top, fps) = (Place::root(Document::Clip), timeline.fps as f32);
    let reoriented = reorient::reorient(&reference.figure, &mut motion, fps).join(", ");
    if !reoriented.is_empty() {
        problems.push(
            top.note(format!(
                "rotations disagree with the joints' positions, and were rebuilt from them: {reoriented}"
            )),
        );
    }
    if about.floor.is_none() {
        problems.extend(grounding::restore_height(&reference.figure, &mut motion, fps).map(|note| top.note(note)));
    }
    let key_times = timeline.key_times();
    let resample = |curve: &Curve| Curve {
        track: Track::linear(key_times.clone(), curve.track.sample_rising(&times).collect()),
        ..curve.clone()
    };
    let (mut about, mut curves): (_, Vec<Curve>) = (about.clone(), clip.curves.iter().map(resample).collect());
    if cut.mirror {
        edit::mirror(&reference.figure, &mut motion, &mut curves, &mut about);
    }
    if cut.close_loop {
        edit::close_loop(&reference.figure, &mut motion, &mut curves);
    }
    let parts = (clip.name.clone(), source.clone(), reference.figure);
    Checked::new(Some(Analysis::new(parts, about, timeline, clip.fps, motion, curves)), problems)
}

impl Cut {
    /// How many frames an analysis of the clip will have; nothing if it will be refused.
    pub fn frames_of(&self, clip: &Clip) -> Option<usize> {
        self.timeline(clip, 0, &mut Vec::new()).map(|timeline| timeline.frames)
    }

    fn timeline(&self, clip: &Clip, first_frame: usize, problems: &mut Vec<Problem>) -> Option<Timeline> {
        let top = Place::root(Document::Clip);
        let (fps, last_frame) = (self.fps.unwrap_or(clip.fps), clip.timeline().frames - 1);
        let [first, last] = self.frames.unwrap_or([0, last_frame]);
        let fault = if !(fps > 0.0 && fps <= MOST_FPS && clip.fps > 0.0) {
            top.at("fps").error(format!("the frame rate must be above 0 and at most {MOST_FPS}, not {fps}"))
        } else if first > last || last > last_frame {
            top.at("frames").error(format!("frames {first} to {last} are not in the clip, which has 0 to {last_frame}"))
        } else {
            let time = |frame: usize| clip.duration * frame as f64 / last_frame.max(1) as f64;
            let start = time(first.max(first_frame).min(last));
            let timeline = Timeline::new(start, time(last) - start, fps);
            if let Err(gap) = clip.check_gaps([start, time(last)]) {
                problems.push(top.error(gap));
                return None;
            } else if timeline.frames.saturating_mul(clip.joints.len()) <= MOST_SAMPLES {
                return Some(timeline);
            }
            let (frames, joints) = (timeline.frames, clip.joints.len());
            top.error(format!("{frames} frames of {joints} joints pass the limit of {MOST_SAMPLES} samples; trim the clip or lower its rate"))
        };
        problems.push(fault);
        None
    }
}

impl ClipSpec {
    fn check(&self, source: &Character) -> Vec<Problem> {
        let top = Place::root(Document::Clip);
        let mut problems: Vec<Problem> =
            self.markers.iter().filter_map(|(name, marker)| marker.check(&top.at("markers").at(name))).collect();
        if !sane(&self.floor) {
            problems.push(top.at("floor").error(NOT_SANE));
        }
        let limbs: Vec<&str> = (0..source.rig.chains.len())
            .filter(|&chain| source.at_rest.skin(chain).is_some())
            .map(|chain| source.rig.chains[chain].name.as_str())
            .collect();
        for (chain, ranges) in &self.contacts {
            if !limbs.contains(&chain.as_str()) {
                problems.push(top.at("contacts").key(chain).unknown("leg or arm", chain, limbs.iter().copied()));
            }
            let backwards = ranges.iter().position(|[first, last]| first > last);
            problems.extend(
                backwards.map(|index| top.at("contacts").at(chain).at(index).error("a range is [first, last]")),
            );
        }
        problems
    }
}

impl Analysis {
    pub(crate) fn new(
        (name, source, figure): (String, Arc<Character>, Arc<Figure>),
        about: ClipSpec,
        timeline: Timeline,
        source_fps: f64,
        motion: Motion,
        curves: Vec<Curve>,
    ) -> Self {
        let looped = motion.loops(&figure);
        let (floor, belt, footings) = (0.0, Vec3::ZERO, Vec::new());
        let mut analysis =
            Self { name, source, figure, about, timeline, source_fps, motion, curves, floor, belt, looped, footings };
        (analysis.floor, analysis.belt, analysis.footings) = contacts::find(&analysis);
        let hands = hands::find(&analysis);
        analysis.footings.extend(hands);
        analysis
    }

    /// Its `start` is where in the source clip the first frame is read.
    pub fn timeline(&self) -> Timeline {
        self.timeline
    }

    pub fn contacts(&self) -> Vec<ContactSpan> {
        self.footings.iter().flat_map(|footing| footing.spans(&self.figure)).collect()
    }

    /// The height of the floor that the source moves on, in model space.
    pub fn floor(&self) -> f32 {
        self.floor
    }

    /// Whether the last frame is the first again, travel aside.
    pub fn loops(&self) -> bool {
        self.looped
    }

    /// Metres a second that the ground moves under a clip that runs in place.
    pub fn belt(&self) -> Vec3 {
        self.belt
    }

    /// In metres, as the clip plays it.
    pub fn leg_length(&self) -> f32 {
        self.figure.leg
    }

    /// The motion as it is solved, on the source's skeleton: frame N is the result's frame N.
    pub fn clip(&self) -> Clip {
        let (tree, times) = (&self.source.rig.tree, self.timeline.key_times());
        let pose = |frame: usize| {
            let (turn, at) = (0..tree.rest.len()).map(|joint| self.motion.joint(frame, joint)).unzip();
            Stance { turn, at }.to_locals(tree)
        };
        let poses: Vec<Vec<Transform>> = (0..self.motion.frames).map(pose).collect();
        let tracks = |joint: usize| JointTracks {
            translation: Some(Track::linear(times.clone(), poses.iter().map(|pose| pose[joint].translation).collect())),
            rotation: Some(Track::linear(times.clone(), poses.iter().map(|pose| pose[joint].rotation).collect())),
            scale: None,
        };
        let (name, joints) = (self.name.clone(), (0..tree.stored).map(tracks).collect());
        Clip { name, duration: times[times.len() - 1], fps: self.timeline.fps, joints, curves: self.curves.clone() }
    }

    /// The source's local transforms in the T-pose that was worked out for this clip.
    pub fn t_pose(&self) -> Vec<Transform> {
        self.figure.t_pose.to_locals(&self.source.rig.tree)
    }

    pub(crate) fn fps(&self) -> f32 {
        self.timeline.fps as f32
    }

    /// The whole frames in a time.
    pub(crate) fn frames_in(&self, seconds: f32) -> usize {
        ((seconds * self.fps() + 0.01) as usize).min(4 * self.motion.frames)
    }

    pub(crate) fn laps(&self) -> Laps {
        Laps::new(self.motion.frames, self.looped)
    }

    /// Where a frame of the source file falls among this analysis's frames.
    pub(crate) fn frame_of(&self, source_frame: usize) -> f32 {
        ((source_frame as f64 / self.source_fps - self.timeline.start) * self.timeline.fps) as f32
    }
}
