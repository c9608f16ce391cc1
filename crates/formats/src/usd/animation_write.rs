//! A clip as a `SkelAnimation`, with every joint sampled on every frame.

use std::borrow::Cow;

use glam::Quat;
use rigcast_anim::{Clip, Curve, CurveTarget, Scene, Skeleton, Track, Transform};

use super::text::{Text, list, quoted, tuple};
use super::write::Layout;
use super::{CURVE, EXPRESSION};
use crate::{morph_curves, names};

/// Only a `SkelAnimation` holds weights, so a blend shape that rests at one needs a curve, and a clip to be in.
pub fn with_rest_weights<'a>(scene: &Scene, mut clips: Vec<Cow<'a, Clip>>) -> Vec<Cow<'a, Clip>> {
    let morphs = scene.meshes.iter().flat_map(|mesh| mesh.morphs.iter().map(|morph| (mesh.node, morph)));
    for (node, morph) in morphs.filter(|(_, morph)| morph.weight != 0.0) {
        if clips.is_empty() {
            let (joints, fps) = (vec![Default::default(); scene.skeleton.len()], crate::rate::USUAL);
            clips.push(Cow::Owned(Clip { name: "rest".into(), duration: 0.0, fps, joints, curves: Vec::new() }));
        }
        for clip in
            clips.iter_mut().filter(|clip| morph_curves::driver(clip, scene.skeleton.name(node), &morph.name).is_none())
        {
            let track = Track::constant(morph.weight);
            clip.to_mut().curves.push(Curve { name: morph.name.clone(), target: CurveTarget::Morph, track });
        }
    }
    clips
}

pub fn write(text: &mut Text, skeleton: &Skeleton, layout: &Layout, clip: &Clip, name: &str, codes_a_second: f64) {
    let times = clip.timeline().sample_times();
    let frames = || times.iter().enumerate().map(|(frame, &time)| (frame as f64 * (codes_a_second / clip.fps), time));
    let pose = |time: f64| {
        layout.joints.iter().map(move |&joint| clip.joints[joint].sample(skeleton.joints()[joint].rest, time))
    };
    text.prim("SkelAnimation", name, &clip.name, &[]);
    text.line(format_args!("uniform token[] joints = {}", list(layout.paths.iter().map(|path| quoted(path)))));

    let vectors = |part: fn(Transform) -> glam::Vec3| {
        frames().map(move |(code, time)| (code, list(pose(time).map(move |local| tuple(part(local).to_array())))))
    };
    text.samples("float3[] translations", vectors(|local| local.translation));
    let mut last = vec![Quat::IDENTITY; layout.joints.len()];
    let rotations = frames().map(|(code, time)| {
        for (last, Transform { rotation, .. }) in last.iter_mut().zip(pose(time)) {
            *last = if rotation.dot(*last) < 0.0 { -rotation } else { rotation };
        }
        (code, list(last.iter().map(|q| tuple([q.w, q.x, q.y, q.z]))).to_string())
    });
    text.samples("quatf[] rotations", rotations);
    // Readers drop the whole animation if it has no scales.
    let scaled = clip.joints.iter().any(|tracks| tracks.scale.is_some());
    text.samples("half3[] scales", vectors(|local| local.scale).take(if scaled { times.len() } else { 1 }));

    let (morphs, others): (Vec<&Curve>, Vec<&Curve>) =
        clip.curves.iter().partition(|curve| curve.target == CurveTarget::Morph);
    if !morphs.is_empty() {
        text.line(format_args!(
            "uniform token[] blendShapes = {}",
            list(morphs.iter().map(|curve| quoted(&curve.name)))
        ));
        let weights =
            frames().map(|(code, time)| (code, list(morphs.iter().map(move |curve| curve.track.sample(time)))));
        text.samples("float[] blendShapeWeights", weights);
    }
    for (curve, name) in others.iter().zip(names::distinct(others.iter().map(|curve| names::identifier(&curve.name)))) {
        let space = if curve.target == CurveTarget::Expression { EXPRESSION } else { CURVE };
        text.line(format_args!("custom float {space}{name} (displayName = {})", quoted(&curve.name)));
        text.samples(
            format_args!("float {space}{name}"),
            frames().map(|(code, time)| (code, curve.track.sample(time))),
        );
    }
    text.end();
}
