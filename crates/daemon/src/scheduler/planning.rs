//! Turns a rescan into a new plan, and publishes what is new in it.

use std::collections::{BTreeSet, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rigcast_build::review::Rules;
use rigcast_build::{Changes, Input, Plan};
use rigcast_config::{Diagnostic, Documents, Severity, Workspace};
use rigcast_files::STATE_FOLDER;
use rigcast_proto::v1::JobState;

use super::jobs::Request;
use super::rescan::{Rescan, RescanDepth};
use super::{IDLE, Scheduler};

const PATHS_LOGGED: usize = 3;

impl Scheduler {
    pub(super) fn replan(&mut self, rescan: &Rescan) -> Option<Arc<Plan>> {
        let (engine, paths) = (self.shared.engine.clone(), &rescan.changes.paths);
        let make = || match rescan.depth {
            RescanDepth::Reported => engine.plan(Changes::Paths(paths)),
            RescanDepth::Reread => engine.plan(Changes::Reread),
            RescanDepth::Scan | RescanDepth::Sweep => {
                if !paths.is_empty() {
                    engine.plan(Changes::Paths(paths));
                }
                engine.plan(Changes::Scan)
            }
        };
        let plan = catch_unwind(AssertUnwindSafe(make)).ok()?;
        let before = self.plan();

        let reported_paths: BTreeSet<String> = paths.iter().filter_map(|path| plan.workspace.file_name(path)).collect();
        let mut changed =
            before.as_ref().map(|before| changed_documents(&before.workspace, &plan.workspace)).unwrap_or_default();
        // Reviews read a target's mesh, which a job's key may leave out.
        let mut characters = plan.workspace.rigs.values().filter_map(|rig| plan.workspace.asset_of(rig)?.ok());
        if !changed.is_empty() || characters.any(|asset| reported_paths.contains(&asset)) {
            self.reviews.outdate(&mut self.job_table);
        }
        self.reviews.check_settings(&plan.workspace.root, &mut self.job_table);
        let is_source = |file: &&String| {
            plan.job(file).is_none() && !file.starts_with(STATE_FOLDER) && !plan.workspace.path(file).is_dir()
        };
        if let Some(before) = before.as_ref().filter(|_| changed.is_empty() && rescan.depth != RescanDepth::Reported) {
            changed.extend(changed_sources(before, &plan).cloned());
        }
        changed.extend(reported_paths.iter().filter(is_source).cloned());
        let changed: Vec<String> = changed.into_iter().collect();
        log_changes(&changed, rescan.changes.lost);

        // Findings go out first, so that a client knows the cause when it hears of a failed job.
        self.publish_diagnostics(&plan);
        if before.as_ref().is_none_or(|before| plan.patches_since(before).is_none()) {
            self.publish_orphans(&plan);
        }
        let has_new_work = self.shared.published.update(|published| {
            if !changed.is_empty() || rescan.changes.lost {
                published.publish_changed_files(&changed, rescan.changes.lost);
            }
            let has_new_work = self.job_table.adopt(&plan, before.as_deref(), published);
            published.unsettle_if_busy();
            has_new_work
        });
        self.shared.plan.send_replace(Some(plan.clone()));
        self.waiters.iter_mut().for_each(|waiter| waiter.note_all(&self.job_table));
        if has_new_work {
            self.interrupt(true);
        }
        // A failure may be left from an earlier process, or from a file in the way that has now changed.
        let is_touched = |output: &str| {
            reported_paths.contains(output)
                || output.match_indices('/').any(|(at, _)| reported_paths.contains(&output[..at]))
        };
        let failed = self
            .job_table
            .outputs(|entry| entry.state == JobState::Failed && (before.is_none() || is_touched(&entry.job.output)));
        self.request(&failed, Request::Retry);
        if !changed.is_empty() || before.is_none() {
            self.tidy_at = Some(Instant::now() + IDLE);
        }
        Some(plan)
    }

    pub(super) fn follow(&mut self, depth: RescanDepth, took: Duration) {
        let warning = self.rescans.warning();
        self.rescans.follow(self.plan(), &self.orphans, depth, took);
        self.shared.published.update(|published| published.set_polling(self.rescans.poll().is_some()));
        if let Some(plan) = self.plan().filter(|_| self.rescans.warning() != warning) {
            self.publish_diagnostics(&plan);
        }
    }

    /// Publishes the problems of files. A job's own are published with the job.
    pub(super) fn publish_diagnostics(&mut self, plan: &Plan) {
        let mut diagnostics = problems(plan);
        diagnostics.extend(Rules::load(&plan.workspace).diagnostics);
        diagnostics.extend(self.warnings.iter().cloned().chain(self.rescans.warning()));
        let known: HashSet<&Diagnostic> = self.diagnostics.iter().collect();
        for diagnostic in diagnostics.iter().filter(|diagnostic| !known.contains(diagnostic)) {
            match diagnostic.severity {
                Severity::Error => tracing::error!("{diagnostic}"),
                Severity::Warning => tracing::warn!("{diagnostic}"),
                Severity::Note => tracing::debug!("{diagnostic}"),
            }
        }
        let is_fixed =
            self.diagnostics.iter().any(Diagnostic::is_error) && !diagnostics.iter().any(Diagnostic::is_error);
        if is_fixed {
            tracing::info!("no errors are left in the files");
        }
        self.shared
            .published
            .update(|published| published.set_diagnostics(diagnostics.iter().map(crate::wire::diagnostic).collect()));
        self.diagnostics = diagnostics;
    }

    pub(super) fn publish_orphans(&mut self, plan: &Plan) {
        let orphans: BTreeSet<String> =
            self.shared.engine.orphans(plan).into_iter().map(|orphan| orphan.output).collect();
        let new_orphans: Vec<String> = orphans.difference(&self.orphans).cloned().collect();
        if !new_orphans.is_empty() {
            tracing::warn!("no job makes {} any more; `rigcast clean` removes such outputs", few(&new_orphans));
        }
        self.shared.published.update(|published| published.set_orphans(orphans.clone()));
        self.orphans = orphans;
    }
}

/// What planning found. Unlike the engine's full check, this solves nothing.
pub fn problems(plan: &Plan) -> Vec<Diagnostic> {
    let all = plan.diagnostics.iter().chain(plan.jobs.iter().flat_map(|job| &job.errors));
    let mut seen = HashSet::new();
    all.filter(|&found| seen.insert(found)).cloned().collect()
}

fn changed_documents(old: &Workspace, new: &Workspace) -> BTreeSet<String> {
    fn differing<T>(old: &Documents<T>, new: &Documents<T>) -> Vec<String> {
        let differs = |name: &String| {
            old.get(name).map(|document| &document.text) != new.get(name).map(|document| &document.text)
        };
        old.iter().chain(new).filter(|(name, _)| differs(name)).map(|(_, document)| document.file.clone()).collect()
    }
    let kinds = [
        differing(&old.rigs, &new.rigs),
        differing(&old.maps, &new.maps),
        differing(&old.stacks, &new.stacks),
        differing(&old.exports, &new.exports),
        differing(&old.clips, &new.clips),
    ];
    let manifest = (old.manifest.text != new.manifest.text).then(|| new.manifest.file.clone());
    kinds.into_iter().flatten().chain(manifest).collect()
}

/// A scan finds saves that no event told of: on a polled folder, or while the watches were being made anew.
fn changed_sources<'a>(old: &'a Plan, new: &'a Plan) -> impl Iterator<Item = &'a String> {
    let jobs = new.jobs.iter().filter_map(|job| Some((old.job(&job.output)?, job)));
    jobs.flat_map(|(old, new)| old.solves.iter().zip(&new.solves))
        .filter(|(old, new)| old.source == new.source && old.keys.get(Input::Motion) != new.keys.get(Input::Motion))
        .map(|(_, new)| &new.source)
}

fn log_changes(files: &[String], lost: bool) {
    if lost {
        tracing::info!("too many changes to follow one by one; looking at every file");
    } else if !files.is_empty() {
        tracing::info!("changed: {}", few(files));
    }
}

fn few(files: &[String]) -> String {
    match files.split_at_checked(PATHS_LOGGED) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => files.join(", "),
    }
}
