//! Every measurement of one clip on one target. Limits play no part here, so the result can be cached.

mod contacts;
mod dropped;
mod extremities;
mod feet;
mod ground;
mod jitter;
mod limbs;
mod markers;
mod partners;
mod path;
mod penetration;
mod props;
mod seam;
mod seats;
mod series;
mod stances;
mod steps;
mod touches;

use rigcast_anim::Clip;
use rigcast_retarget::bake::{Ground, Miss, Solved};
use serde::{Deserialize, Serialize};

use crate::body::Body;
use crate::diagnose::{RigDefect, inspect};
use crate::sampled::{Motion, SampledBody};
use crate::skin::SkinPart;
use crate::{Check, Fingerprint, Sampling, Trial};
pub use contacts::Contact;
pub use feet::FootTrace;
pub(crate) use limbs::AimError;
pub use penetration::penetrating_points;
pub use seam::ClipStarts;
pub(crate) use seats::SEAT;
pub use series::Measure;
pub(crate) use series::runs;

/// The part that a loop's own seam goes by.
pub(crate) const LOOP: &str = "the loop";

pub(crate) struct Case<'a> {
    pub trial: &'a Trial<'a>,
    /// On the target's skeleton.
    pub result: &'a Clip,
    /// The result as it stood before any IK, where faults of pose and map show undisguised.
    pub before_ik: Option<&'a Clip>,
    pub solved: &'a Solved,
}

/// What makes a result depart from its source on purpose.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Direction {
    Adjustment,
    Seat,
    Ground,
    Style,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measured {
    pub sampling: Sampling,
    pub measures: Vec<Measure>,
    pub feet: Vec<FootTrace>,
    /// In order of their first frames.
    pub contacts: Vec<Contact>,
    /// The solve's own report.
    pub misses: Vec<Miss>,
    pub fingerprint: Fingerprint,
    pub(crate) aim_errors: Vec<AimError>,
    /// The figures of pelvis and limbs before any IK, each with its part.
    pub(crate) before_ik: Vec<(Check, f32, String)>,
    /// The figures with no direction, each with its part, and the first direction that it has; empty where it has none.
    pub(crate) undirected: Vec<(Check, f32, String)>,
    pub(crate) direction: Option<Direction>,
    /// The frames of the source that the first and last frame are.
    source_span: [usize; 2],
    pub(crate) defects: Vec<RigDefect>,
    /// The source's, then the target's.
    ends: [seam::Ends; 2],
    /// Whether it was put on a ground or a seat, which other clips are not.
    is_placed: bool,
}

struct Pairing<'a> {
    case: &'a Case<'a>,
    source: &'a SampledBody<'a>,
    target: &'a SampledBody<'a>,
}

impl Pairing<'_> {
    fn source_chain<'n>(&'n self, target_chain: &'n str) -> Option<&'n str> {
        self.case.trial.map.source_of(target_chain)
    }

    /// How much longer the target's legs are for its height, if they are. It magnifies whatever the source's feet do.
    fn leg_growth(&self) -> f32 {
        (self.target.to_cm() / self.target.to_leg_cm() * self.source.to_leg_cm() / self.source.to_cm()).max(1.0)
    }

    /// The place among the source's parts of the skin that one of the target's follows.
    fn source_part(&self, part: &SkinPart) -> Option<usize> {
        let chain = if part.chain.is_empty() { "" } else { self.source_chain(&part.chain)? };
        self.source.body.skin.parts.iter().position(|own| own.region == part.region && own.chain == chain)
    }

    /// The stances that the clip's author gave, which stand in for those that would be found.
    fn given_contacts(&self, source_chain: &str) -> Option<Vec<bool>> {
        let Trial { clip_spec, analysis, .. } = self.case.trial;
        if clip_spec.contacts.is_empty() {
            return None;
        }
        let (step, mut planted) = (self.target.sampling.step(), vec![false; self.target.samples().end]);
        for span in analysis.contacts().iter().filter(|span| span.chain == source_chain) {
            let within =
                planted.iter_mut().take(span.frames.end.div_ceil(step)).skip(span.frames.start.div_ceil(step) + 1);
            within.for_each(|flag| *flag = true);
        }
        Some(planted)
    }
}

pub(crate) fn measure(case: &Case) -> Measured {
    let Trial { analysis, source_skin, skin, .. } = *case.trial;
    let timeline = analysis.timeline();
    let sampling = Sampling { fps: timeline.fps, frames: timeline.frames };
    let (source_body, target_body) = (Body::new(case.trial.source, source_skin), Body::new(case.trial.target, skin));
    let mut source = SampledBody::new(&source_body, Motion::Source(analysis), sampling);
    let mut target = SampledBody::new(&target_body, Motion::Result(case.result), sampling);
    (source.ground, target.ground) = (analysis.footings(), case.solved.footings.clone());
    let pair = Pairing { case, source: &source, target: &target };

    let (mut measures, mut aim_errors, mut early) = (Vec::new(), Vec::new(), Vec::new());
    let plain = case.before_ik.map(|clip| SampledBody::new(&target_body, Motion::Result(clip), sampling));
    if let Some(plain) = &plain {
        (measures, aim_errors) =
            limbs::directions(Check::Aim, &source, plain, case.solved.in_place).into_iter().unzip();
        for measure in [path::measure, limbs::measure, extremities::measure] {
            measure(&Pairing { target: plain, ..pair }, &mut early);
        }
    }
    let before_ik = early.into_iter().map(|measure| (measure.check, measure.value(), measure.part)).collect();
    for measure in [
        path::measure,
        limbs::measure,
        extremities::measure,
        dropped::measure,
        markers::measure,
        penetration::measure,
        jitter::measure,
    ] {
        measure(&pair, &mut measures);
    }
    steps::measure(&pair, plain.as_ref(), &mut measures);
    let (feet, mut contacts) = (feet::measure(&pair, &mut measures), contacts::planted(&pair));
    ground::measure(&pair, &mut measures, &mut contacts);
    for measure in [touches::measure, partners::measure, props::measure, seats::measure] {
        measure(&pair, &mut measures, &mut contacts);
    }
    contacts.sort_by_key(|contact| contact.frames);
    let (defects, ends) =
        (inspect(&source, &target), [seam::Ends::of(&source, pair.leg_growth()), seam::Ends::of(&target, 1.0)]);
    let (fingerprint, misses) = (Fingerprint::of(case.trial.target, case.result, sampling), case.solved.misses.clone());
    let mut measured = Measured {
        sampling,
        measures,
        feet,
        contacts,
        misses,
        fingerprint,
        aim_errors,
        before_ik,
        undirected: Vec::new(),
        direction: None,
        source_span: [0, timeline.frames - 1].map(|frame| analysis.source_frame(frame)),
        defects,
        ends,
        is_placed: case.trial.options.ground.is_some() || !case.solved.seats.is_empty(),
    };
    // A cycle that crosses a mesh ends on other ground than it began on.
    let is_on_mesh = matches!(case.trial.options.ground, Some(Ground::Mesh(_)));
    if analysis.loops() && sampling.frames > 2 && !is_on_mesh {
        measured.measures.extend(measured.seam_into(&measured, LOOP));
    }
    measured.measures.sort_by_key(|measure| measure.check);
    measured
}

impl Measured {
    /// Likeness is judged with no direction where that is better. An adjustment or a seat may also end a contact. None
    /// excuses skin in the floor or the body, a slide or a pop.
    pub(crate) fn let_off(&mut self, undirected: &Self, direction: Direction) {
        use Check::{Dropped, Fingers, Float, Hand, Head, Heading, Height, Hover, Limb, SelfContact, Step};
        self.undirected = undirected.measures.iter().map(|own| (own.check, own.value(), own.part.clone())).collect();
        self.direction = Some(direction);
        let is_adjusted = matches!(direction, Direction::Adjustment | Direction::Seat);
        for measure in &mut self.measures {
            let is_meant = matches!(measure.check, Height | Heading | Limb | Dropped | Head | Hand | Fingers | Step)
                || is_adjusted && matches!(measure.check, Float | Hover | SelfContact);
            let is_same = |other: &&Measure| (other.check, &other.part) == (measure.check, &measure.part);
            if let Some(better) =
                undirected.measures.iter().find(is_same).filter(|other| is_meant && other.value() < measure.value())
            {
                *measure = better.clone();
            }
        }
    }

    pub(crate) fn source_frame(&self, frame: usize) -> usize {
        let [first, last] = self.source_span;
        first + (frame * (last - first)) / self.sampling.frames.saturating_sub(1).max(1)
    }

    /// The part that does worst at a check.
    pub fn worst(&self, check: Check) -> Option<&Measure> {
        self.measures.iter().filter(|measure| measure.check == check).max_by(|a, b| a.value().total_cmp(&b.value()))
    }

    /// Over all parts, and all samples in which the check applies.
    pub fn mean(&self, check: Check) -> Option<f32> {
        let parts = || self.measures.iter().filter(move |measure| measure.check == check);
        let count: usize = parts().map(|part| part.count).sum();
        (count > 0).then(|| parts().map(|part| part.mean * part.count as f32).sum::<f32>().max(0.0) / count as f32)
    }
}
