//! Chooses the rig that a clip takes.

use std::sync::Arc;

use rigcast_anim::Skeleton;
use rigcast_autorig::{NameMatch, adapt, match_joints, mentioned_joints};
use rigcast_config::{Diagnostic, Severity};
use rigcast_rig::{RigSpec, joint_labels, nearest_joint_name};

use super::rigs::Rig;
use crate::Key;
use crate::asset_info::Contents;
use crate::naming::is_typo;

/// How well a rig matches one hierarchy.
pub(crate) struct RigMatch {
    pub rig: Arc<Rig>,
    /// The rig with this hierarchy's own names. `None` for a near miss, which is kept for its diagnostics.
    pub spec: Option<RigSpec>,
    pub key: Key,
    /// Names of the rig's that the hierarchy lacks.
    pub diagnostics: Vec<Diagnostic>,
    /// What messages call it: the rig's name, or a file that it fits only in part.
    pub label: String,
    score: f32,
    is_target: bool,
}

impl RigMatch {
    /// Scores this close are a tie: they differ only by the joints that no chain covers.
    const TIE_MARGIN: f32 = 0.049;
    const MAX_NAMED: usize = 6;

    /// `example` is a source file of that hierarchy.
    pub fn new(rig: &Arc<Rig>, hierarchy: &Skeleton, example: &str, is_target: bool) -> Option<Self> {
        let spec = rig.spec()?;
        let (mentioned, labels) = (mentioned_joints(spec), joint_labels(hierarchy));
        let found = match_joints(&mentioned, hierarchy);
        let is_met = |name: &String| found.get(name).is_some_and(|(_, likeness)| *likeness != NameMatch::Loose);
        let share = mentioned.iter().filter(|name| is_met(name)).count() as f32 / mentioned.len() as f32;
        let adapted = adapt(spec, hierarchy);
        if adapted.is_none() && (share < 0.75 || is_target) {
            return None;
        }
        let mut unused: Vec<Option<&str>> = labels.iter().map(|label| Some(label.as_str())).collect();
        mentioned.iter().filter(|name| is_met(name)).for_each(|name| unused[found[name].0] = None);
        let name_problem = |name: &String| {
            let loose = found.get(name).map(|(joint, _)| labels[*joint].as_str());
            let near = loose.or_else(|| nearest_joint_name(name, unused.iter().flatten().copied()));
            let is_mistake = adapted.is_none() || loose.is_none() && near.is_some_and(|near| is_typo(name, near));
            let problem = Diagnostic::new(
                if is_mistake { Severity::Error } else { Severity::Warning },
                format!("no joint \"{name}\""),
            );
            let problem =
                Diagnostic { suggestion: near.map(str::to_owned), ..problem.at(rig.document.locate_text(name)) };
            (is_mistake || loose.is_some()).then_some(problem)
        };
        let mut diagnostics = Vec::new();
        // A rig with an asset is checked against that, so names that differ here are no mistakes.
        if share >= 0.75 && (rig.asset.is_none() || adapted.is_none()) {
            diagnostics
                .extend(mentioned.iter().filter(|name| !is_met(name)).filter_map(name_problem).take(Self::MAX_NAMED));
        }
        if diagnostics.is_empty() {
            let warnings = adapted.iter().flat_map(|adapted| &adapted.warnings);
            let help = format!(
                "if such clips look wrong, give them a rig of their own: `rigcast rig new \"{example}\" --for source`"
            );
            diagnostics.extend(warnings.map(|warning| {
                Diagnostic::warning(format!("on {example}: {warning}")).in_file(&rig.document.file).with_help(&help)
            }));
        }
        // A rig with a typo must not lose its clips to another that happens to fit.
        let is_mistyped = diagnostics.iter().any(|problem| problem.is_error() && problem.suggestion.is_some());
        let score = adapted.as_ref().map_or(0.0, |adapted| adapted.fit).max(if is_mistyped { share } else { 0.0 });
        let spec = adapted.map(|adapted| adapted.rig);
        let label = if diagnostics.is_empty() { &rig.document.name } else { example }.to_owned();
        Some(Self { rig: rig.clone(), key: Key::of(&spec), spec, diagnostics, label, score, is_target })
    }

    /// A rig that was given for a file, or detected in it, and so competes with no other.
    pub fn assigned(rig: Arc<Rig>, spec: RigSpec, label: &str) -> Self {
        let (key, label) = (Key::of(&spec), label.to_owned());
        Self { rig, spec: Some(spec), key, diagnostics: Vec::new(), label, score: 1.0, is_target: false }
    }

    /// Whether the rig's unit and up axis make a standing body of this skeleton.
    fn plausibility(&self, contents: &Contents) -> u8 {
        self.rig.spec().map_or(0, |spec| {
            let (size, height) = (contents.extent.max_element(), contents.extent.dot(spec.up.vector().abs()));
            2 * u8::from((0.25..5.0).contains(&(size * spec.unit))) + u8::from(height > size / 2.0)
        })
    }

    pub fn choose<'a>(fits: &'a [Arc<Self>], file: &str, contents: &Contents) -> Option<&'a Arc<Self>> {
        let is_own = |fit: &&Arc<Self>| fit.rig.asset.as_ref().is_some_and(|(asset_ref, _)| asset_ref.file == file);
        let best = fits.iter().map(|fit| fit.score).fold(0.0, f32::max);
        let rank = |fit: &&Arc<Self>| {
            (is_own(fit), fit.plausibility(contents), !fit.is_target, fit.score.to_bits(), fit.rig.asset.is_none())
        };
        fits.iter().rev().filter(|fit| fit.score >= best - Self::TIE_MARGIN || is_own(fit)).max_by_key(rank)
    }
}
