//! Brings a rig, and every document that names its joints, up to date with a skeleton that changed.
//! What still holds is left as its author wrote it.

mod documents;
mod mentions;
mod rescale;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use indexmap::IndexMap;
use rigcast_anim::{Skeleton, Space};
use rigcast_autorig::renamed_joints;
use rigcast_config::{Diagnostic, Diagnostics, Document, RigDoc};
use rigcast_rig::{Character, RigSpec, joint_labels};
use toml_edit::{DocumentMut, Item};

pub(crate) use self::documents::Dependants;
pub(crate) use self::rescale::leg_length;
use crate::compose::chain_value;
use crate::text::{TomlFile, number, set, table_at};
use crate::{Edits, Project, assets};

/// `asset` is a file with the rig's skeleton, for a rig that names none. Mentions that cannot be
/// fixed stay in the file, and come back as errors beside the edits.
pub fn fix_rig(project: &Project, rig: &str, asset: Option<&Path>) -> Result<Edits, Diagnostics> {
    let rig = project.rig_file(rig)?;
    let file = &rig.document.file;
    let mut toml = rig.toml()?;
    let (path, options) = project.skeleton_file(&rig, asset)?;
    let asset = project.read_character(&path, &options)?;
    let (scene, found) = (&asset.scene, assets::detect(&asset, file)?);
    let parsed = |toml: &TomlFile| toml.text().map(|text| Document::<RigDoc>::parse(file, &text));
    let mut edits = Edits::default();
    let mut dependants = project
        .workspace()
        .ok()
        .zip(rig.name.as_ref())
        .map(|(workspace, name)| Dependants::of(project, workspace, name));

    fill_keys(&mut toml.document, &found.rig, &mut edits.summary);
    let other_names = dependants.as_mut().map(Dependants::joint_names).unwrap_or_default();
    let stated = parsed(&toml)?.value.map(|stated| stated.spec);
    let renamed =
        stated.map(|stated| renamed_joints(&stated, &other_names, &scene.skeleton, &found)).unwrap_or_default();
    rename(&mut toml.document, &renamed, &joint_labels(&scene.skeleton), &mut edits.summary);
    if let Some(stated) = parsed(&toml)?.value {
        fill_chains(&mut toml.document, &stated.spec, &scene.skeleton, &found.rig, &mut edits.summary);
    }
    let growth = parsed(&toml)?.value.and_then(|stated| {
        rescale::follow_size(&mut toml.document, &stated, scene, found.rig.unit, &mut edits.summary)
    });
    toml.save(&mut edits)?;
    dependants.map(|dependants| dependants.follow(&renamed, growth, &mut edits)).transpose()?;
    if edits.files.is_empty() {
        edits.summary = vec![format!("{file}: nothing to fix")];
    } else {
        edits.diagnostics.extend(assets::diagnostics_of(&found, file));
    }
    let fixed = parsed(&toml)?;
    edits.diagnostics.extend(fixed.diagnostics.iter().cloned());
    if let Some(stated) = fixed.valid() {
        let problems = Character::bind(&stated.spec, &scene.skeleton, &scene.meshes).problems;
        let diagnose = |problem| -> Diagnostic { fixed.diagnose(problem) };
        edits.diagnostics.extend(problems.iter().map(diagnose));
    }
    Ok(edits)
}

fn rename(rig: &mut DocumentMut, renamed: &IndexMap<String, String>, labels: &[String], summary: &mut Vec<String>) {
    let changes: Vec<String> = renamed.iter().map(|(old, new)| format!("\"{old}\" to \"{new}\"")).collect();
    summary.extend(summary_line("renamed", "joint", &changes));
    let current = |name: &str| renamed.get(name).map_or(name, String::as_str).to_owned();
    let mut gone = Vec::new();
    let mut unless_gone = |name: &str| {
        let kept = Some(current(name)).filter(|name| labels.contains(name));
        gone.extend(kept.is_none().then(|| format!("\"{name}\"")));
        kept
    };
    mentions::rewrite_rig(rig, &mut |name| Some(current(name)), &mut unless_gone);
    if rig.get("root").and_then(Item::as_str).is_some_and(|root| unless_gone(root).is_none()) {
        rig.remove("root");
    }
    summary.extend(summary_line("dropped", "missing joint", &gone));
}

/// Such as `added 6 twist joints: a, b, c and 3 more`. Nothing, with no items.
fn summary_line(verb: &str, noun: &str, items: &[String]) -> Option<String> {
    const SHOWN: usize = 3;
    Some(match items.len() {
        0 => return None,
        1 => format!("{verb} the {noun} {}", items[0]),
        count if count <= SHOWN => format!("{verb} {count} {noun}s: {}", items.join(", ")),
        count => format!("{verb} {count} {noun}s: {} and {} more", items[..SHOWN].join(", "), count - SHOWN),
    })
}

fn fill_keys(rig: &mut DocumentMut, found: &RigSpec, summary: &mut Vec<String>) {
    // In a rig that records its size, no `unit` means metres.
    let lacks_unit = found.unit != Space::MODEL.unit && !rig.contains_key("leg_length");
    let wanted = [
        ("format", Some(rigcast_config::FORMAT.into())),
        ("up", (found.up != Space::MODEL.up).then(|| found.up.to_string().into())),
        ("forward", (found.forward != Space::MODEL.forward).then(|| found.forward.to_string().into())),
        ("unit", lacks_unit.then(|| number(found.unit))),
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
        let path: Vec<usize> = std::iter::successors(index.get(to).copied(), parent).take(labels.len()).collect();
        path.iter().position(|&joint| labels[joint] == from).map_or(Vec::new(), |top| path[..=top].to_vec())
    };
    let mut taken: HashSet<usize> = stated.chains.values().flat_map(|c| joints(stated, &c.from, &c.to)).collect();
    taken.extend(index.get(&*stated.pelvis));
    let mut added = Vec::new();
    for (name, chain) in found.chains.iter().filter(|(name, _)| !stated.chains.contains_key(*name)) {
        if !joints(found, &chain.from, &chain.to).iter().any(|joint| taken.contains(joint)) {
            set(table_at(rig.as_table_mut(), "chains"), name, chain_value(chain));
            added.push(name.clone());
        }
    }
    summary.extend(summary_line("added", "chain", &std::mem::take(&mut added)));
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
        added.push(format!("\"{joint}\""));
    }
    summary.extend(summary_line("added", "twist joint", &std::mem::take(&mut added)));
    for (key, own, detected) in [("follows", &stated.follows, &found.follows), ("pins", &stated.pins, &found.pins)] {
        for (joint, other) in detected.iter().filter(|(joint, _)| !own.contains_key(*joint)) {
            set(table_at(rig.as_table_mut(), key), joint, other);
            added.push(format!("\"{joint}\" = \"{other}\""));
        }
        summary.extend(summary_line("added", &format!("[{key}] line"), &std::mem::take(&mut added)));
    }
}
