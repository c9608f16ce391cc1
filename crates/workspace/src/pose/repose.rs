//! The pose actions that need the skeleton.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use rigcast_autorig::{match_joints, mentioned_joints};
use rigcast_config::{Diagnostic, Diagnostics, Document, slashed};
use rigcast_rig::{MapSpec, PoseSpec, RigSpec};

use super::posed::Posed;
use super::{AlignBy, PoseAction, Reference, Selection, StatedPose, align, pose_of, transfer};
use crate::project::LoadedRig;
use crate::{Edits, Project, assets};

pub(super) fn reposed(
    project: &Project,
    loaded: &LoadedRig,
    name: &str,
    action: &PoseAction,
    edits: &mut Edits,
) -> Result<StatedPose, Diagnostics> {
    let (character, is_from_auto) = (&loaded.character, loaded.spec.is_from_auto(name));
    let found = match action {
        PoseAction::Import { file, .. } if transfer::is_pose_file(file) => {
            transfer::from_pose_file(loaded, &Document::load(file, &slashed(file)), edits)?
        }
        PoseAction::Paste { text, .. } => {
            transfer::from_pose_file(loaded, &Document::parse("the pose file", text), edits)?
        }
        PoseAction::Import { file, clip, frame, .. } => {
            transfer::from_frame(project, loaded, file, clip.as_deref(), *frame)?
        }
        PoseAction::Reset(selection) => {
            let posed = Posed::new(loaded, PoseSpec::new());
            let chosen: HashSet<&String> =
                choose(&posed, selection)?.into_iter().map(|joint| &posed.labels[joint]).collect();
            let mut pose = loaded.spec.poses.get(name).cloned().unwrap_or_default();
            pose.retain(|joint, _| !chosen.contains(joint));
            StatedPose { pose, is_from_auto }
        }
        PoseAction::SnapToGround { .. } if is_from_auto => {
            return Err(Diagnostic::error("the automatic pose is put on the ground by itself").into());
        }
        _ => {
            let pose = edited(project, loaded, name, action)?;
            StatedPose { pose: if is_from_auto { character.changes_from_auto(&pose) } else { pose }, is_from_auto }
        }
    };
    // An import keeps what it is a change from, but for one that goes into the automatic pose itself.
    if name == MapSpec::AUTO && !found.is_from_auto {
        return Ok(StatedPose { pose: character.changes_from_auto(&found.pose), is_from_auto });
    }
    Ok(found)
}

/// As changes from rest.
fn edited(project: &Project, loaded: &LoadedRig, name: &str, action: &PoseAction) -> Result<PoseSpec, Diagnostics> {
    let mut posed = Posed::new(loaded, loaded.character.pose_named(name).unwrap_or_default());
    let usual = if loaded.spec.is_from_auto(name) { MapSpec::AUTO } else { MapSpec::REST };
    let reference = |reference: &Reference| -> Result<(LoadedRig, PoseSpec), Diagnostics> {
        let other = project.load_rig(&reference.rig, None)?;
        let pose = pose_of(&other, reference.pose.as_deref().unwrap_or(usual))?;
        Ok((other, pose))
    };
    match action {
        PoseAction::Place(placements) => {
            let index =
                |name: &str| posed.labels.iter().position(|label| label == name).map_or_else(|| find(&posed, name), Ok);
            let joints: Vec<usize> = placements.iter().map(|placed| index(&placed.joint)).collect::<Result<_, _>>()?;
            posed.place(&joints, placements);
        }

        PoseAction::TPose => return Ok(loaded.character.t_pose()),
        PoseAction::Match(with) => {
            let (other, pose) = reference(with)?;
            paired_chains(project, loaded, &other)?;
            return Ok(rigcast_retarget::matching::pose_matching(&loaded.character, &other.character, &pose));
        }

        PoseAction::Align { with, by, joints } => {
            let ((other, pose), chosen) = (reference(with)?, choose(&posed, joints)?);
            if *by == AlignBy::Mesh && loaded.asset.scene.meshes.is_empty() && other.asset.scene.meshes.is_empty() {
                return Err(Diagnostic::error("neither character has a mesh to align by").into());
            }
            let chains = paired_chains(project, loaded, &other)?;
            if align::align(&mut posed, &Posed::new(&other, pose), &chains, *by, |joint| chosen.contains(&joint)) == 0 {
                let help = "only joints in paired chains can be, and by direction only those with a bone";
                return Err(Diagnostic::error("none of the chosen joints can be aligned").with_help(help).into());
            }
        }
        PoseAction::SnapToGround { joint } => {
            let joint = joint.as_ref().map(|name| find(&posed, name)).transpose()?;
            if joint
                .is_some_and(|joint| posed.ancestors_and_self(joint).all(|above| above != loaded.character.pelvis()))
            {
                return Err(Diagnostic::error("that joint does not move with the pelvis").into());
            }
            posed.snap_to_ground(joint);
        }
        _ => {}
    }
    Ok(posed.pose)
}

/// Each of `own`'s chains with `other`'s, whichever of the two is the source.
fn paired_chains(project: &Project, own: &LoadedRig, other: &LoadedRig) -> Result<Vec<(String, String)>, Diagnostics> {
    let is_source = project.maps(other, own).is_empty() && !project.maps(own, other).is_empty();
    let (source, target) = if is_source { (own, other) } else { (other, own) };
    let (map, _) = project.map(source, target)?;
    let mut pairs: IndexMap<String, String> = IndexMap::new();
    for chain in target.spec.chains.keys() {
        if let Some(driver) = map.source_of(chain).filter(|driver| source.spec.chains.contains_key(*driver)) {
            let (own, other) = if is_source { (driver, &**chain) } else { (&**chain, driver) };
            pairs.entry(own.to_owned()).or_insert_with(|| other.to_owned());
        }
    }
    Ok(pairs.into_iter().collect())
}

fn find(posed: &Posed<'_>, name: &str) -> Result<usize, Diagnostic> {
    assets::find_joint(posed.loaded.character.skeleton(), name)
}

fn choose(posed: &Posed<'_>, selection: &Selection) -> Result<HashSet<usize>, Diagnostic> {
    let named: HashSet<usize> = selection.joints.iter().map(|name| find(posed, name)).collect::<Result<_, _>>()?;
    let reach = if selection.children { usize::MAX } else { 1 };
    let is_chosen =
        |&joint: &usize| named.is_empty() || posed.ancestors_and_self(joint).take(reach).any(|up| named.contains(&up));
    Ok((0..posed.labels.len()).filter(is_chosen).collect())
}

/// A source rig may spell its joints without a clip's prefix, and pose some that the clip lacks.
pub(super) fn as_rig_spells(rig: &RigSpec, loaded: &LoadedRig, name: &str, pose: &PoseSpec) -> PoseSpec {
    let skeleton = loaded.character.skeleton();
    let old = rig.poses.get(name).cloned().unwrap_or_default();
    let (found, labels) = (match_joints(&mentioned_joints(rig), skeleton), rigcast_rig::joint_labels(skeleton));
    let spellings: HashMap<&String, &String> = found.iter().map(|(spelt, found)| (&labels[found.0], spelt)).collect();
    let changed =
        pose.iter().map(|(label, change)| (spellings.get(label).map_or(label, |spelt| *spelt).clone(), *change));
    changed
        .chain(old.iter().filter(|(joint, _)| !found.contains_key(*joint)).map(|(j, change)| (j.clone(), *change)))
        .collect()
}
