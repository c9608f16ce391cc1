//! What the commands that edit files share.

use rigcast_config::{Diagnostic, slashed};
use rigcast_workspace::{Edits, Project};
use serde_json::json;

use crate::context::{Context, Outcome};
use crate::render;

/// Applies an action's edits, and tells what they did and what is still wrong.
pub fn apply(edits: &Edits, project: Option<&Project>, context: &Context) -> anyhow::Result<Outcome> {
    edits.apply(project.and_then(|project| project.workspace().ok()))?;
    context.report(&edits.diagnostics);
    edits.summary.iter().for_each(|line| context.say(line));
    let files: Vec<String> = edits.files.keys().map(|path| slashed(path)).collect();
    context.emit(&json!({ "files": files, "summary": edits.summary, "diagnostics": render::json(&edits.diagnostics) }));
    Ok(Outcome::failed_if(edits.diagnostics.iter().any(Diagnostic::is_error)))
}
