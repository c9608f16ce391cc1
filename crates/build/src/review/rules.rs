//! The limits that hold for each clip, from `configs/review.toml`.

use indexmap::IndexMap;
use rigcast_config::{Diagnostic, Document, NameFilter, REVIEW_FILE, ReviewDoc, Workspace};
use rigcast_review::{Check, Limits};
use rigcast_rig::Key;

pub(super) const TOLERANCE_MM: f32 = 5.0;

/// Invalid entries are left out, and reported in `diagnostics`.
pub struct Rules {
    pub diagnostics: Vec<Diagnostic>,
    pub tolerance_mm: f32,
    /// Globs, as `--clip` takes them.
    pub pilots: Vec<String>,
    limits: Limits,
    overrides: Vec<(NameFilter, Vec<String>, Limits)>,
}

impl Rules {
    pub fn load(workspace: &Workspace) -> Self {
        let document = workspace.optional_document(REVIEW_FILE);
        Self::of(workspace, &document.unwrap_or_else(|| Document::parse(REVIEW_FILE, "format = 1")))
    }

    pub fn of(workspace: &Workspace, document: &Document<ReviewDoc>) -> Self {
        let (written, mut diagnostics) = (document.value.clone().unwrap_or_default(), document.diagnostics.clone());
        let limits = limits_at(document, &["limits".into()], &written.limits, &mut diagnostics);
        let mut filter = |place: &[Key], globs: &[String]| {
            let refused = |(index, why): (usize, String)| document.error(&[place, &[index.into()]].concat(), why);
            NameFilter::new(globs).map_err(|error| diagnostics.push(refused(error))).ok()
        };
        filter(&["pilots".into()], &written.pilots);
        let place = |index: usize, key: &str| vec!["override".into(), index.into(), Key::from(key)];
        let filters: Vec<_> =
            written.overrides.iter().enumerate().map(|(n, part)| filter(&place(n, "clips"), &part.clips)).collect();
        let mut overrides = Vec::new();
        for (index, (part, filter)) in written.overrides.iter().zip(filters).enumerate() {
            for (at, target) in part.targets.iter().enumerate() {
                let location = || document.locate(&[place(index, "targets"), vec![at.into()]].concat(), false);
                diagnostics.extend(workspace.rig(target).err().map(|error| error.at(location())));
            }
            let limits = limits_at(document, &place(index, "limits"), &part.limits, &mut diagnostics);
            overrides.extend(filter.map(|filter| (filter, part.targets.clone(), limits)));
        }
        Self {
            diagnostics,
            tolerance_mm: written.tolerance_mm.unwrap_or(TOLERANCE_MM),
            pilots: written.pilots,
            limits,
            overrides,
        }
    }

    /// `names` are all that the clip goes by.
    pub(super) fn limits(&self, target: &str, names: &[&str]) -> Limits {
        let applies = |(clips, targets, _): &&(NameFilter, Vec<String>, Limits)| {
            clips.matches(names) && (targets.is_empty() || targets.iter().any(|name| name == target))
        };
        let later = self.overrides.iter().filter(applies).flat_map(|(_, _, limits)| &limits.0);
        Limits(self.limits.0.iter().chain(later).map(|(&check, &limit)| (check, limit)).collect())
    }
}

fn limits_at(
    document: &Document<ReviewDoc>,
    place: &[Key],
    written: &IndexMap<String, f32>,
    found: &mut Vec<Diagnostic>,
) -> Limits {
    let mut limits = Limits::default();
    for (name, &limit) in written {
        let path = [place, &[name.into()]].concat();
        match Check::from_name(name) {
            Some(check) if limit >= 0.0 => _ = limits.0.insert(check, limit),
            Some(_) => found.push(document.error(&path, "a limit cannot be below zero")),
            None => found.push(
                Diagnostic::unknown("check", name, Check::ALL.iter().map(|check| check.name()))
                    .at(document.locate(&path, true)),
            ),
        }
    }
    limits
}
