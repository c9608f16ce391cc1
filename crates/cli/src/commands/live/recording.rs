//! Writes a live take. It cannot be made again, so it replaces no file unasked, and outlasts a failure.

use std::path::{Path, PathBuf};

use rigcast_anim::Scene;
use rigcast_build::{LiveTarget, inputs_around};
use rigcast_config::{Diagnostic, Diagnostics, slashed};
use rigcast_files::Writer;
use rigcast_formats::{Asset, Format, WriteOptions};
use rigcast_live::Take;
use serde_json::json;

use crate::context::{Context, Outcome};
use crate::digest::brief;
use crate::render::{self, count};

/// Tells of what would keep the take from being written, before it is performed.
pub fn check(path: &Path, target: &Path, force: bool) -> Result<(), Diagnostic> {
    let inputs = inputs_around(path);
    inputs.add([target]);
    let writer = Writer::protecting(&inputs).named_by_user();
    writer.check(path, &[]).map_err(|error| Diagnostic::from(&error).in_file(slashed(path)))?;
    if path.is_dir() || path.is_file() && !force {
        let error = Diagnostic::error("it is there already, and may be a take that cannot be made again");
        return Err(error.in_file(slashed(path)).with_help("choose another name, or replace a file with --force"));
    }
    Ok(())
}

/// Saves the performer's own motion under a new name: beside the recording, or else among temporary files.
fn rescue(take: Scene, path: &Path) -> Option<PathBuf> {
    let (clips, stem) = (take.clips.clone(), path.file_stem()?.to_string_lossy());
    let bytes =
        rigcast_formats::write(Format::Glb, &Asset::from_scene(take), &clips, &WriteOptions::default()).ok()?.bytes;
    let name = format!("{stem}-stream-{}.glb", std::process::id());
    let places = [path.with_file_name(&name), std::env::temp_dir().join(&name)];
    places.into_iter().find(|place| Writer::without_inputs().if_unchanged(None).write(place, &bytes).is_ok())
}

pub fn write(target: LiveTarget, take: Take, path: &Path, context: &Context) -> anyhow::Result<Outcome> {
    if take.is_full() {
        context.report(&[Diagnostic::warning("the take has as many frames as one can hold, so it ends here")]);
    }
    let Some(scene) = take.into_scene(&path.file_stem().unwrap_or_default().to_string_lossy()) else {
        let error = Diagnostic::error("no frame arrived, so nothing was recorded");
        return Err(error.with_help("check the sender's port; one on another device needs --listen 0.0.0.0").into());
    };
    let (mut diagnostics, frames) = match target.record(scene.clone()) {
        Ok(done) => (done.diagnostics, (!done.outputs.is_empty()).then_some(done.frames)),
        Err(Diagnostics(errors)) => (errors, None),
    };
    let Some(frames) = frames else {
        let kept = |place: PathBuf| format!("the stream is kept in {}, for `rigcast retarget`", place.display());
        diagnostics.extend(rescue(scene, path).map(kept).map(Diagnostic::note));
        return Err(Diagnostics(diagnostics).into());
    };
    context.report(&brief(&diagnostics));
    context.say(format_args!("wrote {}: {}", path.display(), count(frames, "frame")));
    context.emit(
        &json!({ "output": path.to_string_lossy(), "frames": frames, "diagnostics": render::json(&diagnostics) }),
    );
    Ok(Outcome::Done)
}
