//! Mends a rig after its skeleton changed: stale names are brought up to date and gaps are
//! filled. What still holds is left as its author wrote it.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use indexmap::IndexSet;
use rigcast_anim::{Skeleton, Space};
use rigcast_autorig::{Detection, match_joints, role_of_name};
use rigcast_config::{Diagnostic, Diagnostics, Document, RigDoc};
use rigcast_retarget::tooling::{Character, RigSpec, joint_labels};
use toml_edit::{DocumentMut, Item};

use crate::compose::chain_value;
use crate::mentions::{Site, rewrite};
use crate::text::{number, set, table_at};
use crate::{Edits, Project, assets};

/// `asset` is a file with the rig's skeleton, for a rig that names none. Mentions that cannot be
/// mended stay in the file, and come back as errors beside the edits.
pub fn fix_rig(project: &Project, rig: &str, asset: Option<&Path>) -> Result<Edits, Diagnostics> {
    let rig = project.rig_file(rig)?;
    let file = &rig.document.file;
    let mut toml = rig.toml()?;
    let (path, options) = project.skeleton_file(&rig, asset)?;
    let asset = project.read(&path, &options)?;
    let (scene, found) = (&asset.scene, assets::detect(&asset, file)?);
    let mut edits = Edits::default();

    rename_stale(&mut toml.document, &scene.skeleton, &found, &mut edits.summary);
    fill_keys(&mut toml.document, &found.rig, &mut edits.summary);
    if let Some(stated) = Document::<RigDoc>::parse(file, &toml.text()?).value {
        fill_chains(&mut toml.document, &stated.spec, &scene.skeleton, &found.rig, &mut edits.summary);
    }
    if edits.summary.is_empty() {
        edits.summary.push(format!("{file}: nothing to mend"));
    } else {
        toml.save(&mut edits)?;
        edits.diagnostics = assets::remarks(&found, file);
    }
    let mended = Document::<RigDoc>::parse(file, &toml.text()?);
    edits.diagnostics.extend(mended.diagnostics.iter().cloned());
    if let Some(stated) = mended.valid() {
        let problems = Character::bind(&stated.spec, &scene.skeleton, &scene.meshes).problems;
        let diagnose = |problem| -> Diagnostic { mended.diagnose(problem) };
        edits.diagnostics.extend(problems.iter().map(diagnose));
    }
    Ok(edits)
}

/// A stale name takes the joint that is spelt like it, or else the one that now has its place.
fn rename_stale(rig: &mut DocumentMut, skeleton: &Skeleton, found: &Detection, summary: &mut Vec<String>) {
    let labels = joint_labels(skeleton);
    let mut names = IndexSet::new();
    let mut by_place: HashMap<String, String> = HashMap::new();
    rewrite(rig, &mut |name, site| {
        let successor = match site {
            Site::Top("pelvis") => Some(&found.rig.pelvis),
            Site::Top(_) => found.rig.root.as_ref(),
            Site::ChainEnd(chain, end) => {
                found.rig.chains.get(chain).map(|c| if end == "to" { &c.to } else { &c.from })
            }
            Site::Listed | Site::Authored => {
                role_of_name(name).and_then(|role| Some(&labels[*found.roles.get(&role)?]))
            }
        };
        successor.into_iter().for_each(|new| _ = by_place.entry(name.to_owned()).or_insert_with(|| new.clone()));
        names.insert(name.to_owned());
        Some(name.to_owned())
    });
    let alike = match_joints(&names, skeleton);
    let successor = |name: &str| alike.get(name).map(|found| &labels[found.0]).or(by_place.get(name)).cloned();
    let changes = names.iter().filter_map(|name| Some((name, successor(name).filter(|new| new != name)?)));
    summary.extend(changes.map(|(old, new)| format!("renamed \"{old}\" to \"{new}\"")));
    rewrite(rig, &mut |name, site| match (successor(name), site) {
        (None, Site::Listed) => {
            summary.push(format!("dropped \"{name}\", which is gone"));
            None
        }
        (new, _) => new.or_else(|| Some(name.to_owned())),
    });
    if rig.get("root").and_then(Item::as_str).is_some_and(|root| !labels.iter().any(|label| label == root)) {
        rig.remove("root");
        summary.push("dropped the root, which is gone".into());
    }
}

fn fill_keys(rig: &mut DocumentMut, found: &RigSpec, summary: &mut Vec<String>) {
    let wanted = [
        ("format", Some(rigcast_config::FORMAT.into())),
        ("up", (found.up != Space::MODEL.up).then(|| found.up.to_string().into())),
        ("forward", (found.forward != Space::MODEL.forward).then(|| found.forward.to_string().into())),
        ("unit", (found.unit != Space::MODEL.unit).then(|| number(found.unit))),
        ("root", found.root.as_ref().map(Into::into)),
        ("pelvis", Some((&found.pelvis).into())),
    ];
    for (key, value) in wanted {
        if let Some(value) = value.filter(|_| !rig.contains_key(key)) {
            summary.push(format!("added {key} = {value}"));
            set(rig.as_table_mut(), key, value);
        }
    }
}

/// Adds what detection found on joints that the rig says nothing of.
fn fill_chains(
    rig: &mut DocumentMut,
    stated: &RigSpec,
    skeleton: &Skeleton,
    found: &RigSpec,
    summary: &mut Vec<String>,
) {
    let labels = joint_labels(skeleton);
    let index: HashMap<&str, usize> = labels.iter().enumerate().map(|(joint, label)| (&**label, joint)).collect();
    let joints = |spec: &RigSpec, from: &str, to: &str| -> Vec<usize> {
        let parent = |&joint: &usize| match spec.follows.get(&labels[joint]) {
            Some(leader) => index.get(&**leader).copied(),
            None => skeleton.parent(joint),
        };
        let way: Vec<usize> = std::iter::successors(index.get(to).copied(), parent).take(labels.len()).collect();
        way.iter().position(|&joint| labels[joint] == from).map_or(Vec::new(), |top| way[..=top].to_vec())
    };
    let mut taken: HashSet<usize> = stated.chains.values().flat_map(|c| joints(stated, &c.from, &c.to)).collect();
    taken.extend(index.get(&*stated.pelvis));
    for (name, chain) in found.chains.iter().filter(|(name, _)| !stated.chains.contains_key(*name)) {
        if !joints(found, &chain.from, &chain.to).iter().any(|joint| taken.contains(joint)) {
            set(table_at(rig.as_table_mut(), "chains"), name, chain_value(chain));
            summary.push(format!("added the chain {name}"));
        }
    }
    let is_spoken_for = |joint: &String| {
        stated.twist.contains(joint)
            || stated
                .chains
                .values()
                .any(|chain| chain.from == *joint || chain.to == *joint || chain.skip.contains(joint))
    };
    for joint in found.twist.iter().filter(|joint| !is_spoken_for(joint)) {
        let twist = rig.entry("twist").or_insert(toml_edit::value(toml_edit::Array::new()));
        twist.as_array_mut().into_iter().for_each(|twist| twist.push(joint));
        summary.push(format!("added the twist joint \"{joint}\""));
    }
    for (key, own, detected) in [("follows", &stated.follows, &found.follows), ("pins", &stated.pins, &found.pins)] {
        for (joint, other) in detected.iter().filter(|(joint, _)| !own.contains_key(*joint)) {
            set(table_at(rig.as_table_mut(), key), joint, other);
            summary.push(format!("added \"{joint}\" = \"{other}\" to [{key}]"));
        }
    }
}
