//! An output's bytes: as on disk, or as they would be with unsaved text.

use std::fs::File;
use std::io::Read;

use rigcast_build::{Engine, Job, Plan, State};
use rigcast_config::{Diagnostic, Overlay};
use rigcast_proto::v1::{ExplainResponse, FetchOutputResponse, Input, PreviewResponse};
use tonic::Status;

use super::documents::{failure, is_inside};
use crate::wire::{few_diagnostics, short};

const PART: usize = 256 << 10;
const MOST_FILES: usize = 100;

fn job<'a>(plan: &'a Plan, output: &str) -> Result<&'a Job, Status> {
    let unknown = || Status::not_found(format!("no job makes \"{}\"", &output[..output.floor_char_boundary(200)]));
    plan.job(output).map(AsRef::as_ref).ok_or_else(unknown)
}

/// The file is opened once, so a rename over it meanwhile changes nothing.
pub fn fetch(
    engine: &Engine,
    plan: &Plan,
    output: &str,
) -> Result<impl Iterator<Item = Result<FetchOutputResponse, Status>> + use<>, Status> {
    let job = job(plan, output)?;
    let output = job.output.clone();
    let path = plan.workspace.path(&output);
    let real = dunce::canonicalize(&path).map_err(|error| failure(&output, &error))?;
    // The user may have linked an output folder to elsewhere; there, only what is known to be ours is served.
    let is_ours = engine.state(job) == State::Fresh && !path.is_symlink();
    if !is_ours && !is_inside(&plan.workspace, &real) {
        return Err(Status::permission_denied(format!("a link leads {output} out of the workspace")));
    }
    let opened = File::open(real).and_then(|file| Ok((file.metadata()?.len(), file)));
    let (size, file) = opened.map_err(|error| failure(&output, &error))?;
    Ok((0..size.div_ceil(PART as u64).max(1)).map(move |_| {
        let mut data = Vec::new();
        (&file).take(PART as u64).read_to_end(&mut data).map_err(|error| failure(&output, &error))?;
        Ok(FetchOutputResponse { data, size })
    }))
}

pub fn preview(
    engine: &Engine,
    saved: &Plan,
    output: &str,
    unsaved: &Overlay,
) -> Result<impl Iterator<Item = Result<PreviewResponse, Status>> + use<>, Status> {
    let plan = engine.plan_with(unsaved);
    let mut diagnostics = crate::scheduler::problems(&plan);
    diagnostics.retain(|diagnostic| diagnostic.file().is_some_and(|file| unsaved.contains_key(file)));
    let rendered = match job(&plan, output) {
        Ok(job) => engine.render(job, None, None).map_err(|errors| diagnostics.extend(errors.0)).ok(),
        Err(unknown) => {
            job(saved, output).map_err(|_| unknown)?;
            diagnostics.push(Diagnostic::error("with the unsaved text, no job makes this output"));
            None
        }
    };
    Diagnostic::tidy(&mut diagnostics);
    let (failed, bytes, mut diagnostics) =
        (rendered.is_none(), rendered.unwrap_or_default(), few_diagnostics(&diagnostics));
    Ok((0..bytes.len().max(1)).step_by(PART).map(move |start| {
        let data = bytes[start..bytes.len().min(start + PART)].to_vec();
        Ok(PreviewResponse { data, size: bytes.len() as u64, diagnostics: std::mem::take(&mut diagnostics), failed })
    }))
}

/// The caller adds the job, as the board has it.
pub fn explain(engine: &Engine, plan: &Plan, output: &str) -> Result<ExplainResponse, Status> {
    job(plan, output)?;
    let told = rigcast_build::review::explain(engine, plan, output)
        .map_err(|error| Status::not_found(short(&error.to_string())))?;
    let inputs = told.made_from.into_iter().map(|part| Input {
        role: part.input,
        files: part.files.into_iter().take(MOST_FILES).collect(),
        version: part.version,
    });
    Ok(ExplainResponse {
        job: None,
        inputs: inputs.collect(),
        last_rebuilt: short(&told.last_rebuilt.unwrap_or_default()),
    })
}
