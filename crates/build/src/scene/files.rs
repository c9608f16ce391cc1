//! Characters for a viewer, which asks for the same ones again and again.

use std::sync::Arc;

use rigcast_config::{Diagnostic, Diagnostics, Document, RigDoc};
use rigcast_formats::Asset;
use rigcast_rig::{Character, Problem};

use crate::asset_info::{AssetRef, memory_size};
use crate::disk::Stamp;
use crate::memory::catch_panic;
use crate::rest::rest_from_rig;
use crate::{BoundRig, Engine, Key, Plan};

impl Engine {
    /// A file of the workspace without its clips, from memory if it has not changed, and its key.
    pub fn asset(&self, plan: &Plan, file: &str, character: Option<String>) -> Result<(Key, Arc<Asset>), Diagnostics> {
        let workspace = &plan.workspace;
        let asset_ref = AssetRef { file: file.to_owned(), for_rig: true, character, ..AssetRef::default() };
        let mut of_rigs = plan.rigs.values().filter_map(|rig| rig.contents().ok());
        if let Some((_, contents)) = of_rigs.find(|(known, _)| **known == asset_ref) {
            return Ok((contents.bytes, self.assets.load(workspace, &asset_ref, contents)?));
        }
        workspace.check_links(file)?;
        let path = workspace.path(file);
        let stamp = Stamp::of(&path).ok_or_else(|| Diagnostic::error("there is no such file").in_file(file))?;
        let key = Key::of(&(&asset_ref, stamp));
        let read = || {
            let asset = rigcast_formats::read(&path, &asset_ref.options(workspace))
                .map_err(|error| Diagnostic::error(error.message).in_file(file))?;
            let bytes = memory_size(&asset.scene, stamp.size);
            Ok((Arc::new(asset), bytes))
        };
        Ok((key, self.assets.memory.get_or_make(key, || catch_panic(file, read))?))
    }

    /// A character in the rest pose of its rig's asset, if a solve would give it that pose.
    pub fn rested(&self, plan: &Plan, rig: &str, own: &Character) -> Option<Character> {
        let rest_donor = (!own.has_neutral_rest()).then(|| self.rig(plan, rig).ok())??;
        Character::bind(own.spec(), &rest_from_rig(&rest_donor.character, own.skeleton())?, &[]).value
    }

    /// A rig on another file than its asset, and a key of the two.
    pub(super) fn rig_on(
        &self,
        plan: &Plan,
        rig: &Document<RigDoc>,
        file: &str,
        add_root: bool,
    ) -> Result<(Key, Arc<BoundRig>), Diagnostics> {
        let stated = rig.valid().ok_or_else(|| Diagnostics(rig.diagnostics.clone()))?;
        let is_own = plan.workspace.asset_of(rig).is_some_and(|own| own.is_ok_and(|own| own == file));
        let (key, asset) = self.asset(plan, file, stated.character.clone().filter(|_| is_own))?;
        let misfit = |problems: Vec<Problem>| {
            let error = Diagnostic::error(format!("its joints do not fit the rig \"{}\"", rig.name)).in_file(file);
            Diagnostics([error].into_iter().chain(problems.iter().take(3).map(|found| rig.diagnose(found))).collect())
        };
        let key = Key::of(&(key, &stated.spec, add_root));
        let bound = self.assets.memory.get_or_make(key, || {
            let (bytes, bound) = (memory_size(&asset.scene, 0), BoundRig::new(asset, &stated.spec));
            let bound = bound.into_result().map_err(misfit)?;
            Ok((Arc::new(if add_root { bound.with_root().into_result().map_err(misfit)? } else { bound }), bytes))
        })?;
        Ok((key, bound))
    }
}
