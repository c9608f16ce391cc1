//! Animations as clips.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Quat, Vec3};
use rigcast_anim::{Clip, Curve, CurveTarget, Interpolation, JointTracks, Track};
use serde::Deserialize;
use serde_json::Value;

use super::accessor::Accessors;
use super::animation_write::ExtraCurve;
use super::document::{index, items, name_of};
use super::mesh_read::morph_names;
use super::read::{Nodes, unit};
use super::vrm;
use crate::error::{Fallible, excerpt};
use crate::source::Source;
use crate::{limits, morph_curves, rate};

pub fn clips(accessors: &Accessors, file: &Nodes, source: &mut Source) -> Fallible<Vec<Clip>> {
    let animations = accessors.document.list("animations");
    limits::check("clips times nodes", animations.len() * file.nodes.len(), limits::CLIP_JOINTS)?;
    let mut clips = Vec::new();
    for (number, animation) in animations.iter().enumerate() {
        let name = name_of(animation, number);
        let about = |cause: &str| format!("animation \"{}\": {cause}", excerpt(&name));
        let mut notes = Vec::new();
        let clip = clip(accessors, file, animation, &mut notes).map_err(|cause| about(&cause))?;
        notes.extend(clip.is_none().then(|| "it has no keys, and is skipped".to_owned()));
        notes.iter().for_each(|note| source.warn(about(note)));
        clips.extend(clip.map(|clip| Clip { name: name.clone(), ..clip }));
    }
    Ok(clips)
}

struct Channel<'a> {
    node: usize,
    path: &'a str,
    input: usize,
    output: usize,
    interpolation: Interpolation,
}

/// One list of key times, and which of the file's keys they are, where some were repeats.
struct Times {
    times: Arc<[f64]>,
    stored: usize,
    kept: Option<Vec<usize>>,
}

fn clip(accessors: &Accessors, file: &Nodes, animation: &Value, notes: &mut Vec<String>) -> Fallible<Option<Clip>> {
    let document = accessors.document;
    let about = |channel: &Channel, cause: &str| {
        let node = excerpt(&name_of(&document.list("nodes")[channel.node], channel.node));
        format!("{} of \"{node}\": {cause}", channel.path)
    };
    let (mut channels, mut inputs) = (Vec::new(), BTreeMap::new());
    for (number, item) in items(&animation["channels"]).iter().enumerate() {
        let parsed =
            channel(item, &animation["samplers"], file).map_err(|cause| format!("channel {number}: {cause}"))?;
        let Some(channel) = parsed else {
            notes.push("channels that move no node (KHR_animation_pointer) are skipped".into());
            continue;
        };
        if let std::collections::btree_map::Entry::Vacant(entry) = inputs.entry(channel.input) {
            let times = key_times(accessors, channel.input).map_err(|cause| about(&channel, &cause))?;
            if times.kept.is_some() {
                notes.push(about(&channel, "key times repeat; the last key at each time is used"));
            }
            entry.insert(times);
        }
        match inputs[&channel.input].stored {
            0 => notes.push(about(&channel, "it has no keys, and is skipped")),
            _ => channels.push(channel),
        }
    }
    let mut curves: Vec<Curve> = (items(&animation["extras"]["curves"]).iter())
        .filter_map(|curve| ExtraCurve::deserialize(curve).ok()?.into_curve())
        .collect();
    let start = inputs.values().filter_map(|input| input.times.first().copied()).reduce(f64::min);
    let start = if curves.is_empty() { start } else { Some(start.unwrap_or_default().min(0.0)) };
    let Some(start) = start else { return Ok(None) };
    for input in inputs.values_mut().filter(|_| start != 0.0) {
        input.times = input.times.iter().map(|time| time - start).collect();
    }

    let mut joints = vec![JointTracks::default(); file.nodes.len()];
    let expressions = vrm::expression_nodes(document);
    for channel in &channels {
        let (times, tracks) = (&inputs[&channel.input], &mut joints[file.joint_of[channel.node]]);
        let mut read = || -> Fallible<()> {
            match (channel.path, expressions.get(&channel.node)) {
                ("translation", Some(&name)) => {
                    let track = track(accessors, channel, times, 1, |[x, _, _]| x)?.remove(0);
                    curves.push(Curve { name: name.into(), target: CurveTarget::Expression, track: clamped(track) });
                }
                ("translation", _) => tracks.translation = track(accessors, channel, times, 1, Vec3::from_array)?.pop(),
                ("scale", _) => tracks.scale = track(accessors, channel, times, 1, Vec3::from_array)?.pop(),
                ("rotation", _) => {
                    tracks.rotation = track(accessors, channel, times, 1, Quat::from_array)?.pop().map(normalised);
                }
                _ => {
                    let Some(mesh) = file.nodes[channel.node].mesh.map(|mesh| mesh.value()) else { return Ok(()) };
                    let names = morph_names(&document.list("meshes")[mesh], mesh);
                    let tracks = track(accessors, channel, times, names.len(), |[weight]| weight)?;
                    let node = name_of(&document.list("nodes")[channel.node], channel.node);
                    names
                        .iter()
                        .zip(tracks)
                        .for_each(|(name, track)| morph_curves::add(&mut curves, &node, name, track));
                }
            }
            Ok(())
        };
        read().map_err(|cause| about(channel, &cause))?;
    }

    let lists = inputs.into_values().map(|input| input.times).chain(curves.iter().map(|c| c.track.times.clone()));
    let lists: Vec<Arc<[f64]>> = lists.collect();
    let duration = lists.iter().filter_map(|times| times.last().copied()).fold(0.0, f64::max);
    let stated = animation["extras"]["fps"].as_f64().filter(|fps| (0.001..=limits::FPS).contains(fps));
    let fps = stated.unwrap_or_else(|| rate::from_keys(&lists));
    limits::frames(duration, fps)?;
    Ok(Some(Clip { name: String::new(), duration, fps, joints, curves }))
}

/// `None` for a channel that moves something other than a node.
fn channel<'a>(item: &'a Value, samplers: &Value, file: &Nodes) -> Fallible<Option<Channel<'a>>> {
    let target = &item["target"];
    let pointer = target["extensions"]["KHR_animation_pointer"]["pointer"].as_str().and_then(|pointer| {
        let (node, path) = pointer.strip_prefix("/nodes/")?.split_once('/')?;
        Some((node.parse().ok()?, path))
    });
    let Some((node, path @ ("translation" | "rotation" | "scale" | "weights"))) =
        index(&target["node"]).zip(target["path"].as_str()).or(pointer)
    else {
        return Ok(None);
    };
    if node >= file.nodes.len() {
        return Err(format!("nodes[{node}] is out of range: there are {}", file.nodes.len()));
    }
    let sampler = index(&item["sampler"]).and_then(|at| samplers.get(at)).ok_or("its sampler is out of range")?;
    let (input, output) =
        index(&sampler["input"]).zip(index(&sampler["output"])).ok_or("its sampler lacks an accessor")?;
    let interpolation = match sampler["interpolation"].as_str() {
        None | Some("LINEAR") => Interpolation::Linear,
        Some("STEP") => Interpolation::Step,
        Some("CUBICSPLINE") => Interpolation::Cubic,
        Some(other) => return Err(format!("\"{}\" is not one of glTF's interpolations", excerpt(other))),
    };
    Ok(Some(Channel { node, path, input, output, interpolation }))
}

fn key_times(accessors: &Accessors, input: usize) -> Fallible<Times> {
    limits::check("keys", accessors.count(input)?, limits::FRAMES)?;
    let all = accessors.finite::<1>(input)?.into_flattened();
    if let Some(key) = all.windows(2).position(|pair| pair[1] < pair[0]) {
        return Err(format!("key times fall from {} s to {} s at key {}", all[key], all[key + 1], key + 1));
    }
    let is_last = |key: &usize| all.get(key + 1) != Some(&all[*key]);
    let times: Arc<[f64]> = (0..all.len()).filter(is_last).map(|key| f64::from(all[key])).collect();
    let kept = (times.len() < all.len()).then(|| (0..all.len()).filter(is_last).collect());
    Ok(Times { times, stored: all.len(), kept })
}

/// The `lanes` tracks that one sampler interleaves.
fn track<T, const N: usize>(
    accessors: &Accessors,
    channel: &Channel,
    times: &Times,
    lanes: usize,
    make: impl Fn([f32; N]) -> T,
) -> Fallible<Vec<Track<T>>> {
    let parts = if channel.interpolation == Interpolation::Cubic { 3 } else { 1 };
    let (count, needed) = (accessors.count(channel.output)?, times.stored * parts * lanes);
    if count != needed && lanes > 0 {
        return Err(format!("{} key times need {needed} values, but there are {count}", times.stored));
    }
    let all = accessors.read::<f32, N>(channel.output)?;
    let lane = |lane: usize| {
        let value = |at: usize| make(all[at * lanes + lane]);
        let values = match &times.kept {
            None => (0..times.stored * parts).map(value).collect(),
            Some(kept) => kept.iter().flat_map(|key| key * parts..(key + 1) * parts).map(value).collect(),
        };
        Track { times: times.times.clone(), values, interpolation: channel.interpolation }
    };
    Ok((0..lanes).map(lane).collect())
}

/// A track's values, without a spline's tangents.
fn keys_mut<T>(track: &mut Track<T>) -> impl Iterator<Item = &mut T> {
    let step = track.values.len() / track.times.len();
    track.values.iter_mut().skip(step / 2).step_by(step)
}

fn normalised(mut track: Track<Quat>) -> Track<Quat> {
    keys_mut(&mut track).filter(|key| key.is_finite()).for_each(|key| *key = unit(*key));
    track
}

fn clamped(mut track: Track<f32>) -> Track<f32> {
    keys_mut(&mut track).for_each(|key| *key = key.clamp(0.0, 1.0));
    track
}
