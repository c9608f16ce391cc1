//! Takes as clips. Euler curves, pivots and layers have no keys to copy, so each frame is evaluated.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use rigcast_anim::{Clip, Curve, CurveTarget, Skeleton, Timeline, Track};
use ufbx::{Anim, AnimCurve, AnimLayer, AnimRoot, AnimStack, ElementType, PropFlags, PropType};

use super::mesh_read::morph_name;
use super::read::Nodes;
use super::{inherit, transform};
use crate::baker::{Baker, frames_to_bake};
use crate::error::{Fallible, excerpt};
use crate::source::Source;
use crate::{limits, rate};

pub fn clips(file: &ufbx::Scene, nodes: &Nodes, skeleton: &Skeleton, source: &mut Source) -> Fallible<Vec<Clip>> {
    limits::check("clips times nodes", file.anim_stacks.len() * skeleton.len(), limits::CLIP_JOINTS)?;
    let (mut takes, mut work) = (Vec::new(), 0usize);
    for (number, stack) in file.anim_stacks.iter().enumerate() {
        let name = Some(stack.element.name.to_string()).filter(|name| !name.is_empty()).unwrap_or(format!("#{number}"));
        let about = |cause: String| format!("take \"{}\": {cause}", excerpt(&name));
        let played = played_layers(file, stack, |warning| source.warn(about(warning))).map_err(about)?;
        match timeline(file, stack, &played).map_err(about)? {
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
        let about = |cause: String| format!("take \"{}\": {cause}", excerpt(&name));
        let joints = bake(file, nodes, skeleton, &played, &times).map_err(about)?.finish(&keys);
        let curves = curves(file, &played, &times, &keys).map_err(about)?;
        Ok(Clip { name, duration: keys[keys.len() - 1], fps, joints, curves })
    };
    takes.into_iter().map(clip).collect()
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

/// The frames to evaluate; `None` for a take with no keys.
fn timeline(file: &ufbx::Scene, stack: &AnimStack, played: &Anim) -> Fallible<Option<Timeline>> {
    let curves = || properties(played).flat_map(keyed);
    let Some(densest) = curves().max_by_key(|curve| curve.keyframes.len()) else { return Ok(None) };
    let first = curves().map(|curve| curve.keyframes[0].time).fold(f64::MAX, f64::min);
    let last = curves().map(|curve| curve.keyframes[curve.keyframes.len() - 1].time).fold(first, f64::max);
    let spanned = stack.time_begin < stack.time_end && stack.time_begin <= last && first <= stack.time_end;
    let (start, end) = if spanned { (stack.time_begin, stack.time_end) } else { (first, last) };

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

fn bake(file: &ufbx::Scene, nodes: &Nodes, skeleton: &Skeleton, played: &Anim, times: &[f64]) -> Fallible<Baker> {
    let moved = properties(played).filter(|property| property.element.type_ == ElementType::Node);
    let moved: BTreeSet<usize> =
        moved.filter_map(|property| nodes.joint_of(&file.nodes[property.element.typed_id as usize])).collect();
    let still: Vec<_> = nodes.nodes.iter().map(|node| transform(node.local_transform)).collect();
    let (mut baker, mut pose) = (Baker::new(skeleton), still.clone());
    for (frame, &time) in times.iter().enumerate() {
        pose.copy_from_slice(&still);
        for &joint in &moved {
            pose[joint] = transform(ufbx::evaluate_transform(played, nodes.nodes[joint], time));
        }
        inherit::flatten(skeleton, &nodes.modes, &mut pose);
        baker
            .push(&pose)
            .map_err(|joint| format!("\"{}\" is NaN or infinite at frame {frame}", skeleton.name(joint)))?;
    }
    Ok(baker)
}

/// Blend-shape weights, and the numbers that a user added to a node.
fn curves(file: &ufbx::Scene, played: &Anim, times: &[f64], keys: &Arc<[f64]>) -> Fallible<Vec<Curve>> {
    let channels =
        file.blend_deformers.iter().flat_map(|deformer| deformer.channels.iter().map(move |c| (deformer, c)));
    let morphs: BTreeMap<u32, &str> =
        channels.map(|(deformer, channel)| (channel.element.element_id, morph_name(deformer, channel))).collect();
    let (mut curves, mut seen) = (Vec::new(), HashSet::new());
    for property in properties(played).filter(|property| keyed(property).next().is_some()) {
        let (element, name) = (&property.element, &*property.prop_name);
        let is_custom = ufbx::find_prop(&element.props, name).is_some_and(|prop| {
            let is_number = matches!(prop.type_, PropType::Number | PropType::Integer | PropType::Boolean);
            element.type_ == ElementType::Node && is_number && prop.flags.has_any(PropFlags::USER_DEFINED)
        });
        let (label, target, scale) = match morphs.get(&element.element_id) {
            Some(&morph) if name == "DeformPercent" => (morph, CurveTarget::Morph, 0.01),
            _ if is_custom => (name, CurveTarget::Custom, 1.0),
            _ => continue,
        };
        if seen.insert((label, target)) {
            let value = |&time: &f64| (ufbx::evaluate_prop(played, element, name, time).value_vec4.x * scale) as f32;
            let values: Vec<f32> = times.iter().map(value).collect();
            if let Some(frame) = values.iter().position(|value| !value.is_finite()) {
                return Err(format!("the curve \"{}\" is NaN or infinite at frame {frame}", excerpt(label)));
            }
            curves.push(Curve { name: label.into(), target, track: Track::linear(keys.clone(), values) });
        }
    }
    Ok(curves)
}
