//! The maps that name a pose.

use std::sync::Arc;

use rigcast_config::{Diagnostic, Document, MapDoc};
use rigcast_rig::MapSpec;

use crate::project::RigFile;
use crate::rename::{Named, follow_in_targets};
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

/// With no new name, maps go back to the automatic pose.
pub(super) fn follow(
    project: &Project,
    rig: &RigFile,
    old: &str,
    new: Option<&str>,
    edits: &mut Edits,
) -> Result<(), Diagnostic> {
    if let Some(rig) = &rig.name {
        follow_in_targets(project, rig, (Named::Pose, old, new), edits)?;
    }
    let new = new.unwrap_or(MapSpec::AUTO);
    for uses in users(project, rig, old).chunk_by(|a, b| a.0.file == b.0.file) {
        let map = uses[0].0;
        let mut toml = TomlFile::of(project.workspace()?, map)?;
        uses.iter().for_each(|(_, key)| set(toml.document.as_table_mut(), key, new));
        toml.save(edits)?;
        edits.summary.push(format!("{}: now uses \"{new}\"", map.file));
    }
    Ok(())
}
