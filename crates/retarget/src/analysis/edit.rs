//! Which part of a clip is wanted, and at what times it is read.

use rigcast_anim::{Clip, MAX_FPS, Timeline};
use rigcast_rig::{Document, DocumentPath, Problem};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Frames times joints. An hour of 120 Hz capture on 400 joints is within it.
const MAX_SAMPLES: usize = 200_000_000;
/// The most that a clip is sped up or slowed down by.
const MAX_SPEED: f64 = 20.0;

/// Where a clip begins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Start {
    /// Where the source does, with its heading.
    #[default]
    Source,
    /// At the origin, heading forward.
    Origin,
}

/// Frames are numbered from zero, as in the source.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct ClipEdit {
    /// The first and last frame.
    pub frames: Option<[usize; 2]>,
    /// The frames within which to take the best loop.
    pub find_loop: Option<[usize; 2]>,
    pub fps: Option<f64>,
    /// How many times as fast it plays, or else for how many seconds.
    pub speed: Option<f64>,
    pub duration: Option<f64>,
    pub mirror: bool,
    pub close_loop: bool,
    pub straighten: bool,
    pub start: Start,
    /// Keeps a capture's spikes and the drift of its floor.
    pub stays_raw: bool,
}

fn place(key: &str) -> DocumentPath {
    DocumentPath::root(Document::Clip).at(key)
}

/// The time in the source of one of its frames.
pub(super) fn time_of(clip: &Clip, frame: usize) -> f64 {
    clip.duration * frame as f64 / (clip.timeline().frames - 1).max(1) as f64
}

impl ClipEdit {
    pub fn closes_loop(&self) -> bool {
        self.close_loop || self.find_loop.is_some()
    }

    /// The most frames that an analysis of the clip will have; `None` if it will be refused.
    pub fn frames_of(&self, clip: &Clip) -> Option<usize> {
        Some(self.timeline(clip, self.span(clip, 0).ok()?).ok()?.frames)
    }

    /// The first and last frame that may be used. None before `first_frame` are.
    pub(super) fn span(&self, clip: &Clip, first_frame: usize) -> Result<[usize; 2], Problem> {
        let last_frame = clip.timeline().frames - 1;
        let [first, last] = self.frames.unwrap_or([0, last_frame]);
        if first > last || last > last_frame {
            let message = format!("frames {first} to {last} are not in the clip, which has 0 to {last_frame}");
            return Err(place("frames").error(message));
        }
        let [from, to] = self.find_loop.unwrap_or([first, last]);
        if from > last || to < first || from > to {
            let message = format!("frames {from} to {to} are not in the clip, which has {first} to {last}");
            return Err(place("find_loop").error(message));
        }
        let span = [first.max(from).max(first_frame).min(last.min(to)), last.min(to)];
        let gap = clip.check_gaps(span.map(|frame| time_of(clip, frame)));
        gap.map(|()| span).map_err(|gap| DocumentPath::root(Document::Clip).error(gap))
    }

    /// Its `start` and `duration` are in the source's time, and its frames and rate are the result's.
    pub(super) fn timeline(&self, clip: &Clip, [first, last]: [usize; 2]) -> Result<Timeline, Problem> {
        let fps = self.fps.unwrap_or(clip.fps);
        if !(fps > 0.0 && fps <= MAX_FPS && clip.fps > 0.0) {
            return Err(place("fps").error(format!("the frame rate must be above 0 and at most {MAX_FPS}, not {fps}")));
        }
        let (start, duration) = (time_of(clip, first), time_of(clip, last) - time_of(clip, first));
        let played = self.duration.unwrap_or(duration / self.speed.unwrap_or(1.0));
        if duration > 0.0 && !(duration / MAX_SPEED..=duration * MAX_SPEED).contains(&played) {
            let message =
                format!("{duration:.2} s cannot play in {played:.2} s: the most is {MAX_SPEED} times as fast or slow");
            return Err(place(if self.duration.is_some() { "duration" } else { "speed" }).error(message));
        }
        let (frames, joints) = (Timeline::new(0.0, played, fps).frames, clip.joints.len());
        if frames.saturating_mul(joints) > MAX_SAMPLES {
            return Err(DocumentPath::root(Document::Clip).error(format!(
                "{frames} frames of {joints} joints pass the limit of {MAX_SAMPLES} samples; trim the clip or lower its rate"
            )));
        }
        Ok(Timeline { start, duration, frames, fps })
    }

    /// The seconds of the source that one second of the result plays.
    pub(super) fn speed_on(&self, timeline: Timeline) -> f64 {
        let is_retimed = self.speed.or(self.duration).is_some() && timeline.duration > 0.0;
        if is_retimed { timeline.duration * timeline.fps / (timeline.frames - 1) as f64 } else { 1.0 }
    }
}
