//! Every joint and curve of a clip on every frame, to the nearest millimetre of the skin that it moves.

use rigcast_math::geometry::squared;
use std::collections::HashMap;

use glam::{Affine3A, Quat, Vec3};
use rigcast_anim::{Clip, JointKind, Transform};
use rigcast_rig::{Character, joint_labels};
use serde::{Deserialize, Serialize};

use super::polyline::{MAX_ERROR, MEAN_STEP, Polyline, PolylineBuilder};
use super::{Change, Channel, SKIN_OFFSET, curve_label};
use crate::body::model_world;

/// A curve's whole range counts as so many millimetres, so that the usual tolerance of 5 is 2% of it.
pub(super) const CURVE_RANGE_MM: f32 = 250.0;
/// In legs. The end of a chain this long is also followed in model space, where slight turns of its joints add up.
const LONG_CHAIN: f32 = 0.25;

#[derive(Serialize, Deserialize)]
pub(super) struct Trace {
    frames: usize,
    /// Nodes that are no bones, such as meshes, may come and go.
    nodes: Vec<(String, bool)>,
    curves: Vec<String>,
    signals: Vec<Signal>,
}

#[derive(Serialize, Deserialize)]
struct Signal {
    channel: Channel,
    /// Its index among the nodes, or else among the curves.
    owner: usize,
    /// Millimetres for one unit of its values.
    gain: f32,
    components: Vec<Polyline>,
}

pub(super) struct TraceBuilder<'a> {
    clip: &'a Clip,
    trace: Trace,
    builders: Vec<Vec<PolylineBuilder>>,
    rest: Vec<Transform>,
    /// Each joint's turn from rest on the last frame, whose sign the next one keeps.
    rotations: Vec<Quat>,
}

impl<'a> TraceBuilder<'a> {
    pub fn new(character: &Character, clip: &'a Clip, frames: usize) -> Self {
        let (skeleton, leg) = (character.skeleton(), character.leg_length());
        let (rest, children) = (skeleton.rest_pose(), skeleton.children());
        let world = model_world(character, &rest);
        let apart = |a: usize, b: usize| world[a].translation.distance(world[b].translation);
        let chains = character.spec().chains.keys().filter_map(|chain| character.chain_joints(chain));
        let ends = chains.filter_map(|joints| Some([*joints.first()?, *joints.last()?]));
        let followed: Vec<usize> =
            ends.filter(|&[first, last]| apart(first, last) > LONG_CHAIN * leg).map(|[_, last]| last).collect();
        let mut signals = Vec::new();
        // Three digits keep the gains the same on every machine, and let them compress.
        let mut add = |channel, owner, gain: f32| {
            let gain = format!("{gain:.2e}").parse().unwrap_or(gain);
            signals.push(Signal { channel, owner, gain, components: Vec::new() });
        };
        for joint in (0..skeleton.len()).filter(|&joint| skeleton.joints()[joint].kind != JointKind::EndSite) {
            let to_parent = skeleton.parent(joint).map_or(character.spec().space().file_to_model(), |up| world[up]);
            let bones = children[joint].iter().map(|&child| apart(joint, child));
            let reach_mm = bones.fold(SKIN_OFFSET * leg, f32::max).min(leg) * 1000.0;
            // A quaternion changes by half of the angle.
            add(Channel::Rotation, joint, 2.0 * reach_mm);
            add(Channel::Translation, joint, to_parent.x_axis.length() * 1000.0);
            add(Channel::Scale, joint, reach_mm / rest[joint].scale.abs().max_element().max(1e-6));
            if joint == character.pelvis() || followed.contains(&joint) {
                add(Channel::Position, joint, 1000.0);
            }
        }
        for (index, curve) in clip.curves.iter().enumerate() {
            let range = curve.track.values.iter().fold(1.0, |range: f32, value| range.max(value.abs()));
            add(Channel::Curve, index, CURVE_RANGE_MM / range);
        }
        let builders = signals.iter().map(|signal| vec![PolylineBuilder::default(); signal.channel.width()]).collect();
        let is_bone = skeleton.joints().iter().map(|joint| joint.kind == JointKind::Bone);
        let (nodes, curves) =
            (joint_labels(skeleton).into_iter().zip(is_bone).collect(), clip.curves.iter().map(curve_label).collect());
        let rotations = vec![Quat::IDENTITY; rest.len()];
        Self { clip, trace: Trace { frames, nodes, curves, signals }, builders, rest, rotations }
    }

    pub fn push(&mut self, time: f64, locals: &[Transform], world: &[Affine3A]) {
        for (&Signal { channel, owner, gain, .. }, builders) in self.trace.signals.iter().zip(&mut self.builders) {
            let is_keyed = match channel {
                Channel::Translation => self.clip.joints[owner].translation.is_some(),
                Channel::Scale => self.clip.joints[owner].scale.is_some(),
                _ => true,
            };
            // One value says all of a signal that never changes.
            if !is_keyed && time > 0.0 {
                continue;
            }
            let values = match channel {
                Channel::Rotation => {
                    let rotation = self.rest[owner].rotation.inverse() * locals[owner].rotation;
                    self.rotations[owner] =
                        if rotation.dot(self.rotations[owner]) < 0.0 { -rotation } else { rotation };
                    self.rotations[owner].into()
                }
                Channel::Translation => locals[owner].translation.extend(0.0),
                Channel::Scale => (locals[owner].scale - Vec3::ONE).extend(0.0),
                Channel::Position => world[owner].translation.extend(0.0),
                Channel::Curve => glam::Vec4::splat(self.clip.curves[owner].track.sample(time)),
            };
            builders.iter_mut().zip((values * gain).to_array()).for_each(|(builder, value)| builder.push(value));
        }
    }

    pub fn finish(mut self) -> Trace {
        for (signal, builders) in self.trace.signals.iter_mut().zip(self.builders) {
            signal.components = builders.into_iter().map(PolylineBuilder::finish).collect();
        }
        self.trace
    }
}

impl Channel {
    fn width(self) -> usize {
        match self {
            Self::Rotation => 4,
            Self::Translation | Self::Scale | Self::Position => 3,
            Self::Curve => 1,
        }
    }
}

impl Trace {
    fn name_of(&self, signal: &Signal) -> Option<&str> {
        match signal.channel {
            Channel::Curve => self.curves.get(signal.owner).map(String::as_str),
            _ => self.nodes.get(signal.owner).map(|(name, _)| name.as_str()),
        }
    }

    /// A difference in names if there is one, or else the greatest movement.
    pub fn change_since(&self, earlier: &Self) -> Change {
        let bones =
            |trace: &Self| trace.nodes.iter().filter(|(_, is_bone)| *is_bone).map(|(name, _)| name.clone()).collect();
        let names = Change::of_names("joint", bones(earlier), bones(self))
            .or_else(|| Change::of_names("curve", earlier.curves.clone(), self.curves.clone()));
        if let Some(change) = names.or((self.frames != earlier.frames).then_some(Change::Length)) {
            return change;
        }
        let before: HashMap<_, _> =
            earlier.signals.iter().map(|signal| ((signal.channel, earlier.name_of(signal)), signal)).collect();
        let moved = self.signals.iter().filter_map(|signal| {
            let name = self.name_of(signal);
            let (millimetres, frame) = signal.distance(before.get(&(signal.channel, name))?, self.frames);
            Some((millimetres, frame, signal.channel, name?))
        });
        match moved.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((millimetres, frame, channel, name)) => {
                Change::Moved { millimetres, place: Some((channel, name.to_owned(), frame)) }
            }
            None => Change::Moved { millimetres: 0.0, place: None },
        }
    }
}

impl Signal {
    /// The least by which the two must differ at their furthest, and the frame of that.
    fn distance(&self, earlier: &Self, frames: usize) -> (f32, usize) {
        if self.gain == earlier.gain && self.components == earlier.components {
            return (0.0, 0);
        }
        let (ratio, pairs) = (self.gain / earlier.gain, || self.components.iter().zip(&earlier.components));
        let beyond = |difference: f32, error: f32| squared((difference.abs() - error * (1.0 + ratio)).max(0.0));
        // A quaternion and its negative are one rotation.
        let signs: &[f32] = if self.channel == Channel::Rotation { &[ratio, -ratio] } else { &[ratio] };
        let under_sign = |&sign: &f32| {
            let mut squares = vec![0.0; frames];
            for (now, then) in pairs() {
                for (square, (now, then)) in squares.iter_mut().zip(now.values().zip(then.values())) {
                    *square += beyond(now - then * sign, MAX_ERROR);
                }
            }
            let of_means: f32 =
                pairs().map(|(now, then)| beyond(now.mean() - then.mean() * sign, MEAN_STEP / 2.0)).sum();
            let (frame, square) =
                squares.into_iter().enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
            (square.max(of_means).sqrt(), frame)
        };
        signs.iter().map(under_sign).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
    }
}
