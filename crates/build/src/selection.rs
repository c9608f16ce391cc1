//! Which jobs a command is about.

use std::collections::BTreeSet;
use std::sync::Arc;

use rigcast_config::{Diagnostic, NameFilter};
use serde::{Deserialize, Serialize};

use crate::naming::last_part;
use crate::{Job, Plan};

/// A job is selected if it matches one entry of every list that has any.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection {
    /// Globs over a clip's name, its source file's path or its output's path.
    pub clips: Vec<String>,
    pub targets: Vec<String>,
    pub rules: Vec<String>,
    /// Only jobs that failed when they last ran.
    pub failed: bool,
}

/// A selection with its globs compiled. It cannot know which jobs failed.
pub struct Matcher {
    selection: Selection,
    clips: NameFilter,
}

impl Selection {
    pub fn is_everything(&self) -> bool {
        *self == Self::default()
    }

    pub fn matcher(&self) -> Result<Matcher, Diagnostic> {
        let clips = NameFilter::new(&self.clips).map_err(|(_, why)| Diagnostic::error(why))?;
        Ok(Matcher { selection: self.clone(), clips })
    }
}

impl Matcher {
    pub fn matches(&self, job: &Job) -> bool {
        self.matches_parts(&job.output, &job.rule, &job.target, job.clips())
    }

    /// `clips` gives each clip's name and source file.
    pub fn matches_parts<'a>(
        &self,
        output: &str,
        rule: &str,
        target: &str,
        clips: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> bool {
        let allows = |names: &[String], name: &str| names.is_empty() || names.iter().any(|allowed| allowed == name);
        let has_clip = || {
            let mut clips = clips.peekable();
            let is_bare = clips.peek().is_none();
            clips.any(|(clip, source)| self.clips.matches(&[clip, last_part(clip), source, last_part(source), output]))
                || is_bare && self.clips.matches(&[output])
        };
        allows(&self.selection.targets, target)
            && allows(&self.selection.rules, rule)
            && (self.selection.clips.is_empty() || has_clip())
    }
}

impl Plan {
    /// A name or glob that matches nothing is an error, so that a slip does not pass for success.
    /// `failed` is not heeded: see [`crate::Engine::select`].
    pub fn select(&self, selection: &Selection) -> Result<Vec<Arc<Job>>, Diagnostic> {
        selection.targets.iter().try_for_each(|name| self.workspace.rig(name).map(drop))?;
        if let Some(name) = selection.rules.iter().find(|name| !self.workspace.exports.contains_key(*name)) {
            return Err(Diagnostic::unknown("export rule", name, self.workspace.exports.keys().map(String::as_str)));
        }
        let matcher = selection.matcher()?;
        let jobs: Vec<Arc<Job>> = self.jobs.iter().filter(|job| matcher.matches(job)).cloned().collect();
        let names: BTreeSet<&str> =
            self.jobs.iter().filter(|_| jobs.is_empty()).flat_map(|job| job.clips()).map(|(clip, _)| clip).collect();
        match &selection.clips[..] {
            _ if !jobs.is_empty() || (Selection { failed: false, ..selection.clone() }).is_everything() => Ok(jobs),
            [clip] if !names.contains(clip.as_str()) => Err(Diagnostic::unknown("clip", clip, names.into_iter())),
            _ => Err(Diagnostic::error("no job matches the selection")),
        }
    }
}
