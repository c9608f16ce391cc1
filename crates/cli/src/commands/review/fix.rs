//! `review --fix`: fixes, and the figures before and after them.

use std::sync::Arc;

use rigcast_build::review::{JobReview, Reviewer};
use rigcast_build::{Changes, Engine, Job, Plan};
use rigcast_review::Check;
use serde_json::{Value, json};

use super::rounded;
use crate::context::Context;
use crate::render::{plain, table};

/// A rig or a stack serves more than the chosen jobs, so all are weighed.
pub fn run(engine: &Engine, plan: &Plan, chosen: &[Arc<Job>], context: &Context) -> anyhow::Result<Value> {
    let before = Reviewer::new(engine, plan).all(&plan.jobs);
    let applied =
        rigcast_workspace::apply_fixes(engine, plan, &before, |output| chosen.iter().any(|job| job.output == output));
    for fix in &applied.dropped {
        context.say(plain(&format!("left alone, since its fix does not help all clips: {fix}")));
    }
    if applied.edits.files.is_empty() {
        context.say("no fix is certain, so nothing was changed\n");
        return Ok(json!({ "applied": [], "dropped": applied.dropped, "figures": [] }));
    }
    applied.edits.apply(Some(&plan.workspace))?;
    applied.edits.summary.iter().for_each(|fix| context.say(plain(&format!("fixed {fix}"))));
    let plan = engine.plan(Changes::Scan);
    super::build(engine, &plan.jobs);
    let after = Reviewer::new(engine, &plan).all(&plan.jobs);

    let (mut rows, mut figures) = (
        vec![["over all clips", "worst before", "after", "mean before", "after"].map(String::from).to_vec()],
        Vec::new(),
    );
    for &check in Check::ALL {
        let Some((before, after)) = overall(&before, check).zip(overall(&after, check)) else { continue };
        let shown = [before[0], after[0], before[1], after[1]].map(|figure| check.show(figure));
        rows.extend(
            (shown[0] != shown[1] || shown[2] != shown[3])
                .then(|| [check.name().to_owned()].into_iter().chain(shown).collect()),
        );
        let side = |[worst, mean]: [f32; 2]| json!({ "worst": rounded(worst), "mean": rounded(mean) });
        figures.push(json!({ "check": check.name(), "before": side(before), "after": side(after) }));
    }
    let failed = [&before, &after].map(|reviews| reviews.iter().filter(|review| !review.passed).count());
    rows.push(vec!["outputs failed".into(), failed[0].to_string(), failed[1].to_string()]);
    context.say(format!("\n{}\n", table(&rows)));
    Ok(
        json!({ "applied": applied.edits.summary, "dropped": applied.dropped, "figures": figures, "failed": { "before": failed[0], "after": failed[1] } }),
    )
}

/// The worst and the mean of a check's figure.
fn overall(reviews: &[JobReview], check: Check) -> Option<[f32; 2]> {
    let clips = reviews.iter().flat_map(|review| &review.clips);
    let values: Vec<f32> = clips.filter_map(|clip| Some(clip.measured.worst(check)?.value())).collect();
    Some([values.iter().copied().reduce(f32::max)?, values.iter().sum::<f32>() / values.len() as f32])
}
