//! What an output is made from, and why it was last made.

use indexmap::IndexSet;
use rigcast_config::Diagnostic;
use serde::Serialize;

use super::status::input_name;
use crate::{Engine, Input, Plan, Solve, State};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct InputVersion {
    pub name: String,
    /// The files that it comes from, or words for what stands in for one.
    pub files: Vec<String>,
    /// A hash of its meaning.
    pub version: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Explanation {
    pub output: String,
    /// What a build would use now, which for a fresh output is what it was made from.
    pub inputs: Vec<InputVersion>,
    /// Why; `None` if it was never built here.
    pub last_rebuilt: Option<String>,
    pub state: String,
}

pub fn explain(engine: &Engine, plan: &Plan, output: &str) -> Result<Explanation, Diagnostic> {
    let unknown = || Diagnostic::unknown("output", output, plan.jobs.iter().map(|job| job.output.as_str()));
    let job = plan.job(output).ok_or_else(unknown)?;
    let files = |input: Input, solve: &Solve| -> Vec<String> {
        let rule = || solve.rule().file.clone();
        match input {
            Input::Product => vec![format!("release {}", env!("CARGO_PKG_VERSION"))],
            Input::Motion => vec![solve.source.clone()],
            Input::SourceRig => vec![solve.source_rig().file.clone()],
            Input::Target => [solve.target_rig().file.clone()]
                .into_iter()
                .chain(plan.workspace.asset_of(solve.target_rig()).and_then(Result::ok))
                .collect(),
            Input::Map => vec![solve.map_document().map_or("the automatic map".into(), |map| map.file.clone())],
            Input::Stack => vec![solve.stack_document().map_or("a built-in stack".into(), |stack| stack.file.clone())],
            Input::ClipSettings => {
                solve.clip_document().map(|clip| clip.file.clone()).into_iter().chain([rule()]).collect()
            }
            Input::Export => vec![rule()],
        }
    };
    let version = |(input, key): (Input, crate::Key)| {
        let files: IndexSet<String> = job.solves.iter().flat_map(|solve| files(input, solve)).collect();
        InputVersion { name: input_name(input).into(), files: files.into_iter().collect(), version: key.to_string() }
    };
    let state = match engine.state(job) {
        State::Fresh => "fresh".to_owned(),
        State::Stale(reason) => format!("out of date: {reason}"),
        State::Failed(errors) => {
            format!("failed: {}", errors.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "))
        }
    };
    let last_rebuilt = engine
        .last_build(output)
        .map(|last| format!("{}{}", last.reason, if last.restored { " (taken from the cache)" } else { "" }));
    Ok(Explanation { output: output.to_owned(), inputs: job.keys.iter().map(version).collect(), last_rebuilt, state })
}
