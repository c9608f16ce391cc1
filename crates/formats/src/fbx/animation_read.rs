//! Takes as clips. Euler curves, pivots and layers have no keys to copy, so each frame is evaluated.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use rigcast_anim::{Clip, Curve, CurveTarget, Skeleton, Timeline, Track};
use ufbx::{Anim, AnimCurve, AnimLayer, AnimRoot, AnimStack, ElementType, PropFlags, PropType};

use super::mesh_read::channels;
use super::read::Nodes;
use super::{inherit, transform};
use crate::baker::{Baker, frames_to_bake};
use crate::error::{Fallible, excerpt};
use crate::source::Source;
use crate::{limits, morph_curves, rate};

/// Seconds, well under any frame.
const SAME_TIME: f64 = 1e-3;

pub fn clips(file: &ufbx::Scene, nodes: &Nodes, skeleton: &Skeleton, source: &mut Source) -> Fallible<Vec<Clip>> {
    limits::check("clips times nodes", file.anim_stacks.len() * skeleton.len(), limits::CLIP_JOINTS)?;
    let (mut takes, mut work) = (Vec::new(), 0usize);
    for (number, stack) in file.anim_stacks.iter().enumerate() {
        let name = Some(stack.element.name.to_string()).filter(|name| !name.is_empty()).unwrap_or(format!("#{number}"));
        let about = |cause: String| format!("take \"{}\": {cause}", excerpt(&name));
        let played = played_layers(file, stack, |warning| source.warn(about(warning))).map_err(about)?;
        match timeline(file, stack, &played, |warning| source.warn(about(warning))).map_err(about)? {
            Some(timeline) => {
                let keys = properties(&played).flat_map(keyed).flat_map(|curve| &curve.keyframes).map(|key| key.time);
                let frames = frames_to_bake(timeline, keys);
                let nodes = skeleton.len().max(properties(&played).count() / 3);
                work = work.saturating_add(frames.0.len().saturating_mul(nodes));
                limits::check("frames times nodes", work, limits::JOINT_FRAMES)?;
                takes.push((name, played, timeline.fps, frames));
            }
            None => source.warn(format!("take \"{}\" has no keys, and is skipped", excerpt(&name))),
        }
    }
    let clip = |(name, played, fps, (times, keys)): (String, AnimRoot, f64, (Vec<f64>, _))| {
        let joints = bake(file, nodes, skeleton, &played, &times).finish(&keys);
        Clip { name, duration: keys[keys.len() - 1], fps, joints, curves: curves(file, &played, &times, &keys) }
    };
    Ok(takes.into_iter().map(clip).collect())
}

/// A take's layers less those that `Mute` and `Solo` leave out. ufbx heeds neither.
fn played_layers(file: &ufbx::Scene, stack: &AnimStack, mut warn: impl FnMut(String)) -> Fallible<AnimRoot> {
    let is = |layer: &AnimLayer, flag| ufbx::find_prop(&layer.element.props, flag).is_some_and(|it| it.value_int != 0);
    let has_solo = stack.layers.iter().any(|layer| is(layer, "Solo"));
    let mut played = Vec::new();
    for layer in &stack.layers {
        if is(layer, "Mute") || has_solo && !is(layer, "Solo") {
            let why = if is(layer, "Mute") { "it is muted" } else { "another is soloed" };
            warn(format!("the layer \"{}\" is left out, since {why}", excerpt(&layer.element.name)));
        } else {
            played.push(layer.element.typed_id);
        }
    }
    ufbx::create_anim(file, ufbx::AnimOpts { layer_ids: played.into(), ..Default::default() })
        .map_err(|error| format!("its layers cannot be combined ({})", error.description))
}

fn properties(played: &Anim) -> impl Iterator<Item = &ufbx::AnimProp> {
    played.layers.iter().flat_map(|layer| &layer.anim_props)
}

fn keyed(property: &ufbx::AnimProp) -> impl Iterator<Item = &AnimCurve> {
    property.anim_value.curves.iter().flatten().map(AsRef::as_ref).filter(|curve| !curve.keyframes.is_empty())
}

/// The times to read, of a take whose keys run from `first` to `last`.
///
/// A take is cut to its span, but some exporters leave that at their scene's default. Such a span starts where the keys
/// do and ends long before them, and no other take has the rest of the same keys.
fn span(file: &ufbx::Scene, stack: &AnimStack, [first, last]: [f64; 2], mut warn: impl FnMut(String)) -> (f64, f64) {
    let (begin, end) = (stack.time_begin, stack.time_end);
    if !(begin < end && begin <= last && first <= end) {
        return (first, last);
    }
    let has_the_rest = |other: &AnimStack| {
        let mut curves = other.layers.iter().flat_map(|layer| &layer.anim_props).flat_map(keyed);
        other.time_end > end
            && other.time_begin > begin
            && curves.any(|curve| curve.keyframes[0].time < other.time_begin)
    };
    let is_cut_short = end - first < 0.5 * (last - first) && begin <= first + SAME_TIME;
    if is_cut_short && !file.anim_stacks.iter().any(|other| has_the_rest(other)) {
        warn(format!(
            "its span ends at {end:.2} s and its keys at {last:.2} s; all the keys are kept, and `frames` can trim them"
        ));
        return (first, last);
    }
    (begin, end)
}

/// The frames to evaluate; `None` for a take with no keys.
fn timeline(
    file: &ufbx::Scene,
    stack: &AnimStack,
    played: &Anim,
    warn: impl FnMut(String),
) -> Fallible<Option<Timeline>> {
    let curves = || properties(played).flat_map(keyed);
    let Some(densest) = curves().max_by_key(|curve| curve.keyframes.len()) else { return Ok(None) };
    let first = curves().map(|curve| curve.keyframes[0].time).fold(f64::MAX, f64::min);
    let last = curves().map(|curve| curve.keyframes[curve.keyframes.len() - 1].time).fold(first, f64::max);
    let (start, end) = span(file, stack, [first, last], warn);

    let stated = Some(file.settings.frames_per_second).filter(|fps| (0.001..=limits::FPS).contains(fps));
    let times: Vec<f64> = densest.keyframes.iter().map(|key| key.time).collect();
    let wraps = || {
        let turns = properties(played).filter(|property| property.prop_name == "Lcl Rotation").flat_map(keyed);
        turns.flat_map(|curve| curve.keyframes.windows(2)).any(|pair| (pair[1].value - pair[0].value).abs() > 180.0)
    };
    // Captured keys often ignore the scene's rate. Between two of them a step from 179 to -179 would be a spin.
    let fps = match (stated.map(|fps| rate::snapped(fps, 2e-5)), rate::of_baked(&times)) {
        (Some(stated), Some(baked)) if baked > stated * 1.01 || (baked < stated * 0.99 && wraps()) => baked,
        (stated, baked) => stated.or(baked).unwrap_or(rate::USUAL),
    };
    let frames = limits::frames(end - start, fps)?;
    let on_keys = rate::of_baked(&times).map(|_| times[0] + ((start - times[0]) * fps).round() / fps);
    Ok(Some(Timeline::new(on_keys.unwrap_or(start), (frames - 1) as f64 / fps, fps)))
}

fn bake(file: &ufbx::Scene, nodes: &Nodes, skeleton: &Skeleton, played: &Anim, times: &[f64]) -> Baker {
    let moved = properties(played).filter(|property| property.element.type_ == ElementType::Node);
    let moved: BTreeSet<usize> =
        moved.filter_map(|property| nodes.joint_of(&file.nodes[property.element.typed_id as usize])).collect();
    let still: Vec<_> = nodes.nodes.iter().map(|node| transform(node.local_transform)).collect();
    let (mut baker, mut pose) = (Baker::new(skeleton), still.clone());
    for &time in times {
        pose.copy_from_slice(&still);
        for &joint in &moved {
            pose[joint] = transform(ufbx::evaluate_transform(played, nodes.nodes[joint], time));
        }
        inherit::flatten(skeleton, &nodes.modes, &mut pose);
        baker.push(&pose);
    }
    baker
}

/// Blend-shape weights, and the numbers that a user added to a node.
fn curves(file: &ufbx::Scene, played: &Anim, times: &[f64], keys: &Arc<[f64]>) -> Vec<Curve> {
    let is_keyed = |property: &&ufbx::AnimProp| keyed(property).next().is_some();
    let known: HashSet<(u32, &str)> = properties(played)
        .filter(is_keyed)
        .map(|property| (property.element.element_id, &*property.prop_name))
        .collect();
    let track = |element: &ufbx::Element, name: &str, scale: f64| {
        let value = |&time: &f64| (ufbx::evaluate_prop(played, element, name, time).value_vec4.x * scale) as f32;
        Track::linear(keys.clone(), times.iter().map(value).collect())
    };
    let (mut curves, mut seen) = (Vec::new(), HashSet::new());
    for (node, mesh) in file.nodes.iter().filter_map(|node| Some((node, node.mesh.as_ref()?))) {
        for (morph, channel) in channels(mesh) {
            // Up to FBX 7.1, a shape's keys lie on a property of the mesh or of its node.
            let homes =
                [(&channel.element, "DeformPercent"), (&mesh.element, &*channel.element.name), (&node.element, morph)];
            if let Some((element, name)) =
                homes.into_iter().find(|(element, name)| known.contains(&(element.element_id, *name)))
            {
                morph_curves::add(&mut curves, &node.element.name, morph, track(element, name, 0.01));
            }
        }
    }
    for property in properties(played).filter(is_keyed) {
        let (element, name) = (&property.element, &*property.prop_name);
        let is_custom = ufbx::find_prop(&element.props, name).is_some_and(|prop| {
            let is_number = matches!(prop.type_, PropType::Number | PropType::Integer | PropType::Boolean);
            element.type_ == ElementType::Node && is_number && prop.flags.has_any(PropFlags::USER_DEFINED)
        });
        if is_custom && seen.insert(name) {
            curves.push(Curve { name: name.into(), target: CurveTarget::Custom, track: track(element, name, 1.0) });
        }
    }
    curves
}
