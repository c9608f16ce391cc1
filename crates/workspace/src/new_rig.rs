//! Makes a rig for a character, or for the clips that share a skeleton.

use std::path::{Path, PathBuf};

use rigcast_anim::Scene;
use rigcast_autorig::{BodyPlan, Detection, adapt};
use rigcast_config::{Diagnostic, Diagnostics, Kind, find_root, safe_name, slashed};
use rigcast_formats::{Pick, ReadOptions};

use crate::compose::{self, RigHeader};
use crate::fix::leg_length;
use crate::project::{RigFile, valid};
use crate::{Change, Edits, Project, assets};

pub(crate) const CHARACTERS: &str = "assets/characters";

#[derive(Clone, Debug, Default)]
pub struct NewRig {
    pub file: PathBuf,
    pub read: ReadOptions,
    /// The file's own, unless given.
    pub name: Option<String>,
    /// Where to write the rig in place of the workspace's `rigs`, which then need not exist.
    pub out: Option<PathBuf>,
    /// Whether the rig names the file as its asset. Unless given, it does where there is a mesh.
    pub is_target: Option<bool>,
    /// A rig to copy by matching names, in place of detection.
    pub like: Option<String>,
    pub force: bool,
}

pub fn new_rig(project: &Project, request: &NewRig) -> Result<Edits, Diagnostics> {
    let (from, shown) = (assets::absolute(&request.file)?, slashed(&request.file));
    let asset = project.read_character(&request.file, &request.read)?;
    let mut edits = Edits::default();
    let detection = match &request.like {
        None => assets::detect(&asset, &shown)?,
        Some(like) => like_another(project, like, &asset, &shown, &mut edits)?,
    };
    let is_target = request.is_target.unwrap_or(!asset.scene.meshes.is_empty());
    let (path, file, asset_name) = match &request.out {
        Some(out) => {
            let path = std::path::absolute(out).map_err(|error| Diagnostic::error(error.to_string()))?;
            let below_root = path.parent().and_then(|folder| from.strip_prefix(find_root(folder).ok()?).ok());
            let name = slashed(below_root.unwrap_or(&request.file));
            (path, slashed(out), is_target.then_some(name))
        }
        None => {
            let help = "make one with `rigcast init`, or write the rig anywhere with `-o FILE.toml`";
            let workspace = project.workspace().map_err(|error| error.with_help(help))?;
            let file = Kind::Rig.file(&safe_name(&request.name.clone().unwrap_or_else(|| assets::stem(&from))));
            let copy = || {
                let copy = assets::copy_in(&mut edits, &from, &asset.side_files, &workspace.path(CHARACTERS));
                let copy = workspace.file_name(&copy)?;
                edits.summary.push(format!("copied {shown} to {copy}"));
                Some(copy)
            };
            let name = if is_target { project.file_name(&from).or_else(copy) } else { None };
            (workspace.path(&file), file, name)
        }
    };
    if !file.to_lowercase().ends_with(".toml") {
        return Err(Diagnostic::error("a rig's file must end in .toml").in_file(file).into());
    } else if path.exists() && !request.force {
        let help = "update it with `rigcast rig fix`, choose another name, or replace it with `--force`";
        return Err(Diagnostic::error("is there already").in_file(file).with_help(help).into());
    }
    let character = match &request.read.character {
        Pick::Named(name) if is_target => Some(name.as_str()),
        _ => None,
    };
    let text =
        rig_text(&detection, &from, asset_name.as_deref().map(|name| (name, &asset.scene)), character).into_bytes();
    let own = project.workspace().ok().and_then(|workspace| workspace.file_name(&path));
    let is_own_rig = own.is_some_and(|own| matches!(Kind::of(&own), Some((Kind::Rig, _))));
    edits.files.insert(path, if is_own_rig { Change::Write(text) } else { Change::Export(text) });
    edits.summary.push(format!("wrote {file}: {}", describe(&detection)));
    if let (true, None, Some((_, name))) = (is_target, &request.out, Kind::of(&file)) {
        edits.summary.push(format!("to build clips for it, add \"{name}\" to `targets` in an export rule"));
    }
    edits.diagnostics.extend(assets::diagnostics_of(&detection, &file));
    Ok(edits)
}

/// Another rig's chains and poses, with this file's own axes, unit and names.
fn like_another(
    project: &Project,
    like: &str,
    asset: &rigcast_formats::Asset,
    file: &str,
    edits: &mut Edits,
) -> Result<Detection, Diagnostics> {
    let RigFile { document: model, path, .. } = project.rig_file(like)?;
    edits.inputs.push(path);
    let unlike = || {
        Diagnostic::error(format!("its joints are not named as in the rig \"{like}\""))
            .in_file(file)
            .with_help("leave out `--like`, and the rig is found from the skeleton's shape")
    };
    let mut adapted = adapt(&valid(&model)?.spec, &asset.scene.skeleton).ok_or_else(unlike)?;
    edits.diagnostics.extend(adapted.warnings.iter().map(|warning| Diagnostic::warning(warning).in_file(file)));
    let own = rigcast_autorig::detect(&asset.scene).ok();
    if let Some(own) = &own {
        (adapted.rig.up, adapted.rig.forward, adapted.rig.unit) = (own.rig.up, own.rig.forward, own.rig.unit);
    }
    let notes = own.map(|own| own.notes).unwrap_or_default();
    Ok(Detection { rig: adapted.rig, roles: Default::default(), family: None, uncertainties: Vec::new(), notes })
}

/// "a humanoid (Mixamo names), 21 chains"
pub(crate) fn describe(detection: &Detection) -> String {
    let names = detection.family.map_or(String::new(), |family| format!(" ({family} names)"));
    let chains = detection.rig.chains.len();
    format!("{}{names}, {chains} chain{}", BodyPlan::of(&detection.rig), if chains == 1 { "" } else { "s" })
}

/// `asset` is the name and the scene of a target's file.
pub(crate) fn rig_text(
    detection: &Detection,
    from: &Path,
    asset: Option<(&str, &Scene)>,
    character: Option<&str>,
) -> String {
    let (file, plan) = (from.file_name().unwrap_or_default().to_string_lossy(), BodyPlan::of(&detection.rig));
    let title = match asset {
        Some(_) => format!("The rig of {file}, {plan}."),
        None => format!("Serves every clip with the joints of {file}, {plan}, whatever its size."),
    };
    let (asset, leg_length) =
        (asset.map(|(name, _)| name), asset.and_then(|(_, scene)| leg_length(&detection.rig, scene)));
    compose::rig(
        &detection.rig,
        &RigHeader {
            title,
            asset,
            character,
            leg_length,
            notes: &detection.notes,
            uncertainties: &detection.uncertainties,
        },
    )
}
