//! What the commands that edit files share.

use rigcast_config::{Diagnostic, slashed};
use rigcast_workspace::Edits;
use serde_json::json;

use crate::context::{Context, Outcome};
use crate::render;

/// Applies an action's edits, and tells what they did and what is still wrong.
pub fn apply(edits: &Edits, context: &Context) -> anyhow::Result<Outcome> {
    edits.apply()?;
    context.report(&edits.diagnostics);
    edits.summary.iter().for_each(|line| context.say(line));
    let files: Vec<String> = edits.files.keys().map(|path| slashed(path)).collect();
    context.emit(&json!({ "files": files, "summary": edits.summary, "diagnostics": render::json(&edits.diagnostics) }));
    Ok(Outcome::failed_if(edits.diagnostics.iter().any(Diagnostic::is_error)))
}
