//! Causes that only a second solve can show: a value tuned to one clip, and keys dropped on export.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use rayon::prelude::*;
use rigcast_config::{Diagnostic, Location};
use rigcast_retarget::stack::StackSpec;
use rigcast_review::{Layer, Limits, Measured, Trial, hand_set};
use rigcast_rig::{Document, Key as Place, MapSpec};

use super::origin::Origin;
use super::{ClipReview, Finding, JobReview, Reviewer};
use crate::{Input, Key, Solve};

/// At most this many of the best clips are solved again, to see whether they need a value.
const MAX_TRIED: usize = 24;

/// A set-up with one hand-set part put back to its default.
struct DefaultedSetup {
    what: String,
    place: (Document, Vec<Place>),
    map: MapSpec,
    stack: StackSpec,
}

fn defaulted_setups(solve: &Solve) -> Vec<DefaultedSetup> {
    let (map, stack) = (solve.map(), solve.stack());
    let options = solve.options();
    let ops = hand_set(stack, &options.profiles, options.lod).into_iter().map(|settings| DefaultedSetup {
        what: format!("the {} op's `{}`", settings[0].op, settings[0].key),
        place: (Document::Stack, settings[0].path.clone()),
        map: map.clone(),
        stack: stack.without(&settings.iter().collect::<Vec<_>>()),
    });
    let pose = (![MapSpec::AUTO, MapSpec::REST].contains(&map.target_pose.as_str())).then(|| DefaultedSetup {
        what: format!("the pose \"{}\"", map.target_pose),
        place: (Document::Rig, vec!["poses".into(), (&map.target_pose).into()]),
        map: MapSpec { target_pose: MapSpec::AUTO.into(), ..map.clone() },
        stack: stack.clone(),
    });
    ops.chain(pose).collect()
}

/// The failing checks, each with its body part.
type Failures = BTreeSet<(&'static str, String)>;

fn among<'a>(
    findings: &'a mut [Finding],
    clip: &'a ClipReview,
    failures: &'a Failures,
) -> impl Iterator<Item = &'a mut Finding> {
    findings.iter_mut().filter(|found| {
        found.clip == clip.name && failures.iter().any(|(check, part)| *check == found.check && *part == found.part)
    })
}

fn failing(measured: &Measured, limits: &Limits) -> Failures {
    let over = measured.measures.iter().filter(|measure| measure.value() > limits.of(measure.check));
    over.map(|measure| (measure.check.name(), measure.part.clone())).collect()
}

impl Reviewer<'_> {
    pub(super) fn blame_tuning(&self, reviews: &mut [JobReview]) {
        let mut groups: IndexMap<[Key; 4], Vec<(usize, ClipReview)>> = IndexMap::new();
        for (index, review) in reviews.iter().enumerate() {
            for (clip, solve) in review.clips.iter().filter_map(|clip| Some((clip, clip.solve()?))) {
                let shared =
                    [Input::SourceRig, Input::Target, Input::Map, Input::Stack].map(|input| solve.keys.get(input));
                groups.entry(shared).or_default().push((index, clip.clone()));
            }
        }
        for mut group in groups.into_values().filter(|group| group.len() > 2) {
            group.sort_by_cached_key(|(_, clip)| failing(&clip.measured, &clip.limits).len());
            let Some(solve) =
                group[0].1.solve().cloned().filter(|_| group.iter().any(|(index, _)| !reviews[*index].passed))
            else {
                continue;
            };
            for plain in defaulted_setups(&solve) {
                // What a clip fails only without the value, and only with it.
                let effect = |(_, clip): &(usize, ClipReview)| {
                    let now = failing(&clip.measured, &clip.limits);
                    let without = self
                        .solved_with(&clip.origin, &plain.map, &plain.stack)
                        .map_or_else(|| now.clone(), |other| failing(&other, &clip.limits));
                    (&without - &now, &now - &without)
                };
                let asked = group[..group.len().min(MAX_TRIED)].par_iter();
                let helped = asked.filter(
                    |member| matches!(effect(member), (fixed, caused) if !fixed.is_empty() && caused.is_empty()),
                );
                let helped: Vec<&str> = helped.map(|(_, clip)| clip.name.as_str()).collect();
                if helped.is_empty() {
                    continue;
                }
                let hurt: Vec<_> = group
                    .par_iter()
                    .map(|member| (member, effect(member).1))
                    .filter(|(_, caused)| !caused.is_empty())
                    .collect();
                if hurt.len() <= helped.len() {
                    continue;
                }
                let cause =
                    format!("{} suits \"{}\", and fails {} other clips", plain.what, helped.join("\", \""), hurt.len());
                for ((index, clip), caused) in hurt {
                    for finding in among(&mut reviews[*index].findings, clip, &caused) {
                        (finding.layer, finding.cause) = (Layer::Tuning, cause.clone());
                        finding.location = clip.origin.locate(plain.place.0, &plain.place.1);
                        finding.advice = "move the value into a profile, and give that to its clip with an [[override]] in the export rule".into();
                        finding.fixes.clear();
                    }
                    reviews[*index].update_passed();
                }
            }
        }
    }

    /// What fails in the file but not as it was solved is the doing of `max_error_mm`.
    pub(super) fn blame_reduction(&self, review: &mut JobReview) {
        for clip in review.clips.iter().filter(|_| !review.passed) {
            let Some(solve) = clip.solve().filter(|solve| solve.resolved.settings.max_error_mm.is_some()) else {
                continue;
            };
            let Some(solved) = self.solved_with(&clip.origin, solve.map(), solve.stack()) else { continue };
            let caused = &failing(&clip.measured, &clip.limits) - &failing(&solved, &clip.limits);
            let place = solve.resolved.place(Diagnostic::error(""), &["max_error_mm".into()]).location;
            for finding in among(&mut review.findings, clip, &caused) {
                (finding.layer, finding.cause) = (Layer::Contact, "the export drops keys that the motion needs".into());
                finding.location = place.clone().unwrap_or_else(|| Location::whole(&solve.rule().file));
                finding.advice = "lower max_error_mm".into();
                finding.fixes.clear();
            }
        }
        review.update_passed();
    }

    pub(super) fn solved_with(&self, origin: &Origin, map: &MapSpec, stack: &StackSpec) -> Option<Measured> {
        let measure = || Trial { map, stack, ..self.inputs(origin).ok()?.trial() }.measure_solved().ok();
        let Origin::Solve(solve) = origin else { return measure() };
        self.cached(Key::of(&("solved", solve.key, map, stack)), || measure().ok_or(())).ok()
    }
}
