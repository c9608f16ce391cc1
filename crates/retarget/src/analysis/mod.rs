//! All that is learned from a source clip alone, once for all its targets.

mod contacts;
mod edit;
mod evidence;
mod foot_points;
mod grounding;
mod hands;
mod motion;
mod reference;
mod reorient;
mod sampler;

use std::sync::Arc;

use glam::Vec3;
use rigcast_anim::{Clip, Curve, JointTracks, MAX_FPS, Timeline, Track, Transform};
use rigcast_math::signal::CyclicPadding;
use rigcast_rig::{
    CalibratedRig, Character, Checked, ClipSpec, Document, DocumentPath, FrameId, ModelPose, OUT_OF_RANGE, Problem,
    has_error, is_in_range,
};
use serde::Serialize;

pub(crate) use contacts::ContactTrack;
pub use contacts::{ContactPoint, ContactSpan};
pub(crate) use foot_points::FootPoints;
pub(crate) use motion::{Keyed, Motion};
use reference::StandingReference;

/// Frames times joints. An hour of 120 Hz capture on 400 joints is within it.
const MAX_SAMPLES: usize = 200_000_000;

/// Which part of a clip is wanted, and how.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct ClipEdit {
    /// The first and last frame, numbered from zero as in the source.
    pub frames: Option<[usize; 2]>,
    pub fps: Option<f64>,
    pub mirror: bool,
    pub close_loop: bool,
}

pub struct Analysis {
    pub(crate) name: String,
    pub(crate) source: Arc<Character>,
    pub(crate) calibrated: Arc<CalibratedRig>,
    pub(crate) clip_spec: ClipSpec,
    pub(crate) timeline: Timeline,
    pub(crate) source_fps: f64,
    pub(crate) motion: Motion,
    pub(crate) curves: Vec<Curve>,
    pub(crate) floor: f32,
    pub(crate) ground_velocity: Vec3,
    pub(crate) looped: bool,
    pub(crate) contact_tracks: Vec<ContactTrack>,
}

pub fn analyse(source: &Arc<Character>, clip: &Clip, clip_spec: &ClipSpec, cut: &ClipEdit) -> Checked<Analysis> {
    let mut problems = check_settings(clip_spec, source);
    let reference = StandingReference::find(source, clip, clip_spec.calibration, &mut problems);
    let timeline = cut.timeline(clip, reference.first_frame, &mut problems);
    let Some(timeline) = timeline.filter(|_| !has_error(&problems)) else { return Checked::new(None, problems) };

    let times = timeline.sample_times();
    let mut motion = Motion::sample(&source.rig.tree, clip, &times);
    if let Some((frame, joint)) = motion.first_out_of_range() {
        let message =
            format!("\"{}\" is out of all bounds at frame {}; fix its keys", source.rig.labels[joint], frame.index());
        problems.push(DocumentPath::root(Document::Clip).error(message));
        return Checked::new(None, problems);
    }
    let (document, fps) = (DocumentPath::root(Document::Clip), timeline.fps as f32);
    let reoriented = reorient::reorient(&reference.calibrated, &mut motion, fps).join(", ");
    if !reoriented.is_empty() {
        problems.push(
            document.note(format!(
                "rotations disagree with the joints' positions, and were rebuilt from them: {reoriented}"
            )),
        );
    }
    if clip_spec.floor.is_none() {
        problems
            .extend(grounding::restore_height(&reference.calibrated, &mut motion, fps).map(|note| document.note(note)));
    }
    let key_times = timeline.key_times();
    let resample = |curve: &Curve| Curve {
        track: Track::linear(key_times.clone(), curve.track.sample_rising(&times).collect()),
        ..curve.clone()
    };
    let (mut clip_spec, mut curves): (_, Vec<Curve>) = (clip_spec.clone(), clip.curves.iter().map(resample).collect());
    if cut.mirror {
        edit::mirror(&reference.calibrated, &mut motion, &mut curves, &mut clip_spec);
    }
    if cut.close_loop {
        edit::close_loop(&reference.calibrated, &mut motion, &mut curves);
    }
    let parts = (clip.name.clone(), source.clone(), reference.calibrated);
    Checked::new(Some(Analysis::new(parts, clip_spec, timeline, clip.fps, motion, curves)), problems)
}

impl ClipEdit {
    /// How many frames an analysis of the clip will have; `None` if it will be refused.
    pub fn frames_of(&self, clip: &Clip) -> Option<usize> {
        self.timeline(clip, 0, &mut Vec::new()).map(|timeline| timeline.frames)
    }

    fn timeline(&self, clip: &Clip, first_frame: usize, problems: &mut Vec<Problem>) -> Option<Timeline> {
        let document = DocumentPath::root(Document::Clip);
        let (fps, last_frame) = (self.fps.unwrap_or(clip.fps), clip.timeline().frames - 1);
        let [first, last] = self.frames.unwrap_or([0, last_frame]);
        let fault = if !(fps > 0.0 && fps <= MAX_FPS && clip.fps > 0.0) {
            document.at("fps").error(format!("the frame rate must be above 0 and at most {MAX_FPS}, not {fps}"))
        } else if first > last || last > last_frame {
            document
                .at("frames")
                .error(format!("frames {first} to {last} are not in the clip, which has 0 to {last_frame}"))
        } else {
            let time = |frame: usize| clip.duration * frame as f64 / last_frame.max(1) as f64;
            let start = time(first.max(first_frame).min(last));
            let timeline = Timeline::new(start, time(last) - start, fps);
            if let Err(gap) = clip.check_gaps([start, time(last)]) {
                problems.push(document.error(gap));
                return None;
            } else if timeline.frames.saturating_mul(clip.joints.len()) <= MAX_SAMPLES {
                return Some(timeline);
            }
            let (frames, joints) = (timeline.frames, clip.joints.len());
            document.error(format!("{frames} frames of {joints} joints pass the limit of {MAX_SAMPLES} samples; trim the clip or lower its rate"))
        };
        problems.push(fault);
        None
    }
}

fn check_settings(clip_spec: &ClipSpec, source: &Character) -> Vec<Problem> {
    let document = DocumentPath::root(Document::Clip);
    let mut problems: Vec<Problem> =
        clip_spec.markers.iter().filter_map(|(name, marker)| marker.check(&document.at("markers").at(name))).collect();
    if !is_in_range(&clip_spec.floor) {
        problems.push(document.at("floor").error(OUT_OF_RANGE));
    }
    let limbs: Vec<&str> = source
        .rig
        .chains
        .indices()
        .filter(|&chain| source.at_rest.limb_skin(chain).is_some())
        .map(|chain| source.rig.chains[chain].name.as_str())
        .collect();
    for (chain, ranges) in &clip_spec.contacts {
        if !limbs.contains(&chain.as_str()) {
            problems.push(document.at("contacts").key(chain).unknown("leg or arm", chain, limbs.iter().copied()));
        }
        let backwards = ranges.iter().position(|[first, last]| first > last);
        problems.extend(
            backwards.map(|index| document.at("contacts").at(chain).at(index).error("a range is [first, last]")),
        );
    }
    problems
}

impl Analysis {
    pub(crate) fn new(
        (name, source, calibrated): (String, Arc<Character>, Arc<CalibratedRig>),
        clip_spec: ClipSpec,
        timeline: Timeline,
        source_fps: f64,
        motion: Motion,
        curves: Vec<Curve>,
    ) -> Self {
        let looped = motion.loops(&calibrated);
        let (floor, ground_velocity, contact_tracks) = (0.0, Vec3::ZERO, Vec::new());
        let mut analysis = Self {
            name,
            source,
            calibrated,
            clip_spec,
            timeline,
            source_fps,
            motion,
            curves,
            floor,
            ground_velocity,
            looped,
            contact_tracks,
        };
        (analysis.floor, analysis.ground_velocity, analysis.contact_tracks) = contacts::find(&analysis);
        let hands = hands::find(&analysis);
        analysis.contact_tracks.extend(hands);
        analysis
    }

    /// Its `start` is where in the source clip the first frame is read.
    pub fn timeline(&self) -> Timeline {
        self.timeline
    }

    pub fn contacts(&self) -> Vec<ContactSpan> {
        self.contact_tracks.iter().flat_map(|contact_track| contact_track.spans(&self.calibrated)).collect()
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
    pub fn ground_velocity(&self) -> Vec3 {
        self.ground_velocity
    }

    /// In metres, as the clip plays it.
    pub fn leg_length(&self) -> f32 {
        self.calibrated.leg_length
    }

    /// The motion as it is solved, on the source's skeleton: frame N is the result's frame N.
    pub fn clip(&self) -> Clip {
        let (tree, times) = (&self.source.rig.tree, self.timeline.key_times());
        let pose = |frame: FrameId| {
            let (rotation, position) = tree.rest.indices().map(|joint| self.motion.joint(frame, joint)).unzip();
            ModelPose { rotation, position }.to_locals(tree)
        };
        let poses: Vec<Vec<Transform>> = self.motion.frame_ids().map(pose).collect();
        let tracks = |joint: usize| JointTracks {
            translation: Some(Track::linear(times.clone(), poses.iter().map(|pose| pose[joint].translation).collect())),
            rotation: Some(Track::linear(times.clone(), poses.iter().map(|pose| pose[joint].rotation).collect())),
            scale: None,
        };
        let (name, joints) = (self.name.clone(), (0..tree.file_joint_count).map(tracks).collect());
        Clip { name, duration: times[times.len() - 1], fps: self.timeline.fps, joints, curves: self.curves.clone() }
    }

    /// The source's local transforms in the T-pose that was worked out for this clip.
    pub fn t_pose(&self) -> Vec<Transform> {
        self.calibrated.t_pose.to_locals(&self.source.rig.tree)
    }

    pub(crate) fn fps(&self) -> f32 {
        self.timeline.fps as f32
    }

    /// The whole frames in a time.
    pub(crate) fn frames_in(&self, seconds: f32) -> usize {
        ((seconds * self.fps() + 0.01) as usize).min(4 * self.motion.frames)
    }

    pub(crate) fn padding(&self) -> CyclicPadding {
        CyclicPadding::new(self.motion.frames, self.looped)
    }

    /// The frame of the source file that is nearest to one of this analysis's.
    pub fn source_frame(&self, frame: usize) -> usize {
        ((self.timeline.start + frame as f64 / self.timeline.fps) * self.source_fps).round() as usize
    }

    /// Where a frame of the source file falls among this analysis's frames.
    pub(crate) fn frame_of(&self, source_frame: usize) -> f32 {
        ((source_frame as f64 / self.source_fps - self.timeline.start) * self.timeline.fps) as f32
    }
}
