//! Clips as animations.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use glam::{Quat, Vec3};
use rigcast_anim::{Clip, Curve, CurveTarget, Interpolation, Track};
use serde::{Deserialize, Serialize};

use super::builder::Builder;
use super::read::unit;
use super::template::{Morphs, Template};
use crate::error::listed;

#[derive(Serialize)]
pub struct Animation {
    name: String,
    pub channels: Vec<Channel>,
    samplers: Vec<Sampler>,
    extras: Extras,
}

#[derive(Serialize)]
pub struct Channel {
    sampler: usize,
    pub target: Target,
}

#[derive(Serialize)]
pub struct Target {
    pub node: usize,
    pub path: &'static str,
}

#[derive(Serialize)]
struct Sampler {
    input: usize,
    output: usize,
    interpolation: &'static str,
}

#[derive(Serialize)]
struct Extras {
    /// glTF has no rate, and reduced keys may not show it.
    fps: f64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    curves: Vec<ExtraCurve>,
}

/// A curve that no morph target takes. Its keys stand in the JSON, where game code finds them and
/// tools that renumber accessors leave them whole.
#[derive(Serialize, Deserialize)]
pub struct ExtraCurve {
    name: String,
    target: CurveTarget,
    interpolation: Interpolation,
    times: Vec<f32>,
    values: Vec<f32>,
}

impl ExtraCurve {
    fn new(Curve { name, target, track }: &Curve) -> Self {
        let (times, values) = (rising(&track.times).collect(), track.values.clone());
        Self { name: name.clone(), target: *target, interpolation: track.interpolation, times, values }
    }

    pub fn into_curve(self) -> Option<Curve> {
        let Self { name, target, interpolation, times, values } = self;
        let parts = if interpolation == Interpolation::Cubic { 3 } else { 1 };
        let sound =
            times.first() >= Some(&0.0) && times.is_sorted_by(|a, b| a < b) && values.len() == parts * times.len();
        let finite = times.iter().chain(&values).all(|number| number.is_finite());
        let track = Track { times: times.into_iter().map(f64::from).collect(), values, interpolation };
        (sound && finite).then_some(Curve { name, target, track })
    }
}

/// Times as glTF wants them: never negative, and strictly rising as 32-bit floats.
fn rising(times: &[f64]) -> impl Iterator<Item = f32> + '_ {
    times.iter().scan(0f32, |least, &time| {
        let time = (time as f32).max(*least);
        *least = time.next_up();
        Some(time)
    })
}

struct Keys<'a> {
    data: &'a mut Builder,
    animation: Animation,
    /// Accessors by the address of their list of times, which the entry keeps alive.
    inputs: HashMap<*const f64, (Arc<[f64]>, usize)>,
    /// And by the times themselves, so that the bytes do not depend on which tracks share a list in memory.
    inputs_by_value: HashMap<Vec<u64>, usize>,
    end: f64,
}

impl Keys<'_> {
    fn add<T, const N: usize>(&mut self, target: Target, track: &Track<T>, values: impl Iterator<Item = [f32; N]>) {
        let times = &track.times;
        let (_, input) = *self.inputs.entry(times.as_ptr()).or_insert_with(|| {
            let known = self.inputs_by_value.entry(times.iter().map(|time| time.to_bits()).collect());
            (times.clone(), *known.or_insert_with(|| self.data.bounded(rising(times).map(|time| [time]))))
        });
        let interpolation = match track.interpolation {
            Interpolation::Step => "STEP",
            Interpolation::Linear => "LINEAR",
            Interpolation::Cubic => "CUBICSPLINE",
        };
        self.end = self.end.max(times[times.len() - 1]);
        self.animation.channels.push(Channel { sampler: self.animation.samplers.len(), target });
        self.animation.samplers.push(Sampler { input, output: self.data.floats(values), interpolation });
    }

    fn add_vectors(&mut self, node: usize, path: &'static str, track: &Track<Vec3>) {
        let track = held(track);
        self.add(Target { node, path }, &track, track.values.iter().map(Vec3::to_array));
    }

    fn add_rotations(&mut self, node: usize, track: &Track<Quat>) {
        let (target, track) = (Target { node, path: "rotation" }, held(track));
        if track.interpolation == Interpolation::Cubic {
            // A spline runs through the numbers themselves, so a change of sign would change the motion.
            return self.add(target, &track, track.values.iter().map(|value| value.to_array()));
        }
        self.add(target, &track, crate::keys::unflipped(&track.values).map(|value| unit(value).to_array()));
    }
}

/// A spline needs two keys.
fn held<T: rigcast_anim::Keyable>(track: &Track<T>) -> std::borrow::Cow<'_, Track<T>> {
    match (track.interpolation, track.times.len()) {
        (Interpolation::Cubic, 1) => std::borrow::Cow::Owned(Track::linear(track.times.clone(), vec![track.key(0)])),
        _ => std::borrow::Cow::Borrowed(track),
    }
}

pub fn animation(
    template: &Template,
    skeleton: &rigcast_anim::Skeleton,
    clip: &Clip,
    data: &mut Builder,
    warnings: &mut Vec<String>,
) -> Animation {
    let extras = Extras { fps: clip.fps, curves: Vec::new() };
    let animation = Animation { name: clip.name.clone(), channels: Vec::new(), samplers: Vec::new(), extras };
    data.view(None);
    let mut keys = Keys { data, animation, inputs: HashMap::new(), inputs_by_value: HashMap::new(), end: 0.0 };
    let mut swinging = Vec::new();
    for ((tracks, &node), joint) in clip.joints.iter().zip(&template.nodes).zip(skeleton.joints()) {
        if template.springs.contains(&node) {
            swinging.extend(crate::keys::turns(tracks, joint.rest).then_some(joint.name.as_str()));
            continue;
        }
        tracks.translation.iter().for_each(|track| keys.add_vectors(node, "translation", track));
        tracks.rotation.iter().for_each(|track| keys.add_rotations(node, track));
        tracks.scale.iter().for_each(|track| keys.add_vectors(node, "scale", track));
    }
    if !swinging.is_empty() {
        warnings
            .push(format!("the spring bones {} get no keys, since the model's physics moves them", listed(swinging)));
    }
    let mut placed = BTreeSet::new();
    for (&node, morphs) in &template.morphs {
        if let Some(track) = weights(template, node, morphs, clip, &mut placed) {
            keys.add(Target { node, path: "weights" }, &track, track.values.iter().map(|&weight| [weight]));
        }
    }
    let unplaced = clip.curves.iter().enumerate().filter(|(number, _)| !placed.contains(number));
    keys.animation.extras.curves = unplaced.map(|(_, curve)| ExtraCurve::new(curve)).collect();

    // An animation is as long as its keys and needs a channel, so a still one holds some joint in place.
    if keys.end < clip.duration - 0.5 / clip.fps || keys.animation.channels.is_empty() {
        let is_free =
            |&joint: &usize| clip.joints[joint].scale.is_none() && !template.springs.contains(&template.nodes[joint]);
        let bones_first = |&joint: &usize| skeleton.joints()[joint].kind != rigcast_anim::JointKind::Bone;
        if let Some(joint) = (0..skeleton.len()).filter(is_free).min_by_key(bones_first) {
            let times: Arc<[f64]> =
                if clip.duration > 0.0 { Arc::from([0.0, clip.duration]) } else { Arc::from([0.0]) };
            let still = vec![skeleton.joints()[joint].rest.scale; times.len()];
            keys.add_vectors(template.nodes[joint], "scale", &Track::linear(times, still));
        }
    }
    keys.animation
}

/// The weights of all a node's morph targets, key by key, if a curve drives any of them.
/// `placed` gains the curves that need no other home.
fn weights(
    template: &Template,
    node: usize,
    morphs: &Morphs,
    clip: &Clip,
    placed: &mut BTreeSet<usize>,
) -> Option<Track<f32>> {
    let mut drivers: Vec<(usize, f32, &Track<f32>)> = Vec::new();
    for curve in &clip.curves {
        let binds = template.expressions.iter().filter(|bind| bind.node == node && bind.morph < morphs.names.len());
        let binds = binds.filter(|bind| bind.follows(curve));
        drivers.extend(binds.map(|bind| (bind.morph, bind.weight, &curve.track)));
    }
    let node_name = super::document::name_of(&template.json["nodes"][node], node);
    for (morph, name) in morphs.names.iter().enumerate() {
        if let Some(number) = crate::morph_curves::driver(clip, &node_name, name) {
            drivers.push((morph, 1.0, &clip.curves[number].track));
            placed.insert(number);
        }
    }
    let first = drivers.first()?.2;
    let alike =
        drivers.iter().all(|(.., track)| track.times == first.times && track.interpolation == first.interpolation);
    let (times, interpolation) = match first.interpolation {
        Interpolation::Step | Interpolation::Linear if alike => (first.times.clone(), first.interpolation),
        _ => (clip.timeline().sample_times().into(), Interpolation::Linear),
    };
    let mut row = morphs.defaults.clone();
    drivers.iter().for_each(|(morph, ..)| row[*morph] = 0.0);
    let mut values = row.repeat(times.len());
    for (morph, weight, track) in drivers {
        let column = values.iter_mut().skip(morph).step_by(row.len());
        column.zip(track.sample_rising(&times)).for_each(|(total, value)| *total += weight * value);
    }
    Some(Track { times, values, interpolation })
}
