//! The part of a plan that the documents and the rigs' assets decide, before any clip is looked for.

use std::collections::BTreeMap;
use std::sync::Arc;

use rigcast_config::{Diagnostic, Kind, Workspace};

use super::{Planner, PlanningState};
use crate::asset_info::AssetRef;
use crate::index::Validation;
use crate::plan::context::Context;
use crate::plan::exports::{RuleTargets, compile, target_rig};
use crate::plan::{Plan, Rig};

impl Planner {
    /// With no sources and no jobs yet.
    pub(super) fn of_documents(
        workspace: Workspace,
        validation: &dyn Fn(&AssetRef) -> Validation,
        state: &mut PlanningState,
    ) -> Self {
        let workspace = Arc::new(workspace);
        let memory_mb = workspace.manifest.value.clone().unwrap_or_default().memory_mb;
        state.assets.set_cap((memory_mb as usize) << 20);
        let (mut rules, mut broken) = (Vec::new(), BTreeMap::new());
        for document in workspace.exports.values() {
            match compile(&workspace, document) {
                Ok(rule) => rules.push(rule),
                Err(errors) => _ = broken.insert(document.file.clone(), errors),
            }
        }
        let rigs = Self::rigs(&workspace, validation, state);
        let mut diagnostics = workspace.diagnostics();
        for error in diagnostics
            .iter()
            .chain(rigs.values().flat_map(|rig| &rig.diagnostics))
            .filter(|problem| problem.is_error())
        {
            if let Some(file) =
                error.file().filter(|file| matches!(Kind::of(file), Some((Kind::Rig | Kind::Map | Kind::Clip, _))))
            {
                broken.entry(file.to_owned()).or_default().push(error.clone());
            }
        }
        broken.values_mut().for_each(Diagnostic::tidy);
        diagnostics.extend(broken.values().flatten().chain(rigs.values().flat_map(|rig| &rig.diagnostics)).cloned());
        if workspace.exports.is_empty() {
            let help = format!("write one in {}", Kind::Export.folder());
            diagnostics.push(Diagnostic::warning("there is no export rule, so nothing is built").with_help(help));
        }
        diagnostics.extend(Self::cross_check(&workspace, &rigs, state));

        let rule_targets = rules.iter().map(|rule| RuleTargets::new(&workspace, &rigs, rule)).collect();
        let context = Context::new(workspace.clone(), rigs, rule_targets, diagnostics);
        let (jobs, diagnostics, inputs, listing, sources) = Default::default();
        let plan =
            Plan { workspace, jobs, diagnostics, rigs: context.rigs.clone(), rules, inputs, external_changes: 0 };
        Self { context, listing, sources, broken, plan: Arc::new(plan), is_plain: false }
    }

    fn rigs(
        workspace: &Workspace,
        validation: &dyn Fn(&AssetRef) -> Validation,
        state: &mut PlanningState,
    ) -> BTreeMap<String, Arc<Rig>> {
        let asset_refs: Vec<Option<AssetRef>> =
            workspace.rigs.values().map(|document| Rig::asset_ref(workspace, document)).collect();
        let wanted: Vec<_> = asset_refs
            .iter()
            .flatten()
            .map(|asset_ref| (asset_ref.clone(), validation(asset_ref).max(Validation::Stat)))
            .collect();
        let mut info = state.index.info(state.assets, workspace, &wanted).into_iter();
        let rigs = workspace.rigs.iter().zip(asset_refs).map(|((name, document), asset_ref)| {
            let asset = asset_ref.and_then(|asset_ref| Some((asset_ref, info.next()?)));
            (name.clone(), Arc::new(Rig::new(workspace, document, asset, state)))
        });
        rigs.collect()
    }

    /// Checks each rule's targets and stack, so that their errors show even while the rule has no clips.
    fn cross_check(
        workspace: &Workspace,
        rigs: &BTreeMap<String, Arc<Rig>>,
        state: &mut PlanningState,
    ) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        for (document, rule) in
            workspace.exports.values().filter_map(|document| Some((document, document.value.as_ref()?)))
        {
            let stack = workspace.stack(rule.settings.stack.as_deref().unwrap_or("default"));
            let profiles = rule.settings.profiles.as_deref().unwrap_or_default();
            for (index, target) in rule.targets.iter().enumerate() {
                // Where an override may choose other ops for every clip, only the clips can tell what runs.
                let is_overridden = rule.overrides.iter().any(|part| {
                    (part.targets.is_empty() || part.targets.contains(target))
                        && (part.settings.stack.is_some() || part.settings.profiles.is_some())
                });
                match (target_rig(workspace, rigs, document, index), &stack) {
                    (Ok(rig), Ok(stack)) if !stack.spec.op.is_empty() && !is_overridden => {
                        found.extend(rig.check_stack(stack, profiles, rule.add_root, workspace, state))
                    }
                    (rig, _) => found.extend(rig.err().into_iter().flatten()),
                }
            }
        }
        found
    }
}
