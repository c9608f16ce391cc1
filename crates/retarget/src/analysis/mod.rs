//! All that is learned from a source clip alone, once for all its targets.

mod close_loop;
mod contacts;
mod course;
mod drift;
mod edit;
mod evidence;
mod find_loop;
mod foot_points;
mod grounding;
mod hands;
mod mirror;
mod motion;
mod props;
mod reference;
mod reorient;
mod sampler;
mod seats;
mod spikes;
mod terrain;
mod together;

use std::collections::HashSet;
use std::sync::Arc;

use glam::Vec3;
use rigcast_anim::{Clip, Curve, JointTracks, Keyable, Timeline, Track, Transform};
use rigcast_math::signal::{CyclicPadding, Sample, smooth_path};
use rigcast_rig::{
    CalibratedRig, Character, Checked, ClipSpec, Document, DocumentPath, FrameId, ModelPose, OUT_OF_RANGE, Problem,
    has_error, is_in_range,
};

pub(crate) use contacts::ContactTrack;
pub use contacts::{ContactPoint, ContactSpan};
use course::Relocation;
pub use edit::{ClipEdit, Start};
pub(crate) use foot_points::FootPoints;
pub use mirror::opposite;
pub(crate) use mirror::twins;
pub(crate) use motion::{Keyed, Motion};
pub(crate) use props::{Hold, Prop};
use reference::StandingReference;
pub use together::{Performance, analyse_together};

use crate::footing::FootingTrack;

/// Each name of an event gets a curve.
const MAX_EVENT_NAMES: usize = 256;

pub struct Analysis {
    pub(crate) name: String,
    pub(crate) source: Arc<Character>,
    pub(crate) calibrated: Arc<CalibratedRig>,
    pub(crate) clip_spec: ClipSpec,
    /// Its `start` and `duration` are in the source's time.
    pub(crate) timeline: Timeline,
    pub(crate) source_fps: f64,
    /// The last frame of the whole take.
    pub(crate) last_source_frame: usize,
    /// The seconds of the source that one second of the result plays.
    pub(crate) speed: f64,
    pub(crate) is_mirrored: bool,
    /// What `start` did to it.
    relocation: Option<Relocation>,
    pub(crate) motion: Motion,
    pub(crate) curves: Vec<Curve>,
    pub(crate) floor: f32,
    pub(crate) ground_velocity: Vec3,
    pub(crate) looped: bool,
    pub(crate) contact_tracks: Vec<ContactTrack>,
}

pub fn analyse(source: &Arc<Character>, clip: &Clip, clip_spec: &ClipSpec, cut: &ClipEdit) -> Checked<Analysis> {
    analyse_in(Performance { source, clip, clip_spec, cut }, World::default())
}

/// What a performer takes over from the first of a scene, so as to stay in one world with it.
#[derive(Clone, Copy, Default)]
struct World {
    /// Radians from the way that its own rig faces to the way that the first's does.
    yaw: f32,
    relocation: Option<Relocation>,
}

fn analyse_in(Performance { source, clip, clip_spec, cut }: Performance, world: World) -> Checked<Analysis> {
    let mut problems = check_settings(clip_spec, source);
    let reference = StandingReference::find(source, clip, clip_spec.calibration, &mut problems);
    let (document, calibrated) = (DocumentPath::root(Document::Clip), &*reference.calibrated);
    // A loop is looked for at the source's own rate, and may then take any time.
    let widest = if cut.find_loop.is_some() { &ClipEdit::default() } else { cut };
    let span = cut.span(clip, reference.first_frame).and_then(|span| widest.timeline(clip, span).map(|_| span));
    let span = span.map_err(|problem| problems.push(problem));
    let Some(mut span) = span.ok().filter(|_| !has_error(&problems)) else { return Checked::new(None, problems) };

    let cleans = !cut.stays_raw;
    let times = span.map(|frame| edit::time_of(clip, frame));
    let cleaned = (cleans && !calibrated.is_skinned()).then(|| spikes::remove(calibrated, clip, times)).flatten();
    problems.extend(cleaned.as_ref().map(|(_, note)| document.note(note)));
    let clip = cleaned.as_ref().map_or(clip, |(clip, _)| clip);
    if cut.find_loop.is_some() {
        let Some(found) = find_loop::find_loop(calibrated, clip, span, cut.straighten) else {
            let message =
                format!("these frames are too few for a loop, which takes {} s or more", find_loop::MIN_SECONDS);
            problems.push(document.at("find_loop").error(message));
            return Checked::new(None, problems);
        };
        span = found.frames;
        let (place, frames) = (document.at("find_loop"), format!("frames {} to {}", span[0], span[1]));
        problems.push(if found.repeats {
            place.note(format!("the loop of \"{}\" is {frames}", clip.name))
        } else {
            place.warning(format!(
                "nothing repeats here in \"{}\"; {frames} come nearest, and were made to loop",
                clip.name
            ))
        });
    }
    let Ok(timeline) = cut.timeline(clip, span).map_err(|problem| problems.push(problem)) else {
        return Checked::new(None, problems);
    };

    let (times, speed) = (timeline.sample_times(), cut.speed_on(timeline));
    let mut motion = Motion::sample(&source.rig.tree, clip, &times);
    if let Some((frame, joint)) = motion.first_out_of_range() {
        let message = format!(
            "\"{}\" has an impossibly large position at frame {}; fix its keys",
            source.rig.labels[joint],
            frame.index()
        );
        problems.push(DocumentPath::root(Document::Clip).error(message));
        return Checked::new(None, problems);
    }
    let fps = (timeline.fps / speed) as f32;
    let reoriented = reorient::reorient(calibrated, &mut motion, fps).join(", ");
    if !reoriented.is_empty() {
        problems.push(
            document.note(format!(
                "rotations disagree with the joints' positions, and were rebuilt from them: {reoriented}"
            )),
        );
    }
    if clip_spec.floor.is_none() {
        let notes = grounding::restore_height(calibrated, &mut motion, fps, cleans);
        problems.extend(notes.into_iter().map(|note| document.note(note)));
    }
    if world.yaw != 0.0 {
        Relocation { yaw: world.yaw, ..Relocation::default() }.apply(calibrated, &mut motion);
    }
    let key_times = timeline.key_times();
    let resample = |curve: &Curve| Curve {
        track: Track::linear(key_times.clone(), curve.track.sample_rising(&times).collect()),
        ..curve.clone()
    };
    let (mut clip_spec, mut curves): (_, Vec<Curve>) = (clip_spec.clone(), clip.curves.iter().map(resample).collect());
    if cut.mirror {
        mirror::mirror(calibrated, &mut motion, &mut curves, &mut clip_spec);
    }
    if cut.straighten {
        course::straighten(calibrated, &mut motion, fps);
    }
    if cut.closes_loop() {
        close_loop::close_loop(calibrated, &mut motion, &mut curves, fps);
    }
    let to_origin = || course::to_origin(calibrated, &motion, cut.straighten || motion.loops(calibrated));
    let relocation = world.relocation.or_else(|| (cut.start == Start::Origin).then(to_origin));
    relocation.inspect(|relocation| relocation.apply(calibrated, &mut motion));
    let parts = (clip.name.clone(), source.clone(), reference.calibrated);
    let analysis = Analysis::new(parts, clip_spec, timeline, [clip.fps, speed], motion, curves);
    let last_source_frame = clip.timeline().frames - 1;
    Checked::new(Some(Analysis { is_mirrored: cut.mirror, last_source_frame, relocation, ..analysis }), problems)
}

fn check_settings(clip_spec: &ClipSpec, source: &Character) -> Vec<Problem> {
    let document = DocumentPath::root(Document::Clip);
    let mut problems: Vec<Problem> =
        clip_spec.markers.iter().filter_map(|(name, marker)| marker.check(&document.at("markers").at(name))).collect();
    let names: HashSet<_> = clip_spec.events.iter().map(|event| (&event.name, &event.chain)).collect();
    if names.len() > MAX_EVENT_NAMES {
        problems.push(document.at("events").error(format!("a clip's events have at most {MAX_EVENT_NAMES} names")));
    }
    for (index, event) in clip_spec.events.iter().enumerate() {
        problems.extend(event.check(&document.at("events").at(index)));
    }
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
        [source_fps, speed]: [f64; 2],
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
            speed,
            last_source_frame: motion.frames - 1,
            is_mirrored: false,
            relocation: None,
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
        let held = (self.timeline.frames - 1) as f64 / self.timeline.fps;
        Timeline {
            duration: if self.timeline.duration > 0.0 { self.timeline.duration / self.speed } else { held },
            ..self.timeline
        }
    }

    pub fn source(&self) -> &Arc<Character> {
        &self.source
    }

    pub fn contacts(&self) -> Vec<ContactSpan> {
        self.contact_tracks.iter().flat_map(|contact_track| contact_track.spans(&self.calibrated)).collect()
    }

    /// The ground under each leg, where that is not the floor throughout.
    pub fn footings(&self) -> Vec<FootingTrack> {
        let track = |track: &ContactTrack| FootingTrack {
            chain: self.calibrated.rig.chains[track.chain].name.clone(),
            footings: track.footings.clone(),
        };
        self.contact_tracks.iter().filter(|track| !track.footings.is_empty()).map(track).collect()
    }

    /// The height of the floor that the source moves on, in model space.
    pub fn floor(&self) -> f32 {
        self.floor
    }

    /// Whether the last frame is the first again, travel aside.
    pub fn loops(&self) -> bool {
        self.looped
    }

    /// Metres that the ground moves, in a second of the source, under a clip that runs in place.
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
        let poses: Vec<Vec<Transform>> = self.motion.frame_ids().map(|frame| self.locals(frame)).collect();
        let tracks = |joint: usize| JointTracks {
            translation: Some(Track::linear(times.clone(), poses.iter().map(|pose| pose[joint].translation).collect())),
            rotation: Some(Track::linear(times.clone(), poses.iter().map(|pose| pose[joint].rotation).collect())),
            scale: None,
        };
        let (name, joints) = (self.name.clone(), (0..tree.file_joint_count).map(tracks).collect());
        Clip { name, duration: times[times.len() - 1], fps: self.timeline.fps, joints, curves: self.curves.clone() }
    }

    fn locals(&self, frame: FrameId) -> Vec<Transform> {
        let tree = &self.source.rig.tree;
        let (rotation, position) = tree.rest.indices().map(|joint| self.motion.joint(frame, joint)).unzip();
        ModelPose { rotation, position }.to_locals(tree)
    }

    /// The pose that [`Self::clip`] has at a frame, or between two.
    pub fn pose_at(&self, frame: f64) -> Vec<Transform> {
        let first = FrameId::new(frame as usize).min(self.motion.last_frame());
        let (mut pose, share) = (self.locals(first), frame.fract() as f32);
        if share > 0.0 && first < self.motion.last_frame() {
            for (own, next) in pose.iter_mut().zip(self.locals(first + 1)) {
                own.translation = own.translation.between(next.translation, share);
                own.rotation = own.rotation.between(next.rotation, share);
            }
        }
        pose
    }

    /// The source's local transforms in the T-pose that was worked out for this clip.
    pub fn t_pose(&self) -> Vec<Transform> {
        self.calibrated.t_pose.to_locals(&self.source.rig.tree)
    }

    /// Frames in a second of the source. Ops go by this, so that a retimed clip has the same poses.
    pub(crate) fn fps(&self) -> f32 {
        (self.timeline.fps / self.speed) as f32
    }

    /// The whole frames in a time.
    pub(crate) fn frames_in(&self, seconds: f32) -> usize {
        ((seconds * self.fps() + 0.01) as usize).min(4 * self.motion.frames)
    }

    pub(crate) fn padding(&self) -> CyclicPadding {
        CyclicPadding::new(self.motion.frames, self.looped)
    }

    /// Smooths what is left of a path once its steady drift is out, so that a loop stays one.
    pub(crate) fn smoothed_path<T: Sample>(&self, values: &[T], seconds: f32) -> Vec<T> {
        let last = values.len() - 1;
        let drift = |frame: usize| (values[last] - values[0]) * (frame as f32 / last.max(1) as f32);
        let sway: Vec<T> = values.iter().enumerate().map(|(frame, &value)| value - drift(frame)).collect();
        let sway = self.padding().filter(&sway, |sway| smooth_path(sway, self.frames_in(seconds)));
        sway.into_iter().enumerate().map(|(frame, sway)| sway + drift(frame)).collect()
    }

    /// Where its first frame is among the source file's frames, and how many of those pass from one frame to the next.
    pub fn source_clock(&self) -> [f64; 2] {
        [self.timeline.start, self.speed / self.timeline.fps].map(|seconds| seconds * self.source_fps)
    }

    /// The frame of the source file that is nearest to one of this analysis's.
    pub fn source_frame(&self, frame: usize) -> usize {
        ((self.timeline.start + frame as f64 * self.speed / self.timeline.fps) * self.source_fps).round() as usize
    }

    /// Where a frame of the source file falls among this analysis's frames.
    pub(crate) fn frame_of(&self, source_frame: usize) -> f32 {
        self.frame_at(source_frame as f64 / self.source_fps)
    }

    /// The same for a time in the source file.
    pub(crate) fn frame_at(&self, seconds: f64) -> f32 {
        ((seconds - self.timeline.start) * self.timeline.fps / self.speed) as f32
    }

    /// The same for a moment that is given in either way.
    pub(crate) fn moment(&self, source_frame: Option<usize>, seconds: Option<f64>) -> Option<f32> {
        source_frame.map(|frame| self.frame_of(frame)).or(seconds.map(|seconds| self.frame_at(seconds)))
    }

    /// A warning if what begins at this frame of the analysis would come after the end of the whole take.
    pub(crate) fn check_begins(&self, frame: f32, place: &DocumentPath) -> Option<Problem> {
        let (last, seconds) = (self.last_source_frame, self.last_source_frame as f64 / self.source_fps);
        let message = || format!("this comes after the end of \"{}\", at frame {last} or {seconds:.2} s", self.name);
        (frame > self.frame_of(last) + 0.5).then(|| place.warning(message()))
    }

    /// As [`Self::moment`], for both ends of a range.
    pub(crate) fn range(&self, frames: Option<[usize; 2]>, seconds: Option<[f64; 2]>) -> Option<[f32; 2]> {
        let end = |end: usize| self.moment(frames.map(|frames| frames[end]), seconds.map(|seconds| seconds[end]));
        Some([end(0)?, end(1)?])
    }
}
