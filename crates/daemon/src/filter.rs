//! A client's choice of jobs.

use std::collections::HashSet;

use rigcast_build::Matcher;
use rigcast_proto::v1::{Job, JobState, Selection};
use tonic::Status;

const MAX_GLOBS: usize = 256;
const MAX_GLOB: usize = 1024;

pub struct Filter {
    matcher: Matcher,
    outputs: HashSet<String>,
    pub only_failed: bool,
    pub is_everything: bool,
}

impl Filter {
    pub fn new(selection: Option<Selection>) -> Result<Self, Status> {
        let selection = selection.unwrap_or_default();
        let is_everything = selection == Selection::default();
        let Selection { clips, targets, rules, failed, outputs } = selection;
        if [&clips, &targets, &rules]
            .iter()
            .any(|list| list.len() > MAX_GLOBS || list.iter().any(|glob| glob.len() > MAX_GLOB))
        {
            let limit =
                format!("a selection takes at most {MAX_GLOBS} clips, targets or rules, of {MAX_GLOB} bytes each");
            return Err(Status::invalid_argument(limit));
        }
        let matcher = rigcast_build::Selection { clips, targets, rules, failed: false }.matcher();
        let matcher = matcher.map_err(|error| Status::invalid_argument(error.to_string()))?;
        Ok(Self { matcher, outputs: outputs.into_iter().collect(), only_failed: failed, is_everything })
    }

    pub fn matches(&self, job: &Job) -> bool {
        let clips = job.clips.iter().map(|clip| (clip.name.as_str(), clip.file.as_str()));
        self.is_everything
            || (self.outputs.is_empty() || self.outputs.contains(&job.output))
                && (!self.only_failed || job.state() == JobState::Failed)
                && self.matcher.matches_parts(&job.output, &job.rule, &job.target, clips)
    }
}
