//! Keeps the report of a run short, however many clips it has.

use std::time::Duration;

use indexmap::{IndexMap, IndexSet};
use rigcast_config::{Diagnostic, Severity};
use serde_json::{Value, json};

use crate::context::Context;
use crate::render::count;

/// Every error, and one of each warning or note that many files share.
pub fn brief<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> Vec<Diagnostic> {
    const MAX_KINDS: usize = 20;
    let distinct: IndexSet<&Diagnostic> = diagnostics.into_iter().collect();
    let (errors, others): (Vec<&Diagnostic>, Vec<&Diagnostic>) =
        distinct.into_iter().partition(|found| found.is_error());
    let mut kinds: IndexMap<String, (&Diagnostic, usize)> = IndexMap::new();
    for found in others {
        // Frame numbers and figures differ from clip to clip, where the matter is the same. So does the name that a note
        // on one clip begins with.
        let is_note = found.severity == Severity::Note;
        let is_placed = found.location.as_ref().is_some_and(|location| location.span.is_some());
        let matter = found.message.split_once(": ").filter(|_| is_note).map_or(&*found.message, |(_, rest)| rest);
        let kind =
            if is_placed && !is_note { found.to_string() } else { matter.replace(|c: char| c.is_ascii_digit(), "") };
        kinds.entry(kind).or_insert((found, 0)).1 += 1;
    }
    kinds.sort_by_key(|_, (found, _)| found.severity as u8);
    let shown = |&(found, times): &(&Diagnostic, usize)| match times {
        1 => found.clone(),
        _ => Diagnostic { message: format!("{} (and {} like it)", found.message, times - 1), ..found.clone() },
    };
    let rest = kinds
        .len()
        .checked_sub(MAX_KINDS + 1)
        .map(|more| Diagnostic::note(format!("{} more; --json has them all", more + 1)));
    kinds.values().take(MAX_KINDS).map(shown).chain(rest).chain(errors.into_iter().cloned()).collect()
}

/// What each op cost, over all the solves of a run.
#[derive(Default)]
pub struct OpCosts {
    by_op: IndexMap<String, Duration>,
    frames: usize,
}

impl OpCosts {
    pub fn add(&mut self, costs: &[(String, Duration)], frames: usize) {
        costs.iter().for_each(|(op, cost)| *self.by_op.entry(op.clone()).or_default() += *cost);
        self.frames += frames;
    }

    pub fn print(&self, context: &Context) {
        let total: Duration = self.by_op.values().sum();
        let width = self.by_op.keys().map(|op| op.chars().count()).fold("total".len(), usize::max);
        context.say(format!(
            "{:width$}  {:>10}  {:>10}  share, over {}",
            "op",
            "ms",
            "µs a frame",
            count(self.frames, "frame")
        ));
        for (op, cost) in self.by_op.iter().map(|(op, cost)| (op.as_str(), *cost)).chain([("total", total)]) {
            let (seconds, share) =
                (cost.as_secs_f64(), 100.0 * cost.div_duration_f64(total.max(Duration::from_nanos(1))));
            let each = seconds * 1e6 / self.frames.max(1) as f64;
            context.say(format!("{op:width$}  {:>10.3}  {each:>10.3}  {share:>4.0}%", seconds * 1e3));
        }
    }

    pub fn json(&self) -> Value {
        self.by_op
            .iter()
            .map(|(op, cost)| json!({ "op": op, "seconds": cost.as_secs_f64(), "frames": self.frames }))
            .collect()
    }
}
