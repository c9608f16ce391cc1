//! The actions on a rig's retarget poses.

mod align;
mod maps;
mod posed;
mod repose;
mod table;
mod transfer;

use std::path::{Path, PathBuf};

use glam::{Quat, Vec3};
use rigcast_config::{Diagnostic, Diagnostics, slashed};
use rigcast_rig::{MapSpec, PoseSpec, RigSpec};

pub use self::align::AlignBy;
pub(crate) use self::maps::maps_using;

use self::repose::{as_rig_spells, reposed};
use self::table::write_pose;
use crate::project::{LoadedRig, valid};
use crate::text::{rename_keys, set, table_at};
use crate::{Edits, Project};

/// Joints by name; all, where there are none.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub joints: Vec<String>,
    pub children: bool,
}

/// Another rig, or any file with a skeleton, in one of its poses. Unless one is named, that is its rest pose; or its
/// automatic one, where the pose that is edited is from the automatic one too.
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
    /// Every document that names the pose follows this, and a deletion.
    Rename {
        to: String,
    },
    Delete,
    /// From a pose file, or from a frame of a clip on the same skeleton.
    Import {
        file: PathBuf,
        clip: Option<String>,
        frame: usize,
        replace: bool,
    },
    /// From the text of a pose file.
    Paste {
        text: String,
        replace: bool,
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
    let spec = &valid(&file.document)?.spec;
    let stated = stated_pose(spec, name)?;
    let mut edits = Edits { inputs: vec![file.path.clone()], ..Edits::default() };
    let bytes = if transfer::is_pose_file(out) {
        transfer::pose_file(&file.document.name, name, &stated, spec.is_from_auto(name), out)?
    } else {
        let loaded = project.load_rig(rig, asset)?;
        edits.inputs.push(project.skeleton_file(&file, asset)?.0);
        edits.inputs.extend_from_slice(&loaded.asset.side_files);
        transfer::still(
            &loaded,
            if spec.is_from_auto(name) { MapSpec::AUTO } else { name },
            &pose_of(&loaded, name)?,
            out,
        )?
    };
    let path = std::path::absolute(out).map_err(|error| Diagnostic::error(error.to_string()))?;
    edits.files.insert(path, crate::Change::Export(bytes));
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
    let (mut edits, mut from_auto) = (Edits::default(), spec.from_auto.clone());
    let stored =
        || spec.poses.get(name).ok_or_else(|| Diagnostic::unknown("pose", name, spec.poses.keys().map(|n| &**n)));
    let done = match action {
        PoseAction::Create => {
            table_at(poses, new_name(spec, name)?);
            format!("created the pose \"{name}\"")
        }
        PoseAction::Duplicate { to } => {
            write_pose(poses, new_name(spec, to)?, &stated_pose(spec, name)?);
            from_auto.extend(spec.is_from_auto(name).then(|| to.clone()));
            format!("copied the pose \"{name}\" to \"{to}\"")
        }
        PoseAction::Rename { to } => {
            stored()?;
            new_name(spec, to)?;
            rename_keys(poses, |old| Some(if old == name { to } else { old }.to_owned()));
            from_auto.retain(|own| own != name);
            from_auto.extend(spec.is_from_auto(name).then(|| to.clone()));
            maps::follow(project, &file, name, Some(to), &mut edits)?;
            format!("renamed the pose \"{name}\" to \"{to}\"")
        }
        PoseAction::Delete => {
            stored()?;
            if name != MapSpec::AUTO {
                maps::follow(project, &file, name, None, &mut edits)?;
            }
            from_auto.retain(|own| own != name);
            poses.remove(name);
            format!("deleted the pose \"{name}\"")
        }
        PoseAction::Blend { share, to } => {
            if !(0.0..=1.0).contains(share) {
                return Err(Diagnostic::error(format!("cannot blend by {share}: the share runs from 0 to 1")).into());
            }
            let result = to.as_ref().map_or(Ok(name), |to| new_name(spec, to))?;
            write_pose(poses, result, &posed::blend(stored()?, *share));
            from_auto.extend(to.clone().filter(|_| spec.is_from_auto(name)));
            format!("\"{result}\" is {share} of the way from the rest pose to what \"{name}\" was")
        }
        PoseAction::Import { replace: false, .. } | PoseAction::Paste { replace: false, .. }
            if spec.poses.get(name).is_some_and(|pose| !pose.is_empty()) =>
        {
            let error = Diagnostic::error(format!("there is a pose \"{name}\" already"));
            return Err(error.with_help("choose another name, or replace it with `--force`").into());
        }
        _ => {
            if name != MapSpec::AUTO && matches!(action, PoseAction::Reset(_) | PoseAction::SnapToGround { .. }) {
                stored()?;
            } else if name != MapSpec::AUTO && !spec.poses.contains_key(name) {
                new_name(spec, name)?;
            }
            let loaded = project.load_rig(rig, asset)?;
            edits.diagnostics.clone_from(&loaded.diagnostics);
            let StatedPose { pose, is_from_auto } = reposed(project, &loaded, name, action, &mut edits)?;
            if is_from_auto != spec.is_from_auto(name) {
                from_auto.retain(|own| own != name);
                from_auto.extend(is_from_auto.then(|| name.to_owned()));
            }
            write_pose(poses, name, &as_rig_spells(spec, &loaded, name, &pose));
            format!("the pose \"{name}\" now changes {} joint{}", pose.len(), if pose.len() == 1 { "" } else { "s" })
        }
    };
    if name != MapSpec::AUTO && poses.contains_key(name) && maps_using(project, &file, name).is_empty() {
        let note = Diagnostic::note(format!("no map uses the pose \"{name}\" yet"));
        edits.diagnostics.push(note.with_help("name it as `target_pose` or `source_pose` in a file of configs/maps"));
    }
    if from_auto.is_empty() {
        toml.document.remove("from_auto");
    } else if from_auto != spec.from_auto {
        set(toml.document.as_table_mut(), "from_auto", from_auto.into_iter().collect::<toml_edit::Value>());
    }
    toml.save(&mut edits)?;
    edits.summary.insert(0, format!("{}: {done}", file.document.file));
    Ok(edits)
}

/// A pose's lines, and what they are changes from.
struct StatedPose {
    pose: PoseSpec,
    is_from_auto: bool,
}

fn unknown_pose(rig: &RigSpec, name: &str) -> Diagnostic {
    Diagnostic::unknown("pose", name, rig.poses.keys().map(String::as_str).chain([MapSpec::REST, MapSpec::AUTO]))
}

/// Its lines, as the rig has them.
fn stated_pose(rig: &RigSpec, name: &str) -> Result<PoseSpec, Diagnostic> {
    let built_in = [MapSpec::REST, MapSpec::AUTO].contains(&name).then(PoseSpec::new);
    rig.poses.get(name).cloned().or(built_in).ok_or_else(|| unknown_pose(rig, name))
}

/// As changes from rest.
pub(crate) fn pose_of(rig: &LoadedRig, name: &str) -> Result<PoseSpec, Diagnostic> {
    rig.character.pose_named(name).ok_or_else(|| unknown_pose(&rig.spec, name))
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
