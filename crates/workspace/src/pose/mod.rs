//! The actions on a rig's retarget poses.

mod align;
mod posed;
mod table;
mod transfer;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{Quat, Vec3};
use indexmap::IndexMap;
use rigcast_autorig::{match_joints, mentioned_joints};
use rigcast_config::{Diagnostic, Diagnostics, Document, MapDoc, slashed};
use rigcast_retarget::tooling::{MapSpec, PoseSpec, RigSpec};

pub use self::align::AlignBy;
use self::posed::Posed;
use self::table::write_pose;
use crate::project::{RigFile, Subject, valid};
use crate::text::{TomlFile, rename_keys, set, table_at};
use crate::{Edits, Project, assets};

/// Joints by name; all, where there are none.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub joints: Vec<String>,
    pub children: bool,
}

/// Another rig, or any file with a skeleton, in one of its poses; at rest, unless one is named.
/// `auto` is its automatic T-pose.
#[derive(Clone, Debug)]
pub struct Reference {
    pub rig: String,
    pub pose: Option<String>,
}

/// A joint's transform in its parent, in its file's own axes and unit.
#[derive(Clone, Debug)]
pub struct Placement {
    pub joint: String,
    pub rotation: Quat,
    pub translation: Option<Vec3>,
}

#[derive(Clone, Debug)]
pub enum PoseAction {
    Create,
    Duplicate {
        to: String,
    },
    /// Maps that use the pose follow.
    Rename {
        to: String,
    },
    Delete,
    /// From a pose file, or from a frame of a clip on the same skeleton.
    Import {
        file: PathBuf,
        clip: Option<String>,
        frame: usize,
    },
    /// From the text of a pose file.
    Paste {
        text: String,
    },
    Place(Vec<Placement>),
    /// From 0, the rest pose, to 1. The result replaces the pose, unless it has a name of its own.
    Blend {
        share: f32,
        to: Option<String>,
    },
    Reset(Selection),
    TPose,
    /// As the automatic alignment would stand it.
    Match(Reference),
    Align {
        with: Reference,
        by: AlignBy,
        joints: Selection,
    },
    /// By the lowest joint, unless one is named.
    SnapToGround {
        joint: Option<String>,
    },
}

/// Each pose's name, with the number of joints that it changes and the maps that use it.
pub fn list_poses(project: &Project, rig: &str) -> Result<Vec<(String, usize, Vec<String>)>, Diagnostics> {
    let rig = project.rig_file(rig)?;
    let users = |name: &str| maps_using(project, &rig, name);
    Ok(valid(&rig.document)?.spec.poses.iter().map(|(name, pose)| (name.clone(), pose.len(), users(name))).collect())
}

/// To a pose file, or to a file of any format that holds the character standing so.
pub fn export_pose(
    project: &Project,
    rig: &str,
    name: &str,
    out: &Path,
    asset: Option<&Path>,
) -> Result<Edits, Diagnostics> {
    let file = project.rig_file(rig)?;
    let stated = pose_of(&valid(&file.document)?.spec, name)?;
    let bytes = if transfer::is_pose_file(out) {
        transfer::pose_file(&file.document.name, name, &stated, out)?
    } else {
        let subject = project.subject(rig, asset)?;
        transfer::still(&subject, name, &pose_of(&subject.spec, name)?, out)?
    };
    let mut edits = Edits::default();
    edits.write(std::path::absolute(out).map_err(|error| Diagnostic::error(error.to_string()))?, bytes);
    edits.summary.push(format!("wrote {}", slashed(out)));
    Ok(edits)
}

/// `asset` is a file with the rig's skeleton, for a rig that names none. An action that makes a
/// whole pose, or aligns one, creates it if it is new.
pub fn edit_pose(
    project: &Project,
    rig: &str,
    name: &str,
    action: &PoseAction,
    asset: Option<&Path>,
) -> Result<Edits, Diagnostics> {
    let file = project.rig_file(rig)?;
    let spec = &valid(&file.document)?.spec;
    let mut toml = file.toml()?;
    let poses = table_at(toml.document.as_table_mut(), "poses");
    let mut edits = Edits::default();
    let stored =
        || spec.poses.get(name).ok_or_else(|| Diagnostic::unknown("pose", name, spec.poses.keys().map(|n| &**n)));
    let done = match action {
        PoseAction::Create => {
            table_at(poses, new_name(spec, name)?);
            format!("created the pose \"{name}\"")
        }
        PoseAction::Duplicate { to } => {
            write_pose(poses, new_name(spec, to)?, &pose_of(spec, name)?);
            format!("copied the pose \"{name}\" to \"{to}\"")
        }
        PoseAction::Rename { to } => {
            stored()?;
            new_name(spec, to)?;
            rename_keys(poses, |old| Some(if old == name { to } else { old }.to_owned()));
            rename_in_maps(project, &file, name, to, &mut edits)?;
            format!("renamed the pose \"{name}\" to \"{to}\"")
        }
        PoseAction::Delete => {
            stored()?;
            refuse_if_used(project, &file, name)?;
            poses.remove(name);
            format!("deleted the pose \"{name}\"")
        }
        PoseAction::Blend { share, to } => {
            if !(0.0..=1.0).contains(share) {
                return Err(Diagnostic::error(format!("cannot blend by {share}: the share runs from 0 to 1")).into());
            }
            let result = to.as_ref().map_or(Ok(name), |to| new_name(spec, to))?;
            write_pose(poses, result, &posed::blend(stored()?, *share));
            format!("\"{result}\" is {share} of the way from the rest pose to what \"{name}\" was")
        }
        _ => {
            if matches!(action, PoseAction::Reset(_) | PoseAction::SnapToGround { .. }) {
                stored()?;
            } else if !spec.poses.contains_key(name) {
                new_name(spec, name)?;
            }
            let subject = project.subject(rig, asset)?;
            edits.diagnostics.clone_from(&subject.diagnostics);
            let pose = reposed(project, &subject, name, action, &mut edits)?;
            write_pose(poses, name, &as_rig_spells(spec, &subject, name, &pose));
            format!("the pose \"{name}\" now changes {} joint{}", pose.len(), if pose.len() == 1 { "" } else { "s" })
        }
    };
    toml.save(&mut edits);
    edits.summary.insert(0, format!("{}: {done}", file.document.file));
    Ok(edits)
}

pub(crate) fn pose_of(rig: &RigSpec, name: &str) -> Result<PoseSpec, Diagnostic> {
    let known = || rig.poses.keys().map(String::as_str).chain([MapSpec::REST]);
    let pose = rig.poses.get(name).cloned().or_else(|| (name == MapSpec::REST).then(PoseSpec::new));
    pose.ok_or_else(|| Diagnostic::unknown("pose", name, known()))
}

fn new_name<'a>(rig: &RigSpec, name: &'a str) -> Result<&'a str, Diagnostic> {
    let why = match name {
        MapSpec::AUTO | MapSpec::REST => format!("\"{name}\" has a meaning of its own in maps"),
        _ if name.trim().is_empty() => "a pose needs a name".to_owned(),
        _ if rig.poses.contains_key(name) => format!("there is a pose \"{name}\" already"),
        _ => return Ok(name),
    };
    Err(Diagnostic::error(why).with_help("choose another name"))
}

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

fn refuse_if_used(project: &Project, rig: &RigFile, pose: &str) -> Result<(), Diagnostics> {
    let error = |(map, key): (&Arc<Document<MapDoc>>, &str)| {
        map.error(&[key.into()], format!("the pose \"{pose}\" is in use"))
            .with_help("give this map another pose, or \"auto\"")
    };
    let errors: Vec<Diagnostic> = users(project, rig, pose).into_iter().map(error).collect();
    if errors.is_empty() { Ok(()) } else { Err(Diagnostics(errors)) }
}

fn rename_in_maps(project: &Project, rig: &RigFile, old: &str, new: &str, edits: &mut Edits) -> Result<(), Diagnostic> {
    for uses in users(project, rig, old).chunk_by(|a, b| a.0.file == b.0.file) {
        let map = uses[0].0;
        let mut toml = TomlFile::parse(project.workspace()?.path(&map.file), &map.file, &map.text)?;
        uses.iter().for_each(|(_, key)| set(toml.document.as_table_mut(), key, new));
        toml.save(edits);
        edits.summary.push(format!("{}: now uses \"{new}\"", map.file));
    }
    Ok(())
}

/// The actions that need the skeleton.
fn reposed(
    project: &Project,
    subject: &Subject,
    name: &str,
    action: &PoseAction,
    edits: &mut Edits,
) -> Result<PoseSpec, Diagnostics> {
    let mut posed = Posed::new(subject, subject.spec.poses.get(name).cloned().unwrap_or_default());
    let reference = |reference: &Reference| -> Result<(Subject, PoseSpec), Diagnostics> {
        let other = project.subject(&reference.rig, None)?;
        let pose = match reference.pose.as_deref().unwrap_or(MapSpec::REST) {
            MapSpec::AUTO => other.character.t_pose(),
            name => pose_of(&other.spec, name)?,
        };
        Ok((other, pose))
    };
    match action {
        PoseAction::Import { file, .. } if transfer::is_pose_file(file) => {
            return transfer::from_pose_file(subject, &Document::load(file, &slashed(file)), edits);
        }
        PoseAction::Paste { text } => {
            return transfer::from_pose_file(subject, &Document::parse("the pose file", text), edits);
        }
        PoseAction::Place(placements) => {
            let index =
                |name: &str| posed.labels.iter().position(|label| label == name).map_or_else(|| find(&posed, name), Ok);
            let joints: Vec<usize> = placements.iter().map(|placed| index(&placed.joint)).collect::<Result<_, _>>()?;
            posed.place(&joints, placements);
        }
        PoseAction::Import { file, clip, frame } => {
            return Ok(transfer::from_frame(project, subject, file, clip.as_deref(), *frame)?);
        }
        PoseAction::TPose => return Ok(subject.character.t_pose()),
        PoseAction::Match(with) => {
            let (other, pose) = reference(with)?;
            paired_chains(project, subject, &other)?;
            return Ok(subject.character.pose_matching(&other.character, &pose));
        }
        PoseAction::Reset(selection) => {
            let chosen: HashSet<String> =
                choose(&posed, selection)?.into_iter().map(|j| posed.labels[j].clone()).collect();
            posed.pose.retain(|joint, _| !chosen.contains(joint));
        }
        PoseAction::Align { with, by, joints } => {
            let ((other, pose), chosen) = (reference(with)?, choose(&posed, joints)?);
            if *by == AlignBy::Mesh && subject.asset.scene.meshes.is_empty() && other.asset.scene.meshes.is_empty() {
                return Err(Diagnostic::error("neither character has a mesh to align by").into());
            }
            let chains = paired_chains(project, subject, &other)?;
            if align::align(&mut posed, &Posed::new(&other, pose), &chains, *by, |joint| chosen.contains(&joint)) == 0 {
                let help = "only joints in paired chains can be, and by direction only those with a bone";
                return Err(Diagnostic::error("none of the chosen joints can be aligned").with_help(help).into());
            }
        }
        PoseAction::SnapToGround { joint } => {
            let joint = joint.as_ref().map(|name| find(&posed, name)).transpose()?;
            if joint.is_some_and(|joint| posed.lineage(joint).all(|above| above != subject.character.pelvis())) {
                return Err(Diagnostic::error("that joint does not move with the pelvis").into());
            }
            posed.snap_to_ground(joint);
        }
        _ => {}
    }
    Ok(posed.pose)
}

/// Each of `own`'s chains with `other`'s, whichever of the two is the source.
fn paired_chains(project: &Project, own: &Subject, other: &Subject) -> Result<Vec<(String, String)>, Diagnostics> {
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
    assets::find_joint(posed.subject.character.skeleton(), name)
}

fn choose(posed: &Posed<'_>, selection: &Selection) -> Result<HashSet<usize>, Diagnostic> {
    let named: HashSet<usize> = selection.joints.iter().map(|name| find(posed, name)).collect::<Result<_, _>>()?;
    let reach = if selection.children { usize::MAX } else { 1 };
    let is_chosen = |&joint: &usize| named.is_empty() || posed.lineage(joint).take(reach).any(|up| named.contains(&up));
    Ok((0..posed.labels.len()).filter(is_chosen).collect())
}

/// A source rig may spell its joints without a clip's prefix, and pose some that the clip lacks.
fn as_rig_spells(rig: &RigSpec, subject: &Subject, name: &str, pose: &PoseSpec) -> PoseSpec {
    let skeleton = subject.character.skeleton();
    let old = rig.poses.get(name).cloned().unwrap_or_default();
    let (found, labels) =
        (match_joints(&mentioned_joints(rig), skeleton), rigcast_retarget::tooling::joint_labels(skeleton));
    let spellings: HashMap<&String, &String> = found.iter().map(|(spelt, found)| (&labels[found.0], spelt)).collect();
    let changed =
        pose.iter().map(|(label, change)| (spellings.get(label).map_or(label, |spelt| *spelt).clone(), *change));
    changed
        .chain(old.iter().filter(|(joint, _)| !found.contains_key(*joint)).map(|(j, change)| (j.clone(), *change)))
        .collect()
}
