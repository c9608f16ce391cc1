//! Finds axes, roles and chains in a skeleton, fits a rig to another skeleton, and pairs the
//! chains of two rigs. No I/O.
//!
//! Internal to rigcast: no API is promised.

mod adapt;
mod creature;
mod draft;
mod evidence;
mod extension;
mod families;
mod flat;
mod followers;
mod humanoid;
mod map;
mod reattach;
mod rerig;
mod roles;
mod tree;
mod unit;
mod words;

use std::collections::BTreeMap;

use rigcast_anim::{Scene, Space};
use rigcast_rig::RigSpec;

pub use adapt::{Adapted, NameMatch, adapt, match_joints, mentioned_joints};
use evidence::Evidence;
pub use map::{BodyPlan, Mismatch, auto_map};
pub use rerig::{renamed_joints, unlisted_twist_joints};
pub use roles::{REQUIRED_ROLES, role_of_name, roles_of};
use tree::Tree;

#[derive(Clone, Debug)]
pub struct Detection {
    pub rig: RigSpec,
    /// Joints by their VRM 1.0 role names; empty for a creature.
    pub roles: BTreeMap<String, usize>,
    /// The naming convention that a humanoid's joints follow, if it is a known one.
    pub family: Option<&'static str>,
    pub uncertainties: Vec<Uncertainty>,
    /// What was decided where the file is silent or wrong, such as its unit.
    pub notes: Vec<String>,
}

/// A choice that could well be wrong.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("unsure of {subject}: {reason}")]
pub struct Uncertainty {
    /// A role, or an axis.
    pub subject: String,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("found no body in it: {0}")]
pub struct DetectError(&'static str);

/// Makes a rig for the character in a scene. Its clips and meshes are evidence too, where it has any.
pub fn detect(scene: &Scene) -> Result<Detection, DetectError> {
    let evidence = Evidence::gather(scene);
    if !evidence.rest().iter().all(|place| place.is_finite()) {
        return Err(DetectError("its joints have positions that are not numbers"));
    }
    let bones = Tree::of_bones(&evidence);
    if let Some(stated) = humanoid::stated(&bones) {
        return Ok(stated);
    }
    let (around_hub, deforming) = (reattach::around_hub(&bones), reattach::deforming(&bones));
    // A character made of rigid parts may mark few of its nodes as bones, or none.
    let nodes = Tree::over(&evidence, &vec![true; scene.skeleton.len()]);
    let is_sparse = bones.order.len() < REQUIRED_ROLES.len();
    let is_one_tree = bones.order.first().is_some_and(|&top| bones.subtree(top).len() == bones.order.len());
    let is_of_parts = bones.order.iter().filter(|&&joint| evidence.mass[joint] > 0.0).count() < 2 && evidence.skinned;
    let plain = if is_one_tree && bones.order.len() > 4 && !is_of_parts { &bones } else { &nodes };
    let flat = flat::interpretation(plain);
    let interpretations: Vec<&Tree<'_>> =
        [&bones].into_iter().chain(&around_hub).chain(&deforming).chain(&flat).collect();
    let whole = humanoid::find(&interpretations).or_else(|| is_sparse.then(|| humanoid::find(&[&nodes]))?);
    let irregular = match &whole {
        Some(whole) if whole.is_certain => None,
        _ => humanoid::irregular::find(flat.as_ref().unwrap_or(plain), whole.as_ref()),
    };
    let mut found = irregular
        .or(whole.map(|whole| whole.detection))
        .or_else(|| creature::find(&bones, around_hub.as_ref(), deforming.as_ref()))
        .or_else(|| creature::find(&nodes, None, None))
        .or_else(|| face(&nodes))
        .ok_or(DetectError("no joints are parented into a chain, such as a limb, a spine or a tail"))?;
    if !scene.hints.roles.is_empty() {
        let reason = match REQUIRED_ROLES.into_iter().find(|role| !scene.hints.roles.contains_key(*role)) {
            Some(role) => format!("it lacks the required role \"{role}\"; the skeleton's shape was used instead"),
            None => "it does not agree with the hierarchy; the skeleton's shape was used instead".to_owned(),
        };
        found.uncertainties.push(Uncertainty { subject: "the file's humanoid table".into(), reason });
    }
    Ok(found)
}

/// A file with no body may still hold expressions or blend shapes. Its rig has no chains.
fn face(nodes: &Tree<'_>) -> Option<Detection> {
    let has_curves = nodes.evidence.scene.clips.iter().any(|clip| !clip.curves.is_empty());
    let first = (0..nodes.evidence.stored).next().filter(|_| has_curves)?;
    Some(draft::Draft::new(nodes, first).finish(Space::MODEL))
}
