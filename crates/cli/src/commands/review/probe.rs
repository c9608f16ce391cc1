//! `review --by-op` and `--runtime`: the same clip solved in other ways, side by side.

use rayon::prelude::*;
use rigcast_build::review::{ClipReview, JobReview, Reviewer};
use rigcast_config::Diagnostics;
use rigcast_review::{Check, Measured};
use serde_json::{Map, Value, json};

use super::rounded;
use super::text::frames;
use crate::context::Context;
use crate::render::{plain, table};

fn each_clip<T: Send>(
    reviews: &[JobReview],
    probe: impl Fn(&JobReview, &ClipReview) -> Result<T, Diagnostics> + Sync,
) -> Result<Vec<(&JobReview, &ClipReview, T)>, Diagnostics> {
    let clips: Vec<_> = reviews.iter().flat_map(|review| review.clips.iter().map(move |clip| (review, clip))).collect();
    clips.into_par_iter().map(|(review, clip)| Ok((review, clip, probe(review, clip)?))).collect()
}

fn figure(measured: &Measured, check: Check) -> Option<f32> {
    Some(measured.worst(check)?.value())
}

fn figures_json(measured: &Measured) -> Map<String, Value> {
    Check::ALL
        .iter()
        .filter_map(|&check| Some((check.name().to_owned(), rounded(figure(measured, check)?).into())))
        .collect()
}

/// A row for each check whose figure is not the same in all columns. A star marks one over its limit.
fn comparison(columns: &[(&str, &Measured)], clip: &ClipReview) -> String {
    let heading = [String::new()].into_iter().chain(columns.iter().map(|(name, _)| (*name).to_owned())).collect();
    let row = |&check: &Check| {
        let cell =
            |value: f32| format!("{}{}", check.show(value), if value > clip.limits.of(check) { " *" } else { "" });
        let cells: Vec<String> =
            columns.iter().map(|(_, measured)| figure(measured, check).map_or("-".into(), cell)).collect();
        let differs = cells.iter().any(|cell| *cell != cells[0] || cell.ends_with('*'));
        differs.then(|| [format!("  {}", check.name())].into_iter().chain(cells).collect())
    };
    table(&[heading].into_iter().chain(Check::ALL.iter().filter_map(row)).collect::<Vec<_>>())
}

fn title(review: &JobReview, clip: &ClipReview) -> String {
    plain(&if review.clips.len() > 1 { format!("{}, {}", review.output, clip.name) } else { review.output.clone() })
}

pub fn by_op(reviewer: &Reviewer, reviews: &[JobReview], context: &Context) -> anyhow::Result<Value> {
    let mut all = Vec::new();
    for (review, clip, steps) in each_clip(reviews, |_, clip| reviewer.by_op(clip))? {
        let columns: Vec<(&str, &Measured)> = steps.iter().map(|(op, measured)| (op.as_str(), measured)).collect();
        context.say(format!("{}, after each op:\n{}\n", title(review, clip), comparison(&columns, clip)));
        let ops: Vec<Value> =
            steps.iter().map(|(op, measured)| json!({ "op": op, "measures": figures_json(measured) })).collect();
        all.push(json!({ "output": review.output, "clip": clip.name, "ops": ops }));
    }
    Ok(all.into())
}

pub fn runtime(
    reviewer: &Reviewer,
    reviews: &[JobReview],
    lod: Option<u32>,
    profiles: &[String],
    context: &Context,
) -> anyhow::Result<Value> {
    let mut all = Vec::new();
    for (review, clip, (live, gap)) in each_clip(reviews, |review, clip| reviewer.live(review, clip, lod, profiles))? {
        let furthest = gap.joints.first();
        let shown = furthest.map_or("live is as baked".to_owned(), |joint| {
            format!(
                "live is up to {:.0} mm from baked ({} at frame {}), on frames {}",
                joint.millimetres,
                joint.joint,
                joint.frame,
                frames(&gap.frames)
            )
        });
        context.say(format!(
            "{}: {}\n{}\n",
            title(review, clip),
            plain(&shown),
            comparison(&[("baked", &clip.measured), ("live", &live)], clip)
        ));
        all.push(json!({
            "output": review.output,
            "clip": clip.name,
            "gap_mm": furthest.map_or(0.0, |joint| rounded(joint.millimetres)),
            "joint": furthest.map(|joint| &joint.joint),
            "frames": gap.frames,
            "baked": figures_json(&clip.measured),
            "live": figures_json(&live),
        }));
    }
    Ok(all.into())
}
