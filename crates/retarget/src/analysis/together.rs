//! Analyses the performers of one take, so that they share their frames, their world and their floor.

use std::sync::Arc;

use glam::Vec3;
use rigcast_anim::Clip;
use rigcast_math::geometry::heading;
use rigcast_rig::{Character, Checked, ClipSpec, Document, DocumentPath, Problem};

use super::reference::StandingReference;
use super::{Analysis, ClipEdit, World, analyse_in};

/// Recorders that are stopped by hand differ by up to this many seconds.
const MAX_OVERRUN: f64 = 0.5;
/// Leg lengths by which the floors of one take differ through noise. Past that, a performer is up on something.
const FLOOR_NOISE: f32 = 0.15;

#[derive(Clone, Copy)]
pub struct Performance<'a> {
    pub source: &'a Arc<Character>,
    pub clip: &'a Clip,
    pub clip_spec: &'a ClipSpec,
    pub cut: &'a ClipEdit,
}

/// The frames that all have, with what is to be said of each that has others.
fn shared_frames(performances: &[Performance]) -> ([usize; 2], Vec<Vec<Problem>>) {
    let (lead, document) = (performances[0], DocumentPath::root(Document::Clip));
    let last_of = |performance: &Performance| performance.clip.timeline().frames - 1;
    let first_of = |Performance { source, clip, clip_spec, .. }: &Performance| {
        StandingReference::find(source, clip, clip_spec.calibration, &mut Vec::new()).first_frame
    };
    let shortest = performances.iter().map(last_of).min().unwrap_or(0);
    let [first, last] = lead.cut.frames.unwrap_or([0, shortest]);
    let problems_of = |own: &Performance| {
        let (name, rates) = (&own.clip.name, [own.clip.fps, lead.clip.fps]);
        let lengths = format!(
            "\"{name}\" has {} frames, and its partner \"{}\" has {}",
            last_of(own) + 1,
            lead.clip.name,
            last_of(&lead) + 1
        );
        let overrun = last_of(own).abs_diff(last_of(&lead)) as f64 / rates[0];
        if (rates[0] / rates[1] - 1.0).abs() > 1e-3 {
            vec![document.error(format!(
                "\"{name}\" has {:.2} frames a second, and its partner \"{}\" has {:.2}; export both at one rate",
                rates[0], lead.clip.name, rates[1]
            ))]
        } else if lead.cut.frames.is_some() || overrun == 0.0 {
            Vec::new()
        } else if overrun > MAX_OVERRUN {
            vec![document.error(format!("{lengths}; if they are of one take, trim the scene with `frames`"))]
        } else {
            vec![document.warning(format!("{lengths}, so the scene ends with the shorter"))]
        }
    };
    let mut problems: Vec<Vec<Problem>> = performances.iter().map(problems_of).collect();
    for (key, is_set) in [("find_loop", lead.cut.find_loop.is_some()), ("straighten", lead.cut.straighten)] {
        let message = format!("`{key}` would separate the performers of a scene; remove it for this clip");
        problems[0].extend(is_set.then(|| document.at(key).error(message)));
    }
    ([performances.iter().map(first_of).fold(first, usize::max).min(last), last], problems)
}

/// All are cut and timed as the first is.
pub fn analyse_together(performances: &[Performance]) -> Vec<Checked<Analysis>> {
    let (lead, (frames, problems)) = (performances[0], shared_frames(performances));
    if problems.iter().any(|problems| rigcast_rig::has_error(problems)) {
        return problems.into_iter().map(|problems| Checked { value: None, problems }).collect();
    }
    let rate = lead.cut.fps.unwrap_or(lead.clip.fps);
    let cut = &ClipEdit { frames: Some(frames), fps: Some(rate), ..lead.cut.clone() };
    let mut relocation = None;
    let mut analyse = |own: Performance| {
        let [space, lead_space] = [own, lead].map(|performance| performance.source.spec().space());
        let turn = lead_space.file_to_model_rotation() * space.file_to_model_rotation().inverse();
        let yaw = if space.up == lead_space.up && space.forward != lead_space.forward {
            heading(turn * Vec3::Z)
        } else {
            0.0
        };
        let analysis = analyse_in(Performance { cut, ..own }, World { yaw, relocation });
        relocation = relocation.or(analysis.value.as_ref().and_then(|analysis| analysis.relocation));
        analysis
    };
    let mut analyses: Vec<Checked<Analysis>> = performances.iter().copied().map(&mut analyse).collect();
    let floor = analyses.iter().flat_map(|analysis| &analysis.value).map(Analysis::floor).fold(f32::MAX, f32::min);
    for ((analysis, own), problems) in analyses.iter_mut().zip(performances).zip(problems) {
        let is_raised = |analysis: &Analysis| analysis.floor > floor + FLOOR_NOISE * analysis.leg_length();
        if own.clip_spec.floor.is_none() && analysis.value.as_ref().is_some_and(is_raised) {
            *analysis =
                analyse(Performance { clip_spec: &ClipSpec { floor: Some(floor), ..own.clip_spec.clone() }, ..*own });
        }
        analysis.problems.extend(problems);
    }
    analyses
}
