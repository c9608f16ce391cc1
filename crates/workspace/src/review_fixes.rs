//! Applies the fixes that a review is sure of, and keeps each only if the clips improve.

use std::collections::BTreeMap;

use rigcast_build::review::{CauseGroup, JobReview, Reviewer};
use rigcast_build::{Engine, Plan};
use rigcast_config::Overlay;
use rigcast_retarget::stack::StackSpec;
use rigcast_review::{Fix, op_type};
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Value};

use crate::text::{TomlFile, set};
use crate::{Edits, text_of};

pub struct AppliedFixes {
    /// Its summary lists each fix that was kept.
    pub edits: Edits,
    /// Those that were tried, and did not help all clips.
    pub dropped: Vec<String>,
}

/// `reviews` cover every job of the plan. Only the findings of `chosen` outputs are fixed.
pub fn apply_fixes(engine: &Engine, plan: &Plan, reviews: &[JobReview], chosen: impl Fn(&str) -> bool) -> AppliedFixes {
    let mut applied = AppliedFixes { edits: Edits::default(), dropped: Vec::new() };
    let (mut reviews, mut tried, mut kept) = (reviews.to_vec(), Vec::new(), Overlay::new());
    loop {
        let rows = CauseGroup::gather(&reviews);
        let open = rows.iter().filter(|row| row.outputs().into_iter().any(&chosen)).map(CauseGroup::worst);
        let Some(finding) = open
            .filter(|found| !found.fixes.is_empty() && !tried.contains(&found.fixes))
            .min_by_key(|found| found.layer)
        else {
            for (file, text) in kept {
                applied.edits.edit(
                    plan.workspace.path(&file),
                    text_of(&plan.workspace, &file).unwrap_or_default(),
                    text,
                );
            }
            return applied;
        };
        tried.push(finding.fixes.clone());
        let mut files = kept.clone();
        let edited = finding.fixes.iter().try_for_each(|(file, fix)| {
            let text = files.get(file).map(String::as_str).or(text_of(&plan.workspace, file))?;
            files.insert(file.clone(), apply(text, fix)?);
            Some(())
        });
        let summary_line = format!("{}: {}", finding.fixes[0].0, finding.cause);
        let after = edited.map(|()| {
            let plan = engine.plan_with(&files);
            Reviewer::new(engine, &plan).all(&plan.jobs)
        });
        match after.filter(|after| is_better(&reviews, after)) {
            Some(after) => {
                (kept, reviews) = (files, after);
                applied.edits.summary.push(summary_line);
            }
            None => applied.dropped.push(summary_line),
        }
    }
}

/// No output that passed fails, and the earliest layer that differs has fewer findings.
fn is_better(before: &[JobReview], after: &[JobReview]) -> bool {
    let by_layer = |reviews: &[JobReview]| {
        let mut counts = [0; 6];
        reviews.iter().flat_map(JobReview::failures).for_each(|finding| counts[finding.layer as usize] += 1);
        counts
    };
    let passes: BTreeMap<&str, bool> = after.iter().map(|review| (review.output.as_str(), review.passed)).collect();
    let is_kept =
        |review: &JobReview| passes.get(review.output.as_str()).is_some_and(|&passes| passes || !review.passed);
    before.iter().all(is_kept) && by_layer(after) < by_layer(before)
}

fn apply(text: &str, fix: &Fix) -> Option<String> {
    let mut file = TomlFile::parse(Default::default(), "", text).ok()?;
    let document = &mut file.document;
    match fix {
        Fix::Set { key, value, .. } => {
            set(document.as_table_mut(), key, value.as_str().map(Value::from).or(value.as_f64().map(Value::from))?);
        }
        Fix::Unmap { chain } => _ = document.get_mut("chains")?.as_table_like_mut()?.remove(chain),
        Fix::SwapChains { pairs, .. } => {
            let chains = document.get_mut("chains")?.as_table_like_mut()?;
            for [left, right] in pairs {
                if let (Some(a), Some(b)) = (chains.get(left).cloned(), chains.get(right).cloned()) {
                    (*chains.get_mut(left)?, *chains.get_mut(right)?) = (b, a);
                }
            }
        }
        Fix::AddOp { kind } => add_op(document, kind)?,
    }
    file.text().ok()
}

/// Before the first op that the default stack has after it.
fn add_op(document: &mut DocumentMut, kind: &str) -> Option<()> {
    let default = StackSpec::built_in("default")?;
    let later: Vec<&str> = default.op.iter().map(|op| op_type(&op.0)).skip_while(|other| *other != kind).collect();
    let goes_after = |kind: Option<&str>| kind.is_some_and(|kind| later.contains(&kind));
    let op = InlineTable::from_iter([("type", kind)]);
    match document.entry("op").or_insert(ArrayOfTables::new().into()) {
        Item::Value(Value::Array(ops)) => {
            let place =
                ops.iter().position(|op| goes_after(op.as_inline_table().and_then(|op| op.get("type")?.as_str())));
            ops.insert(place.unwrap_or(ops.len()), op);
        }
        Item::ArrayOfTables(ops) => {
            let mut tables: Vec<_> = ops.iter().cloned().collect();
            let place =
                tables.iter().position(|op| goes_after(op.get("type").and_then(Item::as_str))).unwrap_or(tables.len());
            let mut table = op.into_table();
            // Tables are written in the order of their positions, and of equal ones as they come.
            table.set_position(tables.get(place).and_then(toml_edit::Table::position));
            tables.insert(place, table);
            *ops = tables.into_iter().collect();
        }
        _ => return None,
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_op_goes_in_its_place_and_comments_stay() {
        let before = "format = 1\n\n# Limbs.\n[[op]]\ntype = \"fk\" # plain\n\n[profiles.far]\n";
        let after = apply(before, &Fix::AddOp { kind: "pelvis".into() }).unwrap();
        assert_eq!(
            after,
            "format = 1\n\n[[op]]\ntype = \"pelvis\"\n\n# Limbs.\n[[op]]\ntype = \"fk\" # plain\n\n[profiles.far]\n"
        );
    }
}
