//! Two rigs' chains side by side, as a map pairs them.

use std::collections::HashSet;

use rigcast_anim::JointKind;
use rigcast_config::{Diagnostic, Diagnostics};
use rigcast_rig::joint_labels;
use serde::Serialize;

use crate::Project;
use crate::project::{LoadedRig, valid};

#[derive(Clone, Debug, Serialize)]
pub struct ChainView {
    pub name: String,
    pub joints: Vec<String>,
    pub goal: bool,
}

/// With no source, the target's chain holds its pose; with no target, the source's is unused.
#[derive(Clone, Debug, Serialize)]
pub struct PairingRow {
    pub source: Option<ChainView>,
    pub target: Option<ChainView>,
}

#[derive(Clone, Debug, Serialize)]
pub struct RigView {
    pub name: String,
    pub pose: String,
    pub pelvis: String,
    pub root: Option<String>,
    pub twist: Vec<String>,
    /// The other bones that are in no chain.
    pub extra_joints: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Pairing {
    /// The map's file; `None` for the automatic map.
    pub map: Option<String>,
    pub source: RigView,
    pub target: RigView,
    pub chains: Vec<PairingRow>,
    #[serde(skip)]
    pub diagnostics: Vec<Diagnostic>,
}

/// Of two rigs or files; or, with no `second`, of the map called `first`.
pub fn pairing(project: &Project, first: &str, second: Option<&str>) -> Result<Pairing, Diagnostics> {
    let named = match second {
        Some(_) => None,
        None => {
            let maps = &project.workspace()?.maps;
            let by_file = || maps.values().find(|map| project.file_name(first.as_ref()).as_ref() == Some(&map.file));
            let unknown = || {
                let error = Diagnostic::unknown("map", first, maps.keys().map(String::as_str));
                let help = error.help.as_ref().map_or(String::new(), |choices| format!("{choices}, or "));
                error.with_help(help + "name a source and a target")
            };
            Some(maps.get(first).or_else(by_file).ok_or_else(unknown)?)
        }
    };
    let stated = named.map(|map| valid(map)).transpose()?;
    let (source, target) = stated.map_or((first, second.unwrap_or_default()), |map| (&map.source, &map.target));
    let (source, target) = (project.load_rig(source, None)?, project.load_rig(target, None)?);
    let (map, file) = match named.zip(stated) {
        Some((document, stated)) => (stated.spec.clone(), Some(document.file.clone())),
        None => project.map(&source, &target)?,
    };
    let mut diagnostics = [source.diagnostics.clone(), target.diagnostics.clone()].concat();
    if let Some(document) = project.maps(&source, &target).into_iter().find(|map| Some(&map.file) == file.as_ref()) {
        diagnostics.extend(map.check(&source.spec, &target.spec).iter().map(|problem| document.diagnose(problem)));
    }

    let (source_labels, target_labels) =
        (joint_labels(source.character.skeleton()), joint_labels(target.character.skeleton()));
    let paired = |name: &String| PairingRow {
        source: map.source_of(name).and_then(|name| chain_view(&source, &source_labels, name)),
        target: chain_view(&target, &target_labels, name),
    };
    let mut chains: Vec<PairingRow> = target.spec.chains.keys().map(paired).collect();
    let used: HashSet<&str> = target.spec.chains.keys().filter_map(|name| map.source_of(name)).collect();
    let unused = source.spec.chains.keys().filter(|name| !used.contains(name.as_str()));
    chains.extend(unused.map(|name| PairingRow { source: chain_view(&source, &source_labels, name), target: None }));
    Ok(Pairing {
        map: file,
        source: rig_view(&source, &source_labels, &map.source_pose),
        target: rig_view(&target, &target_labels, &map.target_pose),
        chains,
        diagnostics,
    })
}

fn chain_view(loaded: &LoadedRig, labels: &[String], name: &str) -> Option<ChainView> {
    let goal = loaded.spec.chains.get(name)?.goal;
    let joints = loaded.chain(name).into_iter().map(|joint| labels[joint].clone()).collect();
    Some(ChainView { name: name.to_owned(), joints, goal })
}

fn rig_view(loaded: &LoadedRig, labels: &[String], pose: &str) -> RigView {
    let (rig, character) = (&loaded.spec, &loaded.character);
    let chained = rig.chains.keys().flat_map(|name| loaded.chain(name));
    let used: HashSet<usize> = chained.chain(character.root()).chain([character.pelvis()]).collect();
    let is_extra = |&joint: &usize| {
        character.skeleton().joints()[joint].kind == JointKind::Bone
            && !used.contains(&joint)
            && !rig.twist.contains(&labels[joint])
    };
    RigView {
        name: loaded.title.clone(),
        pose: pose.to_owned(),
        pelvis: rig.pelvis.clone(),
        root: rig.root.clone(),
        twist: rig.twist.clone(),
        extra_joints: (0..labels.len()).filter(is_extra).map(|joint| labels[joint].clone()).collect(),
    }
}
