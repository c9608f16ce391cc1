//! The humanoid, expression and spring tables of VRM 0.x, VRM 1.0 and VRMA.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use rigcast_anim::{Axis, Clip, Curve, CurveTarget, Track};
use serde_json::Value;

use super::document::{Document, index, items};
use crate::asset::{Asset, Original};
use crate::error::{Fallible, excerpt};

pub const VRM_0: &str = "VRM";
pub const VRM_1: &str = "VRMC_vrm";
pub const VRMA: &str = "VRMC_vrm_animation";

/// The 0.x presets that 1.0 renamed.
const RENAMED_PRESETS: [(&str, &str); 14] = [
    ("joy", "happy"),
    ("sorrow", "sad"),
    ("fun", "relaxed"),
    ("a", "aa"),
    ("i", "ih"),
    ("u", "ou"),
    ("e", "ee"),
    ("o", "oh"),
    ("blink_l", "blinkLeft"),
    ("blink_r", "blinkRight"),
    ("lookup", "lookUp"),
    ("lookdown", "lookDown"),
    ("lookleft", "lookLeft"),
    ("lookright", "lookRight"),
];

/// The VRM 1.0 name of a preset expression, given either version's in any letter case.
pub fn vrm_preset(name: &str) -> Option<&'static str> {
    let unchanged = ["angry", "surprised", "blink", "neutral"].map(|preset| (preset, preset));
    let is_meant = |(old, new): &(&str, &str)| old.eq_ignore_ascii_case(name) || new.eq_ignore_ascii_case(name);
    RENAMED_PRESETS.into_iter().chain(unchanged).find(is_meant).map(|(_, new)| new)
}

fn extension<'a>(document: &'a Document, name: &str) -> &'a Value {
    &document.json["extensions"][name]
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

pub fn forward(document: &Document) -> Option<Axis> {
    let versions = [(VRM_1, Axis::Z), (VRMA, Axis::Z), (VRM_0, Axis::NegZ)];
    versions.into_iter().find(|(name, _)| extension(document, name).is_object()).map(|(_, axis)| axis)
}

/// Nodes by their VRM 1.0 role names.
pub fn roles(document: &Document) -> Fallible<BTreeMap<String, usize>> {
    let table = |name| &extension(document, name)["humanoid"]["humanBones"];
    let mut bones: Vec<(&str, &Value)> =
        entries(table(VRM_1)).chain(entries(table(VRMA))).map(|(role, bone)| (role.as_str(), bone)).collect();
    // The drafts of 1.0 still had the thumb names of 0.x.
    let old_thumbs = bones.is_empty() || bones.iter().any(|(role, _)| role.ends_with("ThumbIntermediate"));
    if bones.is_empty() {
        bones.extend(items(table(VRM_0)).iter().filter_map(|bone| Some((bone["bone"].as_str()?, bone))));
    }
    let mut roles = BTreeMap::new();
    for (role, node) in bones.into_iter().filter_map(|(role, bone)| Some((role, index(&bone["node"])?))) {
        document.item("nodes", node).map_err(|cause| format!("humanoid bone \"{}\": {cause}", excerpt(role)))?;
        let renamed = || role.replace("ThumbProximal", "ThumbMetacarpal").replace("ThumbIntermediate", "ThumbProximal");
        roles.insert(if old_thumbs { renamed() } else { role.to_owned() }, node);
    }
    Ok(roles)
}

fn expressions<'a>(document: &'a Document, name: &str) -> impl Iterator<Item = (&'a String, &'a Value)> {
    let table = &extension(document, name)["expressions"];
    entries(&table["preset"]).chain(entries(&table["custom"]))
}

/// The expression that each node of a VRMA drives, by its translation along X.
pub fn expression_nodes(document: &Document) -> BTreeMap<usize, &str> {
    expressions(document, VRMA).filter_map(|(name, entry)| Some((index(&entry["node"])?, name.as_str()))).collect()
}

pub fn look_at_node(document: &Document) -> Option<usize> {
    index(&extension(document, VRMA)["lookAt"]["node"])
}

/// The nodes of a VRMA that hold numbers and are no part of the body.
pub fn control_nodes(document: &Document) -> BTreeSet<usize> {
    expression_nodes(document).into_keys().chain(look_at_node(document)).collect()
}

/// How far an expression drives one morph target of a node's mesh.
pub struct MorphBind {
    pub expression: String,
    pub node: usize,
    pub morph: usize,
    pub weight: f32,
}

impl MorphBind {
    pub fn follows(&self, curve: &Curve) -> bool {
        curve.target == CurveTarget::Expression && self.expression.eq_ignore_ascii_case(&curve.name)
    }
}

pub fn morph_binds(document: &Document) -> Vec<MorphBind> {
    let mut binds = Vec::new();
    let mut add = |expression: &str, node: Option<usize>, bind: &Value, full: f64| {
        let weight = (bind["weight"].as_f64().unwrap_or(full) / full) as f32;
        if let Some((node, morph)) = node.zip(index(&bind["index"])) {
            binds.push(MorphBind { expression: expression.into(), node, morph, weight });
        }
    };
    for (name, expression) in expressions(document, VRM_1) {
        items(&expression["morphTargetBinds"]).iter().for_each(|bind| add(name, index(&bind["node"]), bind, 1.0));
    }
    for group in items(&extension(document, VRM_0)["blendShapeMaster"]["blendShapeGroups"]) {
        let name = match group["presetName"].as_str() {
            None | Some("unknown" | "") => group["name"].as_str().unwrap_or_default(),
            Some(preset) => RENAMED_PRESETS.iter().find(|(old, _)| *old == preset).map_or(preset, |(_, new)| new),
        };
        for bind in items(&group["binds"]) {
            let holders = document.list("nodes").iter().enumerate().filter(|(_, node)| node["mesh"] == bind["mesh"]);
            holders.for_each(|(node, _)| add(name, Some(node), bind, 100.0));
        }
    }
    binds
}

/// For formats that know no expressions: the clips, with a curve more for each morph target that
/// their expressions drive on a VRM target.
pub fn with_expressions_as_morphs<'a>(target: &Asset, clips: &'a [Clip]) -> Cow<'a, [Clip]> {
    let (Original::Gltf(document), mut clips) = (&target.original, Cow::Borrowed(clips)) else { return clips.into() };
    let (binds, morphs) = (morph_binds(document), super::template::morphs(document));
    for number in 0..clips.len() {
        let (clip, mut driven) = (&clips[number], BTreeMap::<&String, BTreeMap<&String, (f32, &Track<f32>)>>::new());
        for (bind, curve) in binds.iter().flat_map(|bind| clip.curves.iter().map(move |curve| (bind, curve))) {
            let morph =
                morphs.get(&bind.node).and_then(|morphs| morphs.names.get(bind.morph)).filter(|_| bind.follows(curve));
            if let Some(morph) = morph {
                driven.entry(morph).or_default().insert(&curve.name, (bind.weight, &curve.track));
            }
        }
        driven
            .retain(|morph, _| !clip.curves.iter().any(|own| own.target == CurveTarget::Morph && own.name == **morph));
        let times: std::sync::Arc<[f64]> = clip.timeline().sample_times().into();
        let curve = |(morph, drivers): (&String, BTreeMap<_, (f32, &Track<f32>)>)| {
            let values =
                times.iter().map(|&time| drivers.values().map(|(weight, track)| weight * track.sample(time)).sum());
            Curve {
                name: morph.clone(),
                target: CurveTarget::Morph,
                track: Track::linear(times.clone(), values.collect()),
            }
        };
        let added: Vec<Curve> = driven.into_iter().map(curve).collect();
        if !added.is_empty() {
            clips.to_mut()[number].curves.extend(added);
        }
    }
    clips
}

/// The nodes that the model's own physics moves, without any that are humanoid bones.
pub fn spring_nodes(document: &Document) -> BTreeSet<usize> {
    let springs = items(&extension(document, "VRMC_springBone")["springs"]);
    let mut nodes: BTreeSet<usize> =
        springs.iter().flat_map(|spring| items(&spring["joints"])).filter_map(|joint| index(&joint["node"])).collect();
    // 0.x lists only the top of each swinging tree.
    let groups = items(&extension(document, VRM_0)["secondaryAnimation"]["boneGroups"]);
    let mut pending: Vec<usize> = groups.iter().flat_map(|group| items(&group["bones"])).filter_map(index).collect();
    while let Some(node) = pending.pop() {
        if nodes.insert(node) {
            pending.extend(items(&document.json["nodes"][node]["children"]).iter().filter_map(index));
        }
    }
    for node in roles(document).unwrap_or_default().values() {
        nodes.remove(node);
    }
    nodes
}
