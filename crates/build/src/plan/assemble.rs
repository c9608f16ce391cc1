//! Merges the jobs of all source files into one job for each output.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use rigcast_config::{Diagnostic, Kind, Rule, Workspace};
use rigcast_formats::Format;

use super::job::{Export, Holds, Job};
use super::listing::Listing;
use super::source_jobs::SourceJobs;
use crate::naming::{last_part, without_extension};
use crate::outputs::{Origin, Outputs};
use crate::{Key, Keys};

/// Errors that hide which outputs they affect, such as an unreadable rule. The ledger has those outputs' names.
pub(crate) struct PlanningErrors<'a> {
    pub workspace: &'a Arc<Workspace>,
    /// Errors by document.
    pub broken: &'a BTreeMap<String, Vec<Diagnostic>>,
    pub sources: &'a BTreeMap<String, SourceJobs>,
    pub listing: &'a Listing,
    pub rules: &'a [Arc<Rule>],
}

impl PlanningErrors<'_> {
    pub fn exist(&self, outputs: &Outputs) -> bool {
        !self.broken.is_empty()
            || self.sources.values().any(|parts| !parts.naming_errors.is_empty())
            || outputs.origins().any(|(_, origin)| self.unreachable_sources(origin).next().is_some())
    }

    /// An error for each source file of an output that gives no clips just now, and yet has not been deleted.
    fn unreachable_sources(&self, origin: &Origin) -> impl Iterator<Item = Diagnostic> {
        let rule = self.rules.iter().find(|rule| rule.document.name == origin.rule());
        let is_source = |file: &&str| *file == origin.source() || rigcast_formats::is_readable(Path::new(file));
        origin.assets().filter(is_source).filter_map(move |file| {
            let rule = || rule.filter(|rule| rule.matched(file).is_some());
            match self.sources.get(file) {
                Some(parts) if parts.has_no_clips() => rule().map(|_| {
                    Diagnostic::error("it holds no clips now, so the outputs made from it are left as they are")
                        .in_file(file)
                        .with_help(
                            "export or copy it again; if it is meant to be so, put it under the rule's `exclude`",
                        )
                }),
                Some(_) => None,
                None => self.listing.why_unlisted(self.workspace, rule()?, file),
            }
        })
    }

    /// Fails the jobs that last read a document which is now broken, or gathered a clip that is now unreachable. Adds a
    /// failed job for each output that cannot be planned, so that it is not taken for an orphan.
    pub fn fail_affected_jobs(&self, jobs: &mut Vec<Arc<Job>>, outputs: &Outputs) {
        let planned: HashMap<String, usize> =
            jobs.iter().enumerate().map(|(index, job)| (job.output.clone(), index)).collect();
        let workspace = self.workspace.clone();
        let export = Arc::new(Export {
            workspace,
            rig: None,
            format: Format::Glb,
            holds: Holds::Character,
            mesh: false,
            add_root: false,
            gathers: false,
            place: None,
            textures: Vec::new(),
            missing_textures: Vec::new(),
            errors: Vec::new(),
            key: Key::default(),
        });
        let mut remembered = HashSet::new();
        for (output, origin) in outputs.origins() {
            let rule = Kind::Export.file(origin.rule());
            let mut errors: Vec<Diagnostic> =
                origin.files().filter_map(|file| self.broken.get(file)).flatten().cloned().collect();
            if let Some(&index) = planned.get(output) {
                if jobs[index].export.gathers {
                    errors.extend(self.unreachable_sources(origin));
                }
                if jobs[index].errors.is_empty() && !errors.is_empty() {
                    Arc::make_mut(&mut jobs[index]).errors = errors;
                }
                continue;
            }
            errors.extend(self.broken.get(&rule).into_iter().flatten().cloned());
            errors.extend(self.sources.get(origin.source()).iter().flat_map(|parts| &parts.naming_errors).cloned());
            errors.extend(self.unreachable_sources(origin));
            Diagnostic::tidy(&mut errors);
            if !errors.is_empty() && self.workspace.exports.contains_key(origin.rule()) {
                remembered.insert((origin.rule(), origin.target(), origin.source()));
                let unsolved = vec![(without_extension(last_part(output)).to_owned(), origin.source().to_owned())];
                jobs.push(Arc::new(Job {
                    errors,
                    unsolved,
                    ..Job::new(output.to_owned(), origin.clone(), &export, Keys::default())
                }));
            }
        }
        // A name that was only guessed gives way to those that the file is known to have had.
        jobs.retain(|job| {
            let is_guess = || {
                !outputs.is_listed(&job.output) && remembered.contains(&(&*job.rule, &*job.target, job.origin.source()))
            };
            job.errors.is_empty() || !is_guess()
        });
    }
}

/// Sorts the jobs, gathers clips that share a file, and fails jobs that clash over one.
pub(crate) fn assemble(mut parts: Vec<Arc<Job>>) -> Vec<Arc<Job>> {
    parts.sort_by(|a, b| a.folded.cmp(&b.folded));
    let mut jobs = Vec::with_capacity(parts.len());
    for group in parts.chunk_by(|a, b| a.folded == b.folded) {
        let first = &group[0];
        let is_gathered = |part: &&Arc<Job>| {
            first.export.gathers && Arc::ptr_eq(&part.export, &first.export) && part.output == first.output
        };
        // Two rules may well both ask for the same character.
        let is_repeat =
            |part: &&Arc<Job>| part.clips().next().is_none() && part.key == first.key && part.output == first.output;
        match group[1..].iter().find(|part| !is_gathered(part) && !is_repeat(part)) {
            Some(other) => jobs.extend(clashing(group, clash(first, other))),
            None if group.len() > 1 && first.export.gathers => jobs.push(Arc::new(gathered(group))),
            None => jobs.push(first.clone()),
        }
    }
    jobs
}

fn clash(first: &Job, other: &Job) -> Diagnostic {
    let describe = |job: &Job| {
        let what =
            job.clips().next().map_or("the character".to_owned(), |(clip, source)| format!("\"{clip}\" of {source}"));
        format!("{what} on \"{}\" (rule \"{}\")", job.target, job.rule)
    };
    let remark = if first.output == other.output { "" } else { ", letter case aside" };
    let help = match () {
        () if first.rule != other.rule => "change `to` in one of the rules, or exclude the clip from one",
        () if first.target != other.target => "put {target} into the path",
        () => "rename or exclude one of them",
    };
    let message = format!("two jobs would write {}{remark}: {} and {}", first.output, describe(first), describe(other));
    Diagnostic {
        location: other.export.place.clone().or(first.export.place.clone()),
        ..Diagnostic::error(message).with_help(help)
    }
}

/// One failed job for each spelling of the path.
fn clashing(group: &[Arc<Job>], error: Diagnostic) -> Vec<Arc<Job>> {
    let mut jobs: BTreeMap<&str, Job> = BTreeMap::new();
    for part in group {
        let job = jobs.entry(&part.output).or_insert_with(|| Job {
            solves: Vec::new(),
            unsolved: Vec::new(),
            errors: vec![error.clone()],
            ..Job::clone(part)
        });
        job.unsolved.extend(part.clips().map(|(clip, source)| (clip.to_owned(), source.to_owned())));
    }
    jobs.into_values().map(Arc::new).collect()
}

fn gathered(parts: &[Arc<Job>]) -> Job {
    let keys = Keys::merged(&parts.iter().map(|part| part.keys).collect::<Vec<_>>());
    let (first, files) = (&parts[0], parts.iter().flat_map(|part| part.origin.files()).collect::<BTreeSet<_>>());
    let others = files.into_iter().filter(|file| *file != first.origin.source());
    let origin = Origin::new(&first.rule, &first.target, first.origin.source(), others);
    let mut job = Job::new(first.output.clone(), origin, &first.export, keys);
    for part in parts {
        job.solves.extend(part.solves.iter().cloned());
        job.unsolved.extend(part.unsolved.iter().cloned());
        job.errors.extend(part.errors.iter().cloned());
    }
    if !job.export.format.holds_several_clips() {
        let message = format!("{} would get {} clips, and its format holds one", job.output, parts.len());
        job.errors.push(Diagnostic {
            location: job.export.place.clone(),
            ..Diagnostic::error(message).with_help("put {clip} into the path")
        });
    }
    Diagnostic::tidy(&mut job.errors);
    job
}
