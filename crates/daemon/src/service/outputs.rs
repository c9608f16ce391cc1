//! An output's bytes: as on disk, or as they would be with unsaved text.

use std::fs::File;
use std::io::Read;
use std::sync::Arc;

use rigcast_build::{Engine, Job, Plan, State};
use rigcast_config::{Diagnostic, Overlay};
use rigcast_proto::v1::{
    self, ExplainResponse, FetchOutputResponse, Input, JobState, Page, PreviewJobsResponse, PreviewResponse,
};
use tonic::Status;

use super::documents::{confined, failure};
use crate::filter::Filter;
use crate::paging::page;
use crate::wire::{few_diagnostics, many_diagnostics, truncated};

const PART: usize = 256 << 10;
const MAX_FILES: usize = 100;

pub fn job<'a>(plan: &'a Plan, output: &str) -> Result<&'a Job, Status> {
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
    // The user may have linked an output folder to elsewhere; there, only what is known to be ours is served.
    let is_ours = engine.state(job) == State::Fresh && !path.is_symlink();
    let real = if is_ours { path } else { confined(&plan.workspace, &output)? };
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
    let mut diagnostics = problems_of(&plan, unsaved);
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
    Ok(parts(bytes, move |data, size| PreviewResponse {
        data,
        size,
        diagnostics: std::mem::take(&mut diagnostics),
        failed,
    }))
}

/// At least one message, each made of some of the bytes and their whole length.
pub fn parts<T>(
    bytes: impl AsRef<[u8]>,
    mut message: impl FnMut(Vec<u8>, u64) -> T,
) -> impl Iterator<Item = Result<T, Status>> {
    let size = bytes.as_ref().len();
    let part = move |start: usize| Ok(message(bytes.as_ref()[start..size.min(start + PART)].to_vec(), size as u64));
    (0..size.max(1)).step_by(PART).map(part)
}

pub fn preview_jobs(plan: &Plan, filter: &Filter, unsaved: &Overlay, asked: Option<Page>) -> PreviewJobsResponse {
    let planned = |job: &Arc<Job>| {
        let state = if job.errors.is_empty() { JobState::Unspecified } else { JobState::Failed };
        v1::Job { state: state.into(), diagnostics: few_diagnostics(&job.errors), ..crate::wire::job(job) }
    };
    let mut chosen: Vec<v1::Job> = plan.jobs.iter().map(planned).filter(|job| filter.matches(job)).collect();
    chosen.sort_by(|a, b| a.output.cmp(&b.output));
    let total = chosen.len() as u32;
    let (jobs, next_page_token) = page(asked, chosen.into_iter().map(|job| (job.output.clone(), job)));
    PreviewJobsResponse { jobs, next_page_token, total, diagnostics: many_diagnostics(&problems_of(plan, unsaved)) }
}

fn problems_of(plan: &Plan, unsaved: &Overlay) -> Vec<Diagnostic> {
    let mut diagnostics = crate::scheduler::problems(plan);
    diagnostics.retain(|diagnostic| diagnostic.file().is_some_and(|file| unsaved.contains_key(file)));
    diagnostics
}

/// The caller adds the job, as the board has it.
pub fn explain(engine: &Engine, plan: &Plan, output: &str) -> Result<ExplainResponse, Status> {
    job(plan, output)?;
    let reported = rigcast_build::review::explain(engine, plan, output)
        .map_err(|error| Status::not_found(truncated(&error.to_string())))?;
    let inputs = reported.inputs.into_iter().map(|part| Input {
        name: part.name,
        files: part.files.into_iter().take(MAX_FILES).collect(),
        version: part.version,
    });
    Ok(ExplainResponse {
        job: None,
        inputs: inputs.collect(),
        last_rebuilt: truncated(&reported.last_rebuilt.unwrap_or_default()),
    })
}
