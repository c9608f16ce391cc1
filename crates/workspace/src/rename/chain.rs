//! A chain of a rig: in the rig, in its maps, and in the settings of its clips.

use std::collections::BTreeMap;

use rigcast_config::{Diagnostic, Diagnostics, MapDoc, Workspace};
use rigcast_rig::ChainSource;

use super::mentions::{Keys, Named, apply, entries, follow_in_targets, in_entry, in_keys};
use super::{check_free, save_follower, summary};
use crate::patch::Patch;
use crate::project::valid;
use crate::text::TomlFile;
use crate::{Edits, Project};

/// With no new name it is deleted, and so are the styles, adjustments and reaches that move it.
pub fn rename_chain(project: &Project, rig: &str, old: &str, new: Option<&str>) -> Result<Edits, Diagnostics> {
    let file = project.rig_file(rig)?;
    let (mut toml, mut edits) = (file.toml()?, Edits::default());
    // A rig with errors can be fixed by this, so its chains are taken from its text.
    let json = toml.json();
    let (top, names) =
        ((Keys::new(), &json), || json["chains"].as_object().into_iter().flat_map(|chains| chains.keys()));
    let own = in_keys(&top, "chains", old, new)
        .ok_or_else(|| Diagnostic::unknown("chain", old, names().map(String::as_str)))?;
    check_free("chain", new, names())?;
    let styles = entries(&top, "style").into_iter().filter_map(|style| in_entry(&style, "chain", old, new));
    apply(&mut toml, styles.chain([own]))?;
    toml.save(&mut edits)?;
    edits.summary.push(summary(&file.document.file, "chain", old, new));
    let Some(rig) = &file.name else { return Ok(edits) };

    let workspace = project.workspace()?;
    for document in workspace.maps.values() {
        let Ok(map) = valid(document) else { continue };
        let mut toml = TomlFile::of(workspace, document)?;
        follow_in_map(&mut toml, workspace, map, rig, old, new)?;
        save_follower(&toml, &mut edits)?;
    }
    let plan = project.plan()?;
    let solves = plan.jobs.iter().flat_map(|job| &job.solves).filter(|solve| solve.source_rig().name == *rig);
    let with_contacts =
        solves.filter_map(|solve| solve.clip_document()).filter_map(|own| workspace.clips.get(&own.name));
    for document in with_contacts.map(|document| (&document.name, document)).collect::<BTreeMap<_, _>>().into_values() {
        let mut toml = TomlFile::of(workspace, document)?;
        let patch = in_keys(&(Keys::new(), &toml.json()), "contacts", old, new);
        apply(&mut toml, patch)?;
        save_follower(&toml, &mut edits)?;
    }
    follow_in_targets(project, rig, (Named::Chain, old, new), &mut edits)?;
    Ok(edits)
}

/// Chains of one name pair by themselves, so a pair that was implied has to be written out.
fn follow_in_map(
    toml: &mut TomlFile,
    workspace: &Workspace,
    MapDoc { source, target, spec }: &MapDoc,
    rig: &str,
    old: &str,
    new: Option<&str>,
) -> Result<(), Diagnostic> {
    let chains = |rig: &str| -> Vec<String> {
        let rig = workspace.rigs.get(rig).and_then(|rig| rig.value.as_ref());
        rig.map(|rig| rig.spec.chains.keys().cloned().collect()).unwrap_or_default()
    };
    let renamed =
        |owner: &str, chain: &str| if owner == rig && chain == old { new } else { Some(chain) }.map(str::to_owned);
    let drivers = chains(source);
    for chain in chains(target) {
        let driver = spec.source_of(&chain).filter(|driver| drivers.iter().any(|own| own == driver));
        let (name, new_driver) = (renamed(target, &chain), driver.and_then(|driver| renamed(source, driver)));
        let is_written = spec.chains.contains_key(&chain);
        if is_written && name.as_ref() != Some(&chain) {
            toml.patch(&["chains", &chain], name.clone().map_or(Patch::Remove, Patch::Rename))?;
        }
        let Some(name) = name else { continue };
        let is_stated =
            matches!(spec.chains.get(&chain), Some(ChainSource::Chain(own)) if Some(own) == new_driver.as_ref());
        match new_driver {
            Some(driver) if !is_stated && (driver != name || is_written && name != chain) => {
                toml.patch(&["chains", &name], Patch::Set(driver.into()))?;
            }
            None if driver.is_some() && is_written => toml.patch(&["chains", &name], Patch::Set(false.into()))?,
            _ => {}
        }
    }
    Ok(())
}
