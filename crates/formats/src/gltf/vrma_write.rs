//! Clips as a VRM Animation: the humanoid bones alone, resting unrotated in a T-pose that faces +Z
//! and stands on the origin, in metres.

use std::collections::BTreeMap;

use glam::{Affine3A, Quat, Vec3};
use rigcast_anim::{Clip, CurveTarget, Joint, JointKind, JointTracks, Scene, Skeleton, Space, Track, Transform};
use serde_json::{Value, json};

use super::template::Template;
use super::write::assemble;
use super::{from_scene, vrm};
use crate::error::{Fallible, listed};
use crate::rigid::{Rigid, world_frames};
use crate::{Asset, Humanoid, WriteOptions, Written, keys, names};

const REQUIRED_LIMB: [&str; 6] = ["UpperLeg", "LowerLeg", "Foot", "UpperArm", "LowerArm", "Hand"];
const PRESETS: [&str; 14] = [
    "happy",
    "angry",
    "sad",
    "relaxed",
    "surprised",
    "aa",
    "ih",
    "ou",
    "ee",
    "oh",
    "blink",
    "blinkLeft",
    "blinkRight",
    "neutral",
];
/// A player moves the eyes itself, so VRMA forbids keys on them and these expressions.
const GAZE: [&str; 6] = ["leftEye", "rightEye", "lookUp", "lookDown", "lookLeft", "lookRight"];

pub fn write(target: &Asset, clips: &[Clip], options: &WriteOptions) -> Fallible<Written> {
    let Scene { skeleton, hints, .. } = &target.scene;
    let own = Humanoid { roles: hints.roles.clone(), t_pose: skeleton.rest_pose(), floor: 0.0 };
    // Players take a VRM's rest for its T-pose and its origin for the floor, even where they are not quite.
    let humanoid = options.humanoid.as_ref().filter(|_| own.roles.is_empty()).unwrap_or(&own);
    let limbs = ["left", "right"].into_iter().flat_map(|side| REQUIRED_LIMB.map(|bone| format!("{side}{bone}")));
    let required = ["hips", "spine", "head"].map(String::from).into_iter().chain(limbs);
    let missing: Vec<String> = required.filter(|role| !humanoid.roles.contains_key(role)).collect();
    if !missing.is_empty() {
        let missing = listed(missing.iter().map(String::as_str));
        return Err(format!("VRMA holds humanoids alone, and the target has no joint for the required {missing}"));
    }
    let space = options
        .space
        .filter(|_| own.roles.is_empty())
        .unwrap_or(Space { forward: hints.forward.unwrap_or(Space::MODEL.forward), ..Space::MODEL });
    let to_model = Affine3A::from_translation(Vec3::NEG_Y * humanoid.floor) * space.file_to_model();
    let in_model = |world: Vec<Affine3A>| world.into_iter().map(|matrix| to_model * matrix).collect::<Vec<_>>();

    let (roles, pairs) = hierarchy(&humanoid.roles);
    let rest = in_model(skeleton.world(&humanoid.t_pose));
    let rigid = Rigid::new(&pairs, &rest);
    let curves = clips.iter().flat_map(|clip| &clip.curves).map(|curve| curve.name.as_str());
    let expressions: Vec<&str> =
        curves.filter(|name| !GAZE.contains(name)).collect::<std::collections::BTreeSet<_>>().into_iter().collect();
    let own_names = pairs.iter().map(|&(joint, _)| skeleton.name(joint)).zip(&roles);
    let own_names = own_names.map(|(name, role)| if name.starts_with('#') { role } else { name });
    let mut names = names::distinct(own_names.chain(expressions.iter().copied()).map(String::from)).into_iter();
    let mut body = Skeleton::default();
    for ((&(_, parent), (position, _)), name) in pairs.iter().zip(rigid.locals(&rest)).zip(&mut names) {
        body.push(Joint { name, parent, rest: Transform::from_translation(position), kind: JointKind::Bone });
    }
    for name in names {
        body.push(Joint { name, parent: None, rest: Transform::IDENTITY, kind: JointKind::Other });
    }

    let convert_materials = |clip: &Clip| {
        let (times, mut hips) = (clip.timeline().key_times(), Vec::new());
        let mut turns: Vec<Vec<Quat>> = vec![Vec::with_capacity(times.len()); pairs.len()];
        for locals in world_frames(skeleton, clip).map(|world| rigid.locals(&in_model(world))) {
            hips.push(locals[0].0);
            turns.iter_mut().zip(locals).for_each(|(keys, (_, rotation))| keys.push(rotation));
        }
        let track = |keys| JointTracks { rotation: Some(Track::linear(times.clone(), keys)), ..JointTracks::default() };
        let mut joints: Vec<JointTracks> = turns.into_iter().map(track).collect();
        joints[0].translation = Some(Track::linear(times.clone(), hips));
        joints.extend(expressions.iter().map(|&name| expression(clip, name)));
        Clip { name: clip.name.clone(), duration: times[times.len() - 1], fps: clip.fps, joints, curves: Vec::new() }
    };
    let converted_materials: Vec<Clip> = clips.iter().map(convert_materials).collect();
    let scene = Scene { skeleton: body, ..Scene::default() };
    let nodes: Vec<_> = (0..scene.skeleton.len()).map(Some).collect();
    let mut template = Template::new(&from_scene::document(&scene, &[]), &scene.skeleton, &nodes, false)?;
    template.json["extensionsUsed"] = json!([vrm::VRMA]);
    template.json["extensions"] = json!({ vrm::VRMA: extension(&roles, &expressions) });
    template.warnings = losses(skeleton, &pairs, clips);
    assemble(&template, &scene.skeleton, converted_materials.iter(), &options.provenance, true)
}

/// The roles that a role may hang from, the nearest first. VRM fixes this, whatever the target's own tree is.
fn ancestors(role: &str) -> Vec<String> {
    let side = ["left", "right"].into_iter().find(|side| role.starts_with(side)).unwrap_or_default();
    let sided = |bones: &[&str]| bones.iter().map(|bone| format!("{side}{bone}")).collect::<Vec<_>>();
    let torso = ["hips", "spine", "chest", "upperChest", "neck", "head", "jaw"].map(String::from);
    let arm = [&torso[..4], &sided(&["Shoulder", "UpperArm", "LowerArm", "Hand"])].concat();
    let leg = [&torso[..1], &sided(&["UpperLeg", "LowerLeg", "Foot", "Toes"])].concat();
    let fingers = ["Thumb", "Index", "Middle", "Ring", "Little"].map(|finger| {
        let joints = ["Metacarpal", "Proximal", "Intermediate", "Distal"].map(|joint| format!("{side}{finger}{joint}"));
        [&arm[..], &joints].concat()
    });
    let mut lines = [torso.to_vec(), leg].into_iter().chain(fingers);
    let above =
        |line: Vec<String>| Some(line[..line.iter().position(|own| own == role)?].iter().rev().cloned().collect());
    lines.find_map(above).unwrap_or_default()
}

/// The roles written, the hips first, and for each its joint and its parent's place.
fn hierarchy(table: &BTreeMap<String, usize>) -> (Vec<&str>, Vec<(usize, Option<usize>)>) {
    let mut roles: Vec<&str> =
        table.keys().map(String::as_str).filter(|&role| role == "hips" || !ancestors(role).is_empty()).collect();
    roles.sort_by_cached_key(|role| ancestors(role).len());
    let parent = |role: &str| ancestors(role).iter().find_map(|above| roles.iter().position(|own| own == above));
    let pairs = roles.iter().map(|&role| (table[role], parent(role))).collect();
    (roles, pairs)
}

/// An expression's weight is its node's translation along X.
fn expression(clip: &Clip, name: &str) -> JointTracks {
    let named = clip.curves.iter().filter(|curve| curve.name == name);
    let translation = named.min_by_key(|curve| curve.target != CurveTarget::Expression).map(|curve| {
        let Track { times, values, interpolation } = curve.track.clone();
        Track { times, values: values.into_iter().map(|weight| Vec3::X * weight).collect(), interpolation }
    });
    JointTracks { translation, ..JointTracks::default() }
}

fn extension(roles: &[&str], expressions: &[&str]) -> Value {
    let mut extension = json!({ "specVersion": "1.0" });
    for (node, role) in roles.iter().enumerate() {
        extension["humanoid"]["humanBones"][role] = json!({ "node": node });
    }
    for (number, name) in expressions.iter().enumerate() {
        let group = if PRESETS.contains(name) { "preset" } else { "custom" };
        extension["expressions"][group][name] = json!({ "node": roles.len() + number });
    }
    extension
}

fn losses(skeleton: &Skeleton, pairs: &[(usize, Option<usize>)], clips: &[Clip]) -> Vec<String> {
    let (mut carried, mut places_hips) = (vec![false; skeleton.len()], vec![false; skeleton.len()]);
    pairs.iter().flat_map(|&(joint, _)| skeleton.ancestors_and_self(joint)).for_each(|joint| carried[joint] = true);
    skeleton.ancestors_and_self(pairs[0].0).for_each(|joint| places_hips[joint] = true);
    let loses = |&joint: &usize| {
        let rest = skeleton.joints()[joint].rest;
        clips.iter().map(|clip| &clip.joints[joint]).any(|tracks| {
            let slides = !places_hips[joint] && keys::departs_from(&tracks.translation, rest.translation);
            slides || keys::departs_from(&tracks.scale, rest.scale) || (!carried[joint] && keys::turns(tracks, rest))
        })
    };
    let lost = listed((0..skeleton.len()).filter(loses).map(|joint| skeleton.name(joint)));
    let lost = (!lost.is_empty()).then(|| {
        format!("VRMA holds only the hips' travel and the turns of humanoid bones, eyes aside, so keys of {lost} are left out")
    });
    let several =
        (clips.len() > 1).then(|| format!("VRMA players may load only the first of these {} clips", clips.len()));
    lost.into_iter().chain(several).collect()
}
