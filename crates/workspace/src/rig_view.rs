//! A rig on its skeleton, as an editor shows it. One with errors still has joints to pick from.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use rigcast_anim::Transform;
use rigcast_autorig::{BodyPlan, REQUIRED_ROLES, adapt, roles_of};
use rigcast_config::{Diagnostic, Diagnostics, slashed};
use rigcast_formats::Asset;
use rigcast_rig::{ChainSpec, Character, MapSpec, Part, RigSpec};

use crate::chains::HIPS;
use crate::inspect::{JointRow, rows_of};
use crate::project::LoadedRig;
use crate::{Project, pose};

pub struct RigDescription {
    pub file: String,
    /// The file that the skeleton is from.
    pub asset_file: String,
    pub asset: Arc<Asset>,
    /// With the skeleton's own names, where it fits. `None` if its file cannot be made sense of.
    pub spec: Option<RigSpec>,
    /// `None` for a rig with errors.
    pub character: Option<Character>,
    /// The local transforms of the pose that was asked for.
    pub pose: Vec<Transform>,
    pub joints: Vec<JointRow>,
    /// The joints of each chain that fits.
    pub chains: HashMap<String, Vec<usize>>,
    /// Each role that can be assigned, and whether it is required.
    pub roles: Vec<(String, bool)>,
    /// Each pose's name, and the maps that use it.
    pub poses: Vec<(String, Vec<String>)>,
    pub body: Option<BodyPlan>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Chains that `source` does not drive count as not retargeted.
pub fn describe_rig(
    project: &Project,
    rig: &str,
    asset: Option<&Path>,
    source: Option<&str>,
    pose: Option<&str>,
) -> Result<RigDescription, Diagnostics> {
    let file = project.rig_file(rig)?;
    let (path, asset) = project.skeleton_of(&file, asset)?;
    let (mut diagnostics, loaded) = match project.bind(&file, asset.clone()) {
        Ok(mut loaded) => (std::mem::take(&mut loaded.diagnostics), Some(loaded)),
        Err(errors) => (errors.0, None),
    };
    let pairs = source.map(|source| crate::describe_map(project, source, rig, None)).and_then(Result::ok);
    let is_driven = |chain: &str| {
        let is_paired = |[from, onto]: &[Option<String>; 2]| from.is_some() && onto.as_deref() == Some(chain);
        pairs.as_ref().is_none_or(|map| map.chains.iter().any(is_paired))
    };
    let stated = file.document.value.as_ref().map(|rig| &rig.spec);
    let salvaged = stated.filter(|_| loaded.is_none()).and_then(|stated| salvage(stated, &asset));
    let shown = loaded.as_ref().or(salvaged.as_ref());
    let joints = rows_of(&asset.scene.skeleton, shown, &is_driven);
    let chains =
        shown.into_iter().flat_map(|shown| shown.spec.chains.keys().map(|name| (name.clone(), shown.chain(name))));
    let chains = chains.collect();
    let spec = loaded.as_ref().map(|loaded| &loaded.spec).or(stated).cloned();
    let pose = match &loaded {
        Some(loaded) => loaded.character.posed(&pose::pose_of(loaded, pose.unwrap_or(MapSpec::REST))?),
        None => asset.scene.skeleton.rest_pose(),
    };
    let body = spec.as_ref().map(BodyPlan::of);
    let roles = [HIPS.to_owned()].into_iter().chain(Part::all().flat_map(roles_of));
    let roles = roles.filter(|_| !matches!(body, Some(BodyPlan::Legged { .. } | BodyPlan::Legless)));
    let poses = stated.into_iter().flat_map(|spec| spec.poses.keys()).filter(|name| *name != MapSpec::AUTO);
    Diagnostic::tidy(&mut diagnostics);
    Ok(RigDescription {
        file: file.document.file.clone(),
        asset_file: project.file_name(&path).unwrap_or_else(|| slashed(&path)),
        roles: roles.map(|role| (role.clone(), REQUIRED_ROLES.contains(&role.as_str()))).collect(),
        poses: poses.map(|name| (name.clone(), pose::maps_using(project, &file, name))).collect(),
        character: loaded.map(|loaded| loaded.character),
        asset,
        spec,
        pose,
        joints,
        chains,
        body,
        diagnostics,
    })
}

/// The rig less what does not fit the skeleton, so that one stale name shows as one missing limb.
fn salvage(stated: &RigSpec, asset: &Arc<Asset>) -> Option<LoadedRig> {
    let skeleton = &asset.scene.skeleton;
    let fits = |name: &String, chain: &ChainSpec| {
        let alone = RigSpec { chains: [(name.clone(), chain.clone())].into(), ..stated.clone() };
        adapt(&alone, skeleton).is_some()
    };
    let mut sound = stated.clone();
    sound.chains.retain(|name, chain| fits(name, chain));
    let spec = adapt(&sound, skeleton)?.rig;
    let character = Character::bind(&spec, skeleton, &[]).value?;
    let (title, asset) = (String::new(), asset.clone());
    Some(LoadedRig { title, name: None, spec, asset, character, detection: None, diagnostics: Vec::new() })
}
