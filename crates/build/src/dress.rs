//! Hides a character's meshes, and attaches other assets to it, as its rig says.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use rigcast_anim::{Scene, Transform};
use rigcast_config::{Attachment, NameFilter, RigDoc};
use rigcast_formats::Asset;
use rigcast_math::geometry::from_degrees;
use rigcast_rig::{Checked, Document, DocumentPath, OUT_OF_RANGE, Problem, find_joint, is_in_range, joint_labels};

use crate::naming::{last_part, without_extension};

fn hide(scene: &mut Scene, patterns: &[String], problems: &mut Vec<Problem>) {
    let (key, skeleton) = (DocumentPath::root(Document::Rig).at("hide"), &scene.skeleton);
    let mut names: Vec<&str> = scene.meshes.iter().map(|mesh| skeleton.name(mesh.node)).collect();
    names.dedup();
    for (index, pattern) in patterns.iter().enumerate() {
        let pattern = pattern.trim_start_matches('!');
        match NameFilter::new(&[pattern.to_owned()]) {
            Ok(filter) if names.iter().any(|name| filter.matches(&[name])) => {}
            Ok(_) => problems.push(key.at(index).unknown("mesh", pattern, names.iter().copied())),
            Err((_, why)) => problems.push(key.at(index).error(why)),
        }
    }
    if let Some(filter) = NameFilter::new(patterns).ok().filter(|_| patterns.iter().any(|own| !own.starts_with('!'))) {
        scene.meshes.retain(|mesh| !filter.matches(&[skeleton.name(mesh.node)]));
    }
}

/// `unit` is the character's.
fn attach(scene: &mut Scene, unit: f32, spec: &Attachment, asset: &Scene, key: DocumentPath) -> Result<(), Problem> {
    let labels = joint_labels(&scene.skeleton);
    let unknown = || key.at("joint").unknown_joint(&spec.joint, labels.iter().map(String::as_str));
    let joint = find_joint(&scene.skeleton, &spec.joint).ok_or_else(unknown)?;
    if asset.meshes.is_empty() {
        return Err(key.at("asset").error("this file holds no mesh"));
    }
    let metres = unit * scene.skeleton.rest_world()[joint].matrix3.x_axis.length();
    let scale = spec.scale.unwrap_or(1.0) * asset.hints.unit.unwrap_or(unit);
    let (translation, rotation) = (Vec3::from(spec.position) / metres, from_degrees(spec.rotation));
    let grip = Transform { translation, rotation, scale: Vec3::splat(scale / metres) };
    if !is_in_range(spec.position.iter().chain(&spec.rotation)) || !grip.is_finite() {
        return Err(key.error(OUT_OF_RANGE));
    }
    let socket = scene.add_node(without_extension(last_part(&spec.asset.replace('\\', "/"))), Some(joint), grip);
    scene.add_rigid_part(rigid(asset, Affine3A::IDENTITY), socket);
    Ok(())
}

/// All of a scene's meshes as one rigid part, in the space that `to_part` leads to from its world.
pub(crate) fn rigid(scene: &Scene, to_part: Affine3A) -> Scene {
    let mut whole = Scene::default();
    let space = whole.add_node("", None, Transform::IDENTITY);
    let world = whole.add_node("world", Some(space), Transform::from_affine(to_part));
    whole.append(scene, world);
    whole.rigid_part(space)
}

/// `attached` has the asset of each of the rig's attachments.
pub(crate) fn dressed(asset: Arc<Asset>, rig: &RigDoc, attached: &[Arc<Asset>]) -> Checked<Arc<Asset>> {
    if rig.hide.is_empty() && rig.attach.is_empty() {
        return Checked::new(Some(asset), Vec::new());
    }
    let (mut asset, problems) = asset.edited(|scene| {
        let (mut problems, list) = (Vec::new(), DocumentPath::root(Document::Rig).at("attach"));
        hide(scene, &rig.hide, &mut problems);
        for (index, (spec, own)) in rig.attach.iter().zip(attached).enumerate() {
            problems.extend(attach(scene, rig.spec.unit, spec, &own.scene, list.at(index)).err());
        }
        problems
    });
    asset.incomplete_textures.extend(attached.iter().flat_map(|own| own.incomplete_textures.clone()));
    Checked::new(Some(Arc::new(asset)), problems)
}
