//! The paged lists.

use std::collections::BTreeMap;

use rigcast_build::Plan;
use rigcast_proto::v1::*;

use crate::filter::Filter;
use crate::paging::{page, start};
use crate::published::State;
use crate::wire::truncated;

/// The most chains or poses that are listed for one rig, and the most outputs for one clip.
const MAX_NAMES: usize = 500;

pub fn jobs(state: &State, filter: &Filter, asked: Option<Page>) -> ListJobsResponse {
    let chosen = state.jobs.range(start(&asked)).filter(|(_, job)| filter.matches(job));
    let (jobs, next_page_token) = page(asked, chosen.map(|(output, job)| (output, Job::clone(job))));
    ListJobsResponse { jobs, next_page_token }
}

pub fn reviews(state: &State, filter: &Filter, asked: Option<Page>) -> ListReviewsResponse {
    let is_chosen = |output: &String| state.jobs.get(output).is_some_and(|job| filter.matches(job));
    let chosen = state.reviews.range(start(&asked)).filter(|(output, _)| is_chosen(output));
    let (reviews, next_page_token) = page(asked, chosen.map(|(output, review)| (output, review.clone())));
    ListReviewsResponse { reviews, next_page_token }
}

pub fn orphans(state: &State, asked: Option<Page>) -> ListOrphansResponse {
    let orphans = state.orphans.range(start(&asked));
    let (outputs, next_page_token) = page(asked, orphans.map(|output| (output, output.clone())));
    ListOrphansResponse { outputs, next_page_token }
}

/// The problems of files, and then the further ones that jobs met while running.
pub fn diagnostics(state: &State, request: ListDiagnosticsRequest) -> ListDiagnosticsResponse {
    let is_of_a_file = |found: &&Diagnostic| state.diagnostics.get(&found.file).is_some_and(|all| all.contains(found));
    let of_jobs = state.jobs.values().flat_map(|job| &job.diagnostics).filter(|found| !is_of_a_file(found));
    let all = state.diagnostics.values().flatten().chain(of_jobs);
    let keyed = all.filter(|found| request.file.is_empty() || found.file == request.file).map(|found| {
        let Position { line, column } = found.range.and_then(|range| range.start).unwrap_or_default();
        (
            format!(
                "{} {line:010}:{column:010} {}",
                found.file,
                &blake3::hash(found.message.as_bytes()).to_hex()[..16]
            ),
            found,
        )
    });
    let sorted: BTreeMap<String, &Diagnostic> = keyed.collect();
    let (diagnostics, next_page_token) =
        page(request.page, sorted.into_iter().map(|(key, found)| (key, found.clone())));
    ListDiagnosticsResponse { diagnostics, next_page_token }
}

pub fn rigs(plan: &Plan, asked: Option<Page>) -> ListRigsResponse {
    let rigs = plan.workspace.rigs.range(start(&asked)).map(|(name, document)| {
        let specs = || document.value.iter().map(|rig| &rig.spec);
        let rig = Rig {
            name: name.clone(),
            file: document.file.clone(),
            asset: truncated(&plan.workspace.asset_of(document).and_then(Result::ok).unwrap_or_default()),
            chains: specs().flat_map(|spec| spec.chains.keys()).take(MAX_NAMES).map(|name| truncated(name)).collect(),
            poses: specs().flat_map(|spec| spec.poses.keys()).take(MAX_NAMES).map(|name| truncated(name)).collect(),
        };
        (name, rig)
    });
    let (rigs, next_page_token) = page(asked, rigs);
    ListRigsResponse { rigs, next_page_token }
}

pub fn maps(plan: &Plan, asked: Option<Page>) -> ListMapsResponse {
    let maps = plan.workspace.maps.range(start(&asked)).map(|(name, document)| {
        let [source, target] =
            ["source", "target"].map(|key| truncated(&document.loose_string(key).unwrap_or_default()));
        (name, Map { name: name.clone(), file: document.file.clone(), source, target })
    });
    let (maps, next_page_token) = page(asked, maps);
    ListMapsResponse { maps, next_page_token }
}

pub fn clips(plan: &Plan, asked: Option<Page>) -> ListClipsResponse {
    let mut outputs: BTreeMap<(&str, &str), Vec<&String>> = BTreeMap::new();
    for job in &plan.jobs {
        job.clips().for_each(|(name, file)| outputs.entry((file, name)).or_default().push(&job.output));
    }
    let clips = outputs.into_iter().map(|((file, name), outputs)| {
        let outputs = outputs.into_iter().take(MAX_NAMES).cloned().collect();
        (format!("{file}\0{name}"), Clip { name: truncated(name), file: file.to_owned(), outputs })
    });
    let (clips, next_page_token) = page(asked, clips);
    ListClipsResponse { clips, next_page_token }
}
