//! The maps that name a pose.

use std::sync::Arc;

use rigcast_config::{Diagnostic, Diagnostics, Document, MapDoc};

use crate::project::RigFile;
use crate::text::{TomlFile, set};
use crate::{Edits, Project};

/// The maps that use a pose, each with the key that names it.
fn users<'a>(project: &'a Project, rig: &RigFile, pose: &str) -> Vec<(&'a Arc<Document<MapDoc>>, &'static str)> {
    let maps = project.workspace().into_iter().flat_map(|workspace| workspace.maps.values());
    let sides = maps.flat_map(|map| [("source", "source_pose"), ("target", "target_pose")].map(|keys| (map, keys)));
    let uses = |(map, (side, key)): &(&Arc<Document<MapDoc>>, (&str, &str))| {
        rig.name.is_some() && map.loose_string(side) == rig.name && map.loose_string(key).as_deref() == Some(pose)
    };
    sides.filter(uses).map(|(map, (_, key))| (map, key)).collect()
}

pub(crate) fn maps_using(project: &Project, rig: &RigFile, pose: &str) -> Vec<String> {
    users(project, rig, pose).into_iter().map(|(map, _)| map.name.clone()).collect()
}

pub(super) fn refuse_if_used(project: &Project, rig: &RigFile, pose: &str) -> Result<(), Diagnostics> {
    let error = |(map, key): (&Arc<Document<MapDoc>>, &str)| {
        map.error(&[key.into()], format!("the pose \"{pose}\" is in use"))
            .with_help("give this map another pose, or \"auto\"")
    };
    let errors: Vec<Diagnostic> = users(project, rig, pose).into_iter().map(error).collect();
    if errors.is_empty() { Ok(()) } else { Err(Diagnostics(errors)) }
}

pub(super) fn rename_in_maps(
    project: &Project,
    rig: &RigFile,
    old: &str,
    new: &str,
    edits: &mut Edits,
) -> Result<(), Diagnostic> {
    for uses in users(project, rig, old).chunk_by(|a, b| a.0.file == b.0.file) {
        let map = uses[0].0;
        let mut toml = TomlFile::parse(project.workspace()?.path(&map.file), &map.file, &map.text)?;
        uses.iter().for_each(|(_, key)| set(toml.document.as_table_mut(), key, new));
        toml.save(edits)?;
        edits.summary.push(format!("{}: now uses \"{new}\"", map.file));
    }
    Ok(())
}
