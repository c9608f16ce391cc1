//! Traces each failed check to the layer at fault, and to the key to edit.
//!
//! A fault shows in every later layer, so a symptom is attributed to the earliest cause that can account for it.

mod blame;
mod contact_causes;
mod rig_defects;
mod suspects;

use std::sync::Arc;

use rigcast_retarget::stack::StackSpec;
use rigcast_rig::{Document, Key, MapSpec, Part, RigSpec};

use crate::{Check, Layer, Limits, Measure, Measured};
pub(crate) use rig_defects::{RigDefect, inspect};

/// Findings that have no figure, by the names that they are reported and waived under.
pub const UNMEASURED: [&str; 6] = ["facing", "scale", "hierarchy", "sides", "chain", "stack"];

#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub source: &'a RigSpec,
    pub target: &'a RigSpec,
    pub map: &'a MapSpec,
    pub stack: &'a StackSpec,
    /// Those of the stack that are in use.
    pub profiles: &'a [String],
    pub lod: u32,
    /// The clip's figures under another stack.
    pub measure_with: &'a dyn Fn(&StackSpec) -> Option<Arc<Measured>>,
}

/// An edit that is known to fix a finding.
#[derive(Clone, Debug, PartialEq)]
pub enum Fix {
    /// Sets a top-level key.
    Set { document: Document, key: String, value: serde_json::Value },
    /// Takes a chain's line out of the map, so that it pairs by name.
    Unmap { chain: String },
    /// Exchanges the joints of each pair of chains that a rig has.
    SwapChains { document: Document, pairs: Vec<[String; 2]> },
    /// Adds an op of this type to the stack, where the default stack has it.
    AddOp { kind: String },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cause {
    pub layer: Layer,
    /// [`Document::Clip`] with no path is the source file itself.
    pub document: Document,
    pub path: Vec<Key>,
    pub description: String,
    pub advice: String,
    pub fixes: Vec<Fix>,
    /// Whether nothing is set wrong, so that a waiver is a fair answer.
    pub suggests_waiver: bool,
}

impl Cause {
    fn new(
        layer: Layer,
        document: Document,
        path: &[&str],
        description: impl Into<String>,
        advice: impl Into<String>,
    ) -> Self {
        let path = path.iter().map(|&key| key.into()).collect();
        Self {
            layer,
            document,
            path,
            description: description.into(),
            advice: advice.into(),
            fixes: Vec::new(),
            suggests_waiver: false,
        }
    }

    fn or_waive(self) -> Self {
        Self { suggests_waiver: true, ..self }
    }

    fn fixed_by(self, fixes: impl IntoIterator<Item = Fix>) -> Self {
        Self { fixes: fixes.into_iter().collect(), ..self }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Diagnosis {
    /// A [`Check`]'s name, or one of [`UNMEASURED`].
    pub check: &'static str,
    pub part: String,
    pub frames: Vec<[usize; 2]>,
    /// The figure and its limit.
    pub figure: Option<[f32; 2]>,
    pub message: String,
    pub cause: Cause,
}

/// A figure that is over its limit.
struct Failure<'a> {
    measure: &'a Measure,
    /// All the figures of its clip.
    measured: &'a Measured,
    limit: f32,
}

/// Earliest layer first. `more` are figures that involve another clip.
pub fn diagnose(measured: &Measured, more: &[Measure], limits: &Limits, setup: &Setup) -> Vec<Diagnosis> {
    let whole = vec![[0, measured.sampling.frames - 1]];
    let plain = |(check, cause): (&'static str, Cause)| Diagnosis {
        check,
        part: String::new(),
        frames: whole.clone(),
        figure: None,
        message: cause.description.clone(),
        cause,
    };
    let defects = measured.defects.iter().map(|defect| (defect.check(), defect.cause(setup)));
    let mut diagnoses: Vec<Diagnosis> = defects.chain(blame::gaps(setup)).map(plain).collect();
    diagnoses.sort_by_key(|diagnosis| diagnosis.cause.layer);
    for measure in measured.measures.iter().chain(more).filter(|measure| measure.value() > limits.of(measure.check)) {
        let (check, limit) = (measure.check, limits.of(measure.check));
        let frames = measure.frames_over(limit, measured.sampling);
        let own = blame::cause(&Failure { measure, measured, limit }, setup);
        let earlier = diagnoses.iter().filter(|earlier| accounts_for(earlier, measure, &frames, own.layer));
        let cause = earlier.min_by_key(|earlier| earlier.cause.layer).map_or(own, |earlier| earlier.cause.clone());
        let message = format!("{} {} {}", measure.part, check.symptom(), check.show(measure.value()));
        diagnoses.push(Diagnosis {
            check: check.name(),
            part: measure.part.clone(),
            frames,
            figure: Some([measure.value(), limit]),
            message,
            cause,
        });
    }
    // Whatever a glitch causes is reported once, against the source.
    let glitch = Check::Glitch.name();
    diagnoses.retain(|diagnosis| {
        diagnosis.check == glitch || (diagnosis.cause.layer, diagnosis.cause.document) != (Layer::Asset, Document::Clip)
    });
    diagnoses.sort_by_key(|diagnosis| diagnosis.cause.layer);
    diagnoses
}

fn accounts_for(earlier: &Diagnosis, measure: &Measure, frames: &[[usize; 2]], own: Layer) -> bool {
    const NEAR: usize = 8;
    if earlier.check == Check::Glitch.name() {
        let near = |&[first, last]: &[usize; 2]| {
            earlier.frames.iter().any(|glitch| glitch[0] <= first + NEAR && last <= glitch[1] + NEAR)
        };
        return frames.iter().all(near);
    }
    let is_leg = |part: &str| matches!(Part::from_chain_name(part), Some(Part::Leg(_))) || part == "pelvis";
    let same_half = earlier.part.is_empty() || is_leg(&earlier.part) == is_leg(&measure.chain);
    match earlier.cause.layer {
        // Heading is read from the legs, so it means nothing while they are on the wrong sides.
        Layer::Chain if earlier.check == "sides" && own == Layer::Root => true,
        _ if measure.check == Check::Glitch || earlier.cause.layer >= own => false,
        // These spoil nothing but their own part.
        _ if [Check::Dropped, Check::Fingers, Check::Head, Check::Hover]
            .iter()
            .any(|own| own.name() == earlier.check) =>
        {
            earlier.part == measure.part
        }
        Layer::Asset => earlier.figure.is_none() || same_half,
        // A pelvis that is out of place bends no limb before IK, unless it fails to turn as well.
        Layer::Root => own == Layer::Contact || is_leg(&measure.chain) || measure.chain == Part::Spine.chain_name(),
        Layer::Chain | Layer::Pose => same_half && (own == Layer::Contact || earlier.figure.is_none()),
        Layer::Contact | Layer::Tuning => false,
    }
}
