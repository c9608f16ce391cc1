//! Each rig of the workspace, checked against its asset.

use std::sync::{Arc, OnceLock};

use rigcast_config::{Diagnostic, Diagnostics, Document, RigDoc, Stack, Workspace};
use rigcast_rig::{Checked, Document as Owner, Problem, RigSpec};

use super::named_files::read_named;
use super::planner::PlanningState;
use crate::asset_info::{AssetInfo, AssetRef, Contents, memory_size};
use crate::assets::Assets;
use crate::dress::dressed;
use crate::index::Index;
use crate::memory::catch_panic;
use crate::{BoundRig, Key};

pub(crate) struct Rig {
    pub document: Arc<Document<RigDoc>>,
    /// Includes the problems of its asset.
    pub diagnostics: Vec<Diagnostic>,
    pub asset: Option<(AssetRef, Arc<AssetInfo>)>,
    /// The asset of each of its attachments.
    pub attached: Vec<(AssetRef, Arc<AssetInfo>)>,
    /// A hash of its skeleton, soles and shapes.
    pub surface: Key,
    /// As it is, and with a root added. Characters stay in memory while their plan does.
    bound: [OnceLock<Arc<BoundRig>>; 2],
}

impl Rig {
    pub fn asset_ref(workspace: &Workspace, document: &Document<RigDoc>) -> Option<AssetRef> {
        let character = document.value.as_ref().and_then(|rig| rig.character.clone());
        Some(AssetRef { file: workspace.asset_of(document)?.ok()?, for_rig: true, character, ..AssetRef::default() })
    }

    pub fn new(
        workspace: &Workspace,
        document: &Arc<Document<RigDoc>>,
        asset: Option<(AssetRef, Arc<AssetInfo>)>,
        state: &mut PlanningState,
    ) -> Self {
        let diagnostics = workspace.rig_problems(document);
        let mut rig = Self {
            document: document.clone(),
            diagnostics,
            asset,
            attached: Vec::new(),
            surface: Key::default(),
            bound: Default::default(),
        };
        for (index, attachment) in document.value.iter().flat_map(|rig| &rig.attach).enumerate() {
            let place = document.locate(&["attach".into(), index.into(), "asset".into()], false);
            let asset_ref = |file| AssetRef { file, for_rig: true, ..AssetRef::default() };
            let read = read_named(workspace, &attachment.asset, asset_ref, &place, &mut rig.attached, state);
            rig.diagnostics.extend(read.err().into_iter().flatten());
        }
        if let Some((asset_ref, _)) =
            rig.asset.as_ref().filter(|(_, info)| info.stamp.is_none() && info.contents.is_err())
        {
            rig.diagnostics.push(
                super::listing::no_such_file(workspace, &asset_ref.file).at(document.locate(&["asset".into()], false)),
            );
        } else if rig.asset.is_some() && rig.has_attachments() {
            match rig.digest(workspace, state.assets, state.index) {
                Ok(((surface, leg_length), problems)) => {
                    rig.surface = surface;
                    rig.diagnostics.extend(rig.advice(leg_length, &problems));
                    rig.diagnostics.extend(problems.iter().map(|problem| document.diagnose(problem)));
                }
                Err(errors) => rig.diagnostics.extend(errors.0),
            }
        }
        Diagnostic::tidy(&mut rig.diagnostics);
        rig
    }

    /// Points to `rig fix` where the asset was renamed or rescaled. `leg_length` is in metres, and zero if unknown.
    fn advice(&self, leg_length: f32, problems: &[Problem]) -> Option<Diagnostic> {
        let (document, rig) = (&self.document, self.document.value.as_ref()?);
        let help = format!("run `rigcast rig fix {}`", document.name);
        if problems.iter().filter(|problem| problem.suggestion.is_some()).count() > 2 {
            return Some(
                Diagnostic::note("the asset's joints seem to have been renamed")
                    .in_file(&document.file)
                    .with_help(help),
            );
        }
        let growth = leg_length / (rig.leg_length.filter(|&before| before > 0.0 && leg_length > 0.0)? * rig.spec.unit);
        let has_lengths = !rig.spec.shapes.is_empty()
            || rig.spec.markers.values().any(|marker| marker.joint.is_some())
            || rig.spec.chains.values().any(|chain| chain.tip.is_some());
        let matters = !(0.5..2.0).contains(&growth) || has_lengths && (growth - 1.0).abs() > 0.02;
        let message = format!("the asset is {growth:.2} times the size that this rig was written for");
        matters.then(|| Diagnostic::warning(message).at(document.locate(&["leg_length".into()], false)).with_help(help))
    }

    fn digest(
        &self,
        workspace: &Workspace,
        assets: &Assets,
        index: &mut Index,
    ) -> Result<((Key, f32), Vec<Problem>), Diagnostics> {
        index.memoized(self.key(false)?, || {
            let bound = self.bind(workspace, assets)?;
            let surface = bound.value.as_ref().map(|rig| {
                let character = &rig.character;
                let bytes =
                    crate::tracks::bytes_of(&(character.skeleton(), character.surface(), &character.spec().twist));
                (Key::of_bytes(&bytes), character.leg_length())
            });
            Ok((surface.unwrap_or_default(), bound.problems.clone()))
        })
    }

    pub fn spec(&self) -> Option<&RigSpec> {
        self.document.value.as_ref().map(|rig| &rig.spec)
    }

    pub fn errors(&self) -> Vec<Diagnostic> {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).cloned().collect()
    }

    pub fn contents(&self) -> Result<(&AssetRef, &Arc<Contents>), Diagnostics> {
        let (asset_ref, info) = self.asset.as_ref().ok_or_else(|| {
            let message =
                format!("the rig \"{}\" has no asset, so there is no character to put clips on", self.document.name);
            let errors = self.errors();
            let error = self.document.error(&[], message).with_help("name its file: asset = \"assets/….glb\"");
            Diagnostics(if errors.is_empty() { vec![error] } else { errors })
        })?;
        Ok((asset_ref, info.contents()?))
    }

    fn has_attachments(&self) -> bool {
        let read = self.attached.iter().filter(|(_, info)| info.contents.is_ok());
        read.count() == self.document.value.as_ref().map_or(0, |rig| rig.attach.len())
    }

    /// A hash of what it hides and attaches.
    pub fn dress_key(&self) -> Key {
        let attached: Vec<Key> =
            self.attached.iter().flat_map(|(_, info)| &info.contents).map(|own| own.bytes).collect();
        Key::of(&(self.document.value.as_ref().map(|rig| (&rig.hide, &rig.attach)), attached))
    }

    fn key(&self, add_root: bool) -> Result<Key, Diagnostics> {
        Ok(Key::of(&(self.contents()?.1.bytes, self.spec(), self.dress_key(), add_root)))
    }

    fn bind(&self, workspace: &Workspace, assets: &Assets) -> Result<Arc<Checked<Arc<BoundRig>>>, Diagnostics> {
        let (asset_ref, contents) = self.contents()?;
        let rig = self
            .document
            .value
            .as_ref()
            .filter(|_| self.has_attachments())
            .ok_or_else(|| Diagnostics(self.errors()))?;
        assets.memory.get_or_make(self.key(false)?, || {
            let asset = assets.load(workspace, asset_ref, contents)?;
            let load =
                |(asset_ref, info): &(AssetRef, Arc<AssetInfo>)| assets.load(workspace, asset_ref, info.contents()?);
            let attached: Vec<_> = self.attached.iter().map(load).collect::<Result<_, _>>()?;
            let bytes = memory_size(&asset.scene, 0);
            let Checked { value, problems } = catch_panic(&self.document.file, || {
                let bound = dressed(asset, rig, &attached).into_result().map(|asset| BoundRig::new(asset, &rig.spec));
                Ok(bound.unwrap_or_else(|problems| Checked { value: None, problems }))
            })?;
            Ok((Arc::new(Checked { value: value.map(Arc::new), problems }), bytes))
        })
    }

    pub fn bound(&self, workspace: &Workspace, assets: &Assets, add_root: bool) -> Result<Arc<BoundRig>, Diagnostics> {
        let cell = &self.bound[usize::from(add_root)];
        if let Some(bound) = cell.get() {
            return Ok(bound.clone());
        }
        let failed = |problems: &[Problem]| {
            Diagnostics(problems.iter().map(|problem| self.document.diagnose(problem)).collect())
        };
        let plain = self.bind(workspace, assets)?;
        let mut bound = plain.value.clone().ok_or_else(|| failed(&plain.problems))?;
        if add_root {
            bound = assets.memory.get_or_make(self.key(true)?, || {
                let rooted = catch_panic(&self.document.file, || {
                    bound.with_root().into_result().map_err(|problems| failed(&problems))
                })?;
                Ok((Arc::new(rooted), memory_size(&bound.asset.scene, 0)))
            })?;
        }
        Ok(cell.get_or_init(|| bound).clone())
    }

    /// What is wrong with a stack on this character.
    pub fn check_stack(
        &self,
        stack: &Stack,
        profiles: &[String],
        add_root: bool,
        workspace: &Workspace,
        state: &mut PlanningState,
    ) -> Vec<Diagnostic> {
        let add_root = add_root && self.spec().is_some_and(|spec| spec.root.is_none());
        let compute = || {
            let bound = self.bound(workspace, state.assets, add_root)?;
            catch_panic(&self.document.file, || {
                Ok((stack.spec.check_for(&bound.character, profiles), stack.spec.check()))
            })
        };
        let memoized =
            self.key(add_root).and_then(|key| state.index.memoized(Key::of(&(key, &stack.spec, profiles)), compute));
        let placed = |(problems, anywhere): (Vec<Problem>, Vec<Problem>)| {
            let place = |problem: &Problem| match &stack.document {
                Some(file) if anywhere.contains(problem) => file.diagnose(problem),
                Some(file) if problem.document == Owner::Stack => file.diagnose(&Problem {
                    message: format!("on \"{}\": {}", self.document.name, problem.message),
                    ..problem.clone()
                }),
                None if problem.document == Owner::Stack => Diagnostic::from(problem).in_file(&self.document.file),
                _ => self.document.diagnose(problem),
            };
            problems.iter().map(place).collect()
        };
        memoized.map_or_else(|errors| errors.0, placed)
    }
}
