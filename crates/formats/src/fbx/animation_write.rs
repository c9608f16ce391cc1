//! Clips as takes. FBX blends Euler angles and not rotations, so a joint that moves is keyed on every frame.

use std::collections::BTreeSet;

use glam::DVec3;
use rigcast_anim::{Clip, JointKind, Keyable, Skeleton, Track};

use super::records::Field::{Double, Floats, Ints, Long, Longs};
use super::records::{Id, Records};
use super::{NodeDetails, ORDERS};
use crate::euler;
use crate::morph_curves::driver;

const TICKS_A_SECOND: f64 = 46_186_158_000.0;
const LINEAR_KEY: i32 = 0x104;
/// Two tangent weights of a third, as FBX packs them into one float's bits.
const USUAL_WEIGHTS: f32 = f32::from_bits(0x0d05_0d05);

/// A blend shape's weight.
pub struct Channel<'a> {
    pub node: usize,
    pub morph: &'a str,
    pub id: Id,
}

/// The objects that a take's curves drive.
pub struct Targets<'a> {
    pub skeleton: &'a Skeleton,
    pub details: &'a [NodeDetails],
    pub models: &'a [Id],
    pub channels: Vec<Channel<'a>>,
    /// The joint whose properties hold all other curves.
    pub holder: usize,
}

fn tick(frame: usize, fps: f64) -> i64 {
    (frame as f64 * (TICKS_A_SECOND / fps)).round() as i64
}

/// The time of a clip's last frame.
pub fn ticks(clip: &Clip) -> i64 {
    tick(clip.timeline().frames - 1, clip.fps)
}

/// The curves that drive none of the `morphs` written, each of which is given with its node's name.
pub fn custom_names<'a>(clips: &'a [Clip], morphs: &[(&str, &str)]) -> Vec<&'a str> {
    let of_clip = |clip: &'a Clip| {
        let drivers: BTreeSet<usize> = morphs.iter().filter_map(|(node, morph)| driver(clip, node, morph)).collect();
        clip.curves.iter().enumerate().filter(move |(place, _)| !drivers.contains(place)).map(|(_, curve)| &*curve.name)
    };
    clips.iter().flat_map(of_clip).collect::<BTreeSet<_>>().into_iter().collect()
}

struct Layer<'a> {
    out: &'a mut Records,
    id: Id,
    ticks: Vec<i64>,
}

pub fn take(out: &mut Records, clip: &Clip, name: &str, targets: &Targets) {
    let stack = out.object(["AnimationStack", "AnimStack", ""], name, |stack| {
        stack.properties(|list| {
            let spans =
                [("LocalStart", 0), ("LocalStop", ticks(clip)), ("ReferenceStart", 0), ("ReferenceStop", ticks(clip))];
            spans.into_iter().for_each(|(name, time)| list.property(name, ["KTime", "Time", ""], &[Long(time)]));
        });
    });
    let id = out.object(["AnimationLayer", "AnimLayer", ""], "BaseLayer", |_| {});
    out.connect(id, stack);
    let times = clip.timeline().sample_times();
    let mut layer = Layer { out, id, ticks: (0..times.len()).map(|frame| tick(frame, clip.fps)).collect() };

    for (index, (joint, tracks)) in targets.skeleton.joints().iter().zip(&clip.joints).enumerate() {
        // Still bones are keyed too: importers take a bone with no keys from the pose that it last had.
        if joint.kind == JointKind::Other && tracks.is_empty() {
            continue;
        }
        let (model, details, rest) = (targets.models[index], &targets.details[index], joint.rest);
        let rotations = sampled(&tracks.rotation, rest.rotation, &times).into_iter().map(details.keyed_part());
        let translations = sampled(&tracks.translation, rest.translation, &times);
        layer.vectors(model, "T", "Lcl Translation", translations.iter().map(|value| value.as_dvec3()));
        layer.vectors(
            model,
            "R",
            "Lcl Rotation",
            euler::continuous(rotations, ORDERS[details.order], details.rest_angles(joint)),
        );
        if tracks.scale.is_some() {
            layer.vectors(
                model,
                "S",
                "Lcl Scaling",
                sampled(&tracks.scale, rest.scale, &times).iter().map(|s| s.as_dvec3()),
            );
        }
    }
    let mut seen = BTreeSet::new();
    let driver_of = |channel: &Channel| driver(clip, targets.skeleton.name(channel.node), channel.morph);
    let drivers: Vec<Option<usize>> = targets.channels.iter().map(driver_of).collect();
    for (place, curve) in clip.curves.iter().enumerate() {
        let values: Vec<f32> = curve.track.sample_rising(&times).collect();
        let driven = targets.channels.iter().zip(&drivers).filter(|(_, driver)| **driver == Some(place));
        let channels = driven.map(|(channel, _)| (channel.id, "DeformPercent", 100.0));
        let mut homes: Vec<(Id, &str, f32)> = channels.collect();
        homes.extend(
            targets.models.get(targets.holder).filter(|_| homes.is_empty()).map(|&model| (model, &*curve.name, 1.0)),
        );
        for (object, property, scale) in homes.into_iter().filter(|home| seen.insert((home.0, home.1))) {
            let values = values.iter().map(|value| value * scale).collect();
            layer.curves(object, property, property, &[(format!("d|{property}"), values)]);
        }
    }
}

/// One value for a part that stays at rest.
fn sampled<T: Keyable>(track: &Option<Track<T>>, rest: T, times: &[f64]) -> Vec<T> {
    track.as_ref().map_or_else(|| vec![rest], |track| track.sample_rising(times).collect())
}

impl Layer<'_> {
    fn vectors(&mut self, model: Id, name: &str, property: &str, values: impl Iterator<Item = DVec3>) {
        let mut lanes = ["d|X", "d|Y", "d|Z"].map(|name| (name.to_owned(), Vec::new()));
        values.for_each(|value| (0..3).for_each(|axis| lanes[axis].1.push(value[axis] as f32)));
        self.curves(model, name, property, &lanes);
    }

    fn curves(&mut self, object: Id, name: &str, property: &str, lanes: &[(String, Vec<f32>)]) {
        let node = self.out.object(["AnimationCurveNode", "AnimCurveNode", ""], name, |node| {
            node.properties(|list| {
                lanes
                    .iter()
                    .for_each(|(lane, values)| list.property(lane, ["Number", "", "A"], &[Double(values[0].into())]));
            });
        });
        self.out.connect(node, self.id);
        self.out.connect_property(node, object, property);
        for (lane, values) in lanes {
            let (ends, held) = ([0, self.ticks[self.ticks.len() - 1]], [values[0]; 2]);
            let kept = self.ticks.len().min(2);
            let is_still = values.iter().all(|&value| value == values[0]);
            let (ticks, values) =
                if is_still { (&ends[..kept], &held[..kept]) } else { (&self.ticks[..], &values[..]) };
            let curve = self.out.object(["AnimationCurve", "AnimCurve", ""], "", |curve| {
                curve.leaf("Default", &[Double(values[0].into())]);
                curve.int("KeyVer", 4008);
                curve.leaf("KeyTime", &[Longs(ticks)]);
                curve.leaf("KeyValueFloat", &[Floats(values)]);
                curve.leaf("KeyAttrFlags", &[Ints(&[LINEAR_KEY])]);
                curve.leaf("KeyAttrDataFloat", &[Floats(&[0.0, 0.0, USUAL_WEIGHTS, 0.0])]);
                curve.leaf("KeyAttrRefCount", &[Ints(&[ticks.len() as i32])]);
            });
            self.out.connect_property(curve, node, lane);
        }
    }
}
