//! Findings, and their grouping by cause.

use std::sync::Arc;

use indexmap::IndexMap;
use rigcast_config::{Diagnostic, Diagnostics, Kind, Location};
use rigcast_review::{Check, Diagnosis, Fix, Layer, Limits, Measure, Measured, diagnose};

use super::origin::Origin;
use super::{ApprovalStatus, Reviewer, StoredVerdict};
use crate::{Input, Job, Keys, Solve};

/// The check that a job fails when it does not build, or its file cannot be played.
pub const BUILD_CHECK: &str = "build";

const MAX_SCORE: f32 = 1000.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub check: String,
    pub layer: Layer,
    /// Of the output's clips, the one that it is about.
    pub clip: String,
    pub part: String,
    /// The first and last of each stretch, counted from zero in the output.
    pub frames: Vec<[usize; 2]>,
    pub worst: Option<f32>,
    pub limit: Option<f32>,
    /// The symptom.
    pub message: String,
    pub cause: String,
    pub advice: String,
    /// What to edit.
    pub location: Location,
    /// The reason of its waiver, if it has one.
    pub waived: Option<String>,
    /// Edits that fix it, each with its file.
    pub fixes: Vec<(String, Fix)>,
}

impl Finding {
    /// Its check and its figure, as "slide 12 cm/s".
    pub fn figure(&self) -> String {
        let shown = Check::from_name(&self.check).zip(self.worst).map(|(check, worst)| check.show(worst));
        [Some(self.check.clone()), shown].into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    /// The measured value divided by its limit. A finding with no value is worse than any with one.
    pub fn severity(&self) -> f32 {
        self.worst.zip(self.limit).map_or(MAX_SCORE, |(worst, limit)| (worst / limit).min(MAX_SCORE - 1.0))
    }
}

#[derive(Clone)]
pub struct ClipReview {
    pub name: String,
    pub measured: Arc<Measured>,
    /// Its figures that involve another clip.
    pub seams: Vec<Measure>,
    pub limits: Limits,

    pub standing: ApprovalStatus,
    /// Where its verdict is, if it has one.
    pub stored: Option<StoredVerdict>,
    pub(super) origin: Origin,
}

impl ClipReview {
    pub(super) fn new(name: String, measured: Arc<Measured>, limits: Limits, origin: Origin) -> Self {
        Self { name, measured, seams: Vec::new(), limits, standing: ApprovalStatus::Unreviewed, stored: None, origin }
    }

    /// Whether it is rejected, even if its motion has changed since.
    pub fn is_rejected(&self) -> bool {
        self.stored.as_ref().is_some_and(|stored| stored.record().verdict.is_rejection())
    }

    /// The keys of its own inputs, which the other clips of a gathered file leave alone.
    pub fn keys_in(&self, job: &Job) -> Keys {
        self.solve()
            .filter(|_| job.solves.len() > 1)
            .map_or(job.keys, |solve| solve.keys.with(Input::Export, job.export.key))
    }

    pub fn solve(&self) -> Option<&Arc<Solve>> {
        if let Origin::Solve(solve) = &self.origin { Some(solve) } else { None }
    }

    /// The measure that comes nearest to its limit without passing it, as the ratio of the two.
    pub fn nearest_limit(&self) -> Option<(f32, &Measure)> {
        let measures = self.measured.measures.iter().chain(&self.seams);
        let ratios = measures.map(|measure| (measure.value() / self.limits.of(measure.check), measure));
        ratios.filter(|(ratio, _)| *ratio <= 1.0).max_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// The figure that each check's limit applies to.
    pub fn figures(&self) -> impl Iterator<Item = (Check, f32)> + '_ {
        Check::ALL.iter().filter_map(|&check| Some((check, self.worst(check)?.value())))
    }

    /// The part that does worst at a check, in this clip or at its seams.
    pub fn worst(&self, check: Check) -> Option<&Measure> {
        let seams = self.seams.iter().filter(|seam| seam.check == check);
        seams.chain(self.measured.worst(check)).max_by(|a, b| a.value().total_cmp(&b.value()))
    }
}

#[derive(Clone)]
pub struct JobReview {
    pub output: String,
    /// Whether it has no finding but waived ones.
    pub passed: bool,
    /// Earliest layer first, and waived ones last.
    pub findings: Vec<Finding>,
    pub standing: ApprovalStatus,
    pub clips: Vec<ClipReview>,
}

impl JobReview {
    /// `seams` gives a clip's figures that involve another.
    pub(super) fn of(
        reviewer: &Reviewer,
        output: String,
        mut clips: Vec<ClipReview>,
        seams: &dyn Fn(&ClipReview) -> Vec<Measure>,
    ) -> Self {
        clips.iter_mut().for_each(|clip| clip.seams = seams(clip));
        let findings = clips.iter().flat_map(|clip| {
            let found =
                clip.origin.with_setup(reviewer, |setup| diagnose(&clip.measured, &clip.seams, &clip.limits, setup));
            found.into_iter().flatten().map(move |diagnosis| (clip, diagnosis))
        });
        let findings: Vec<_> = findings.collect();
        let waiver = waiver_command(&output, findings.iter().map(|(_, diagnosis)| diagnosis.check));
        let finding = |(clip, mut diagnosis): (&ClipReview, Diagnosis)| {
            if diagnosis.cause.suggests_waiver && clip.solve().is_some() {
                diagnosis.cause.advice += &format!("; or, if it looks right: {waiver}");
            }
            clip.origin.finding(&clip.name, diagnosis)
        };
        let findings = findings.into_iter().map(finding).collect();
        let mut review = Self { output, passed: false, findings, standing: ApprovalStatus::Unreviewed, clips };
        review.update_passed();
        review
    }

    /// Each error is put in the layer that its file, or its line of a rig, belongs to.
    pub(super) fn broken(output: String, errors: &Diagnostics) -> Self {
        let finding = |error: &Diagnostic| {
            let location = error.location.clone().unwrap_or_else(|| Location::whole(&output));
            let key =
                location.span.as_ref().and_then(|span| span.line_text.split('=').next()).unwrap_or_default().trim();
            let layer = match (Kind::of(&location.file).map(|(kind, _)| kind), key) {
                (Some(Kind::Rig), "pelvis" | "root") => Layer::Root,
                (Some(Kind::Map), "source_pose" | "target_pose") => Layer::Pose,
                (Some(Kind::Rig), "" | "format" | "asset" | "up" | "forward" | "unit") => Layer::Asset,
                (Some(Kind::Rig | Kind::Map | Kind::Stack), _) => Layer::Chain,
                (Some(Kind::Clip), _) => Layer::Contact,
                _ => Layer::Asset,
            };
            Finding {
                check: BUILD_CHECK.into(),
                layer,
                clip: String::new(),
                part: String::new(),
                frames: Vec::new(),
                worst: None,
                limit: None,
                message: error.headline(),
                cause: error.headline(),
                advice: error.help.clone().unwrap_or_else(|| "fix it; `rigcast check` shows the line".into()),
                location,
                waived: None,
                fixes: Vec::new(),
            }
        };
        let mut findings: Vec<Finding> = errors.0.iter().filter(|found| found.is_error()).map(finding).collect();
        findings.sort_by_key(|finding| finding.layer);
        Self { output, passed: false, findings, standing: ApprovalStatus::Unreviewed, clips: Vec::new() }
    }

    /// For an output that has a verdict and no job.
    pub(super) fn unmade(output: String, error: Diagnostic) -> Self {
        Self {
            standing: ApprovalStatus::Stale("no job makes it any more".into()),
            ..Self::broken(output, &error.into())
        }
    }

    pub(super) fn update_passed(&mut self) {
        self.findings.sort_by_key(|finding| (finding.waived.is_some(), finding.layer));
        self.passed = self.findings.iter().all(|finding| finding.waived.is_some());
    }

    /// The failure that is furthest over its limit.
    pub fn worst_failure(&self) -> Option<&Finding> {
        self.failures().reduce(|worst, other| if other.severity() > worst.severity() { other } else { worst })
    }

    /// Its worst figure over that figure's limit, less any that is waived: above 1 if and only if it fails.
    pub fn score(&self) -> f32 {
        let ratios = self.clips.iter().filter_map(|clip| Some(clip.nearest_limit()?.0));
        self.worst_failure().map_or_else(|| ratios.fold(0.0, f32::max), Finding::severity)
    }

    pub fn failures(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.waived.is_none())
    }
}

/// An output is accepted only with a waiver for every check that it fails.
fn waiver_command<'a>(output: &str, checks: impl Iterator<Item = &'a str>) -> String {
    let flags: String =
        checks.collect::<indexmap::IndexSet<_>>().iter().flat_map(|check| [" --waive ", check]).collect();
    format!("rigcast accept {}{flags} --reason WHY", shlex::try_quote(output).unwrap_or_default())
}

/// All the findings that have one cause.
pub struct CauseGroup<'a> {
    /// With their outputs, worst first. Never empty.
    pub findings: Vec<(&'a str, &'a Finding)>,
}

impl<'a> CauseGroup<'a> {
    /// The earliest layer first, since its faults show in the later ones; then the one that spoils the most outputs.
    pub fn gather(reviews: &'a [JobReview]) -> Vec<Self> {
        let mut by_cause: IndexMap<_, Vec<(&str, &Finding)>> = IndexMap::new();
        for review in reviews {
            for finding in review.failures() {
                by_cause
                    .entry((finding.layer, &finding.location, &finding.cause))
                    .or_default()
                    .push((&review.output, finding));
            }
        }
        let mut rows: Vec<Self> = by_cause.into_values().map(|findings| Self { findings }).collect();
        rows.iter_mut().for_each(|row| row.findings.sort_by(|a, b| b.1.severity().total_cmp(&a.1.severity())));
        rows.sort_by_cached_key(|row| (row.worst().layer, std::cmp::Reverse(row.outputs().len())));
        rows
    }

    pub fn worst(&self) -> &'a Finding {
        self.findings[0].1
    }

    pub fn outputs(&self) -> Vec<&'a str> {
        self.findings.iter().map(|(output, _)| *output).collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }

    pub fn checks(&self) -> Vec<&'a str> {
        self.findings
            .iter()
            .map(|(_, finding)| finding.check.as_str())
            .collect::<indexmap::IndexSet<_>>()
            .into_iter()
            .collect()
    }
}
