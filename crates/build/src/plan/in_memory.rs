//! Plans jobs from documents and files that are already in memory, with no listing, index or outputs on disk.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use rigcast_config::{Diagnostics, Document, MapDoc, RigDoc, Rule, Workspace};
use rigcast_formats::Asset;
use rigcast_rig::RigSpec;

use super::context::Context;
use super::exports::RuleTargets;
use super::rig_match::RigMatch;
use super::source_jobs::SourceJobs;
use super::{Job, PlanningState, Rig};
use crate::asset_info::{AssetInfo, AssetRef};
use crate::index::Index;
use crate::memory::lock;
use crate::{BoundRig, Engine};

pub(crate) struct ParsedFile {
    /// What messages call it.
    pub name: String,
    /// Which of its characters was read, if one was picked.
    pub character: Option<String>,
    pub asset: Asset,
}

impl ParsedFile {
    fn pin(self, for_rig: bool) -> (AssetRef, Arc<AssetInfo>) {
        let asset_ref = AssetRef { file: self.name, for_rig, character: self.character, ..AssetRef::default() };
        let info = Arc::new(AssetInfo::pinned(&asset_ref, self.asset));
        (asset_ref, info)
    }
}

/// A file of clips, with what a workspace would find for it among its documents.
pub(crate) struct Source {
    pub file: ParsedFile,
    pub rig: Arc<Rig>,
    /// That rig, with the file's own joint names.
    pub spec: RigSpec,
    pub map: Document<MapDoc>,
}

/// One rule onto one target. Source files are planned one at a time, so that each is freed once it is solved.
pub(crate) struct InMemoryPlanner {
    pub engine: Engine,
    pub target: Arc<Rig>,
    workspace: Arc<Workspace>,
    rules: Arc<[RuleTargets]>,
    index: Mutex<Index>,
}

impl InMemoryPlanner {
    /// `workspace` holds the stack that `rule` names. The target is bound to its `character` here.
    pub fn new(mut workspace: Workspace, rule: Rule, target: Document<RigDoc>, character: ParsedFile) -> Self {
        let (engine, index, target) = (Engine::in_memory(), Mutex::default(), Arc::new(target));
        workspace.rigs.insert(target.name.clone(), target.clone());
        let workspace = Arc::new(workspace);
        let target =
            with_stores(&engine, &index, |state| Rig::new(&workspace, &target, Some(character.pin(true)), state));
        let target = Arc::new(target);
        let rigs = BTreeMap::from([(target.document.name.clone(), target.clone())]);
        let rules = [RuleTargets::new(&workspace, &rigs, &Arc::new(rule))].into();
        Self { engine, target, workspace, rules, index }
    }

    /// The target as it is written, with the root that the rule may add.
    pub fn bound_target(&self) -> Result<Arc<BoundRig>, Diagnostics> {
        self.target.bound(&self.workspace, &self.engine.assets, self.rules[0].targets[0].clips[0].add_root)
    }

    /// A source's rig, whose `asset` gives its rest pose to clips that have none.
    pub fn source_rig(&self, document: &Arc<Document<RigDoc>>, asset: Option<ParsedFile>) -> Arc<Rig> {
        let asset = asset.map(|asset| asset.pin(true));
        Arc::new(with_stores(&self.engine, &self.index, |state| Rig::new(&self.workspace, document, asset, state)))
    }

    /// One job for each take of the source, in the file's order.
    pub fn jobs(&self, Source { file, rig, spec, map }: Source) -> Result<Vec<Arc<Job>>, Diagnostics> {
        let mut workspace = Workspace::clone(&self.workspace);
        workspace.rigs.insert(rig.document.name.clone(), rig.document.clone());
        workspace.maps.insert(map.name.clone(), Arc::new(map));
        let mut context = Context::new(Arc::new(workspace), BTreeMap::new(), self.rules.clone(), Vec::new());
        let (name, (asset_ref, info)) = (file.name.clone(), file.pin(false));
        context.assign_match(info.contents()?.hierarchy, &Arc::new(RigMatch::assigned(rig, spec, "the source")));
        let plan = |state: &mut PlanningState| SourceJobs::new(&name, vec![(asset_ref, info)], &mut context, state);
        let jobs = with_stores(&self.engine, &self.index, plan).jobs;
        // All takes of a file share their rigs, map and stack, and so their errors.
        let errors = jobs.iter().find(|job| !job.errors.is_empty()).map(|job| job.errors.clone());
        errors.map_or(Ok(jobs), |errors| Err(Diagnostics(errors)))
    }
}

fn with_stores<T>(engine: &Engine, index: &Mutex<Index>, work: impl FnOnce(&mut PlanningState) -> T) -> T {
    work(&mut PlanningState { assets: &engine.assets, index: &mut lock(index), outputs: &engine.outputs })
}
