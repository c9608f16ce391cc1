//! Every measurement of one clip on one target. Limits play no part here, so the result can be cached.

mod contacts;
mod feet;
mod hands;
mod limbs;
mod path;
mod seam;
mod series;

use rigcast_anim::Clip;
use rigcast_retarget::bake::HandTarget;
use serde::{Deserialize, Serialize};

use crate::body::{Body, SampledBody, model_world};
use crate::diagnose::{RigDefect, inspect};
use crate::{Check, Fingerprint, Sampling, Skin, Trial};
pub use feet::FootTrace;
pub(crate) use limbs::AimError;
pub use series::Measure;
pub(crate) use series::runs;

pub(crate) struct Case<'a> {
    pub trial: &'a Trial<'a>,
    /// On the target's skeleton.
    pub result: &'a Clip,
    /// The result as it stood before any IK, where faults of pose and map show undisguised.
    pub before_ik: Option<&'a Clip>,
    pub hand_targets: &'a [HandTarget],
    /// Travel and heading were taken out on purpose, so the feet are meant to slide.
    pub in_place: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measured {
    pub sampling: Sampling,
    pub measures: Vec<Measure>,
    pub feet: Vec<FootTrace>,
    pub fingerprint: Fingerprint,
    pub(crate) aim_errors: Vec<AimError>,
    /// The figures of pelvis and limbs before any IK, each with its part.
    pub(crate) before_ik: Vec<(Check, f32, String)>,
    pub(crate) defects: Vec<RigDefect>,
    /// The source's, then the target's.
    ends: [seam::Ends; 2],
}

struct Pairing<'a> {
    case: &'a Case<'a>,
    source: &'a SampledBody<'a>,
    target: &'a SampledBody<'a>,
    skin: &'a Skin,
}

impl Pairing<'_> {
    fn source_chain<'n>(&'n self, target_chain: &'n str) -> Option<&'n str> {
        self.case.trial.map.source_of(target_chain)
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
    let Trial { analysis, skin, .. } = *case.trial;
    let (motion, timeline) = (analysis.clip(), analysis.timeline());
    let sampling = Sampling { fps: timeline.fps, frames: timeline.frames };
    let (source_body, target_body) = (Body::new(case.trial.source), Body::new(case.trial.target));
    let (mut source, target) =
        (SampledBody::new(&source_body, &motion, sampling), SampledBody::new(&target_body, case.result, sampling));
    source.neutral = model_world(case.trial.source, &analysis.t_pose());
    (source.floor, source.leg) = (analysis.floor(), analysis.leg_length());
    let pair = Pairing { case, source: &source, target: &target, skin };

    let (mut measures, mut aim_errors, mut early) = (Vec::new(), Vec::new(), Vec::new());
    if let Some(sampled) = case.before_ik.map(|clip| SampledBody::new(&target_body, clip, sampling)) {
        (measures, aim_errors) = limbs::directions(Check::Aim, &source, &sampled, case.in_place).into_iter().unzip();
        path::measure(&Pairing { target: &sampled, ..pair }, &mut early);
        limbs::measure(&Pairing { target: &sampled, ..pair }, &mut early);
    }
    let before_ik = early.into_iter().map(|measure| (measure.check, measure.value(), measure.part)).collect();
    path::measure(&pair, &mut measures);
    limbs::measure(&pair, &mut measures);
    hands::measure(&pair, &mut measures);
    let feet = feet::measure(&pair, &mut measures);
    let (defects, ends) = (inspect(&source, &target, skin), [&source, &target].map(seam::Ends::of));
    let fingerprint = Fingerprint::of(case.trial.target, case.result, sampling);
    let mut measured = Measured { sampling, measures, feet, fingerprint, aim_errors, before_ik, defects, ends };
    if analysis.loops() && sampling.frames > 2 {
        measured.measures.extend(measured.seam_into(&measured, "the loop"));
    }
    measured.measures.sort_by_key(|measure| measure.check);
    measured
}

impl Measured {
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
