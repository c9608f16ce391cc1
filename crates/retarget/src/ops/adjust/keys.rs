//! An adjustment's values in each frame of a clip.

use glam::Vec3;
use rigcast_math::signal::smoothstep;
use rigcast_rig::{AdjustKey, AdjustSpec, DocumentPath, Problem};

use crate::analysis::Analysis;

/// Its offset, turn and weight, in that order.
type Channels = [f32; 7];

#[derive(Clone, Copy)]
pub struct AdjustValue {
    pub offset: Vec3,
    pub degrees: Vec3,
    pub weight: f32,
    /// From 0 outside its ease to 1 within its frames.
    pub activation: f32,
}

pub struct AdjustKeys {
    /// Frames of the result, rising. Where there are no frames, one key holds throughout.
    keys: Vec<(f32, Channels)>,
    /// In frames; infinite where it holds throughout.
    ease: f32,
    /// The last frame of a clip that loops.
    seam: Option<f32>,
}

impl AdjustKeys {
    pub fn new(
        spec: &AdjustSpec,
        analysis: Option<&Analysis>,
        place: &DocumentPath,
        problems: &mut Vec<Problem>,
    ) -> Self {
        let channels = |key: &AdjustKey| {
            let ([x, y, z], [pitch, yaw, roll]) =
                (key.offset.or(spec.offset).unwrap_or_default(), key.turn.or(spec.turn).unwrap_or_default());
            [x, y, z, pitch, yaw, roll, key.weight.or(spec.weight).unwrap_or(1.0)]
        };
        let steady = channels(&AdjustKey::default());
        let throughout = Self { keys: vec![(0.0, steady)], ease: f32::INFINITY, seam: None };
        let Some(analysis) = analysis else { return throughout };
        let range = analysis.range(spec.frames, spec.seconds).into_iter().flatten().map(|frame| (frame, steady));
        let keyed = spec.keys.iter().filter_map(|key| Some((analysis.moment(key.frame, key.seconds)?, channels(key))));
        let mut keys: Vec<(f32, Channels)> = range.chain(keyed).collect();
        keys.sort_by(|a, b| a.0.total_cmp(&b.0));
        if !spec.keys.is_empty() && keys.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            problems.push(place.at("keys").error("two keys are at the same time"));
        }
        let Some(&(first, _)) = keys.first() else { return throughout };
        problems.extend(analysis.check_begins(first, place));
        let seam = analysis.looped.then_some((analysis.motion.frames - 1) as f32);
        Self { keys, ease: spec.ease * analysis.fps(), seam }
    }

    /// A cubic through the keys that never overshoots them.
    fn blended(&self, frame: f32) -> Channels {
        let (keys, next) = (&self.keys, self.keys.partition_point(|(own, _)| *own <= frame));
        if next == 0 || next == keys.len() {
            return keys[next.saturating_sub(1)].1;
        }
        let (span, fraction) =
            (keys[next].0 - keys[next - 1].0, (frame - keys[next - 1].0) / (keys[next].0 - keys[next - 1].0));
        std::array::from_fn(|channel| {
            let slope = |to: usize| (keys[to].1[channel] - keys[to - 1].1[channel]) / (keys[to].0 - keys[to - 1].0);
            let tangent = |key: usize| match (key > 0 && key + 1 < keys.len()).then(|| (slope(key), slope(key + 1))) {
                Some((before, after)) if before * after > 0.0 => 2.0 * before * after / (before + after) * span,
                _ => 0.0,
            };
            let [from, to] = [next - 1, next].map(|key| keys[key].1[channel]);
            let bulge = fraction * (1.0 - fraction) * (tangent(next - 1) * (1.0 - fraction) - tangent(next) * fraction);
            from + (to - from) * smoothstep(fraction, 0.0, 1.0) + bulge
        })
    }

    /// From 1 at no distance to 0 at the end of the ease. With no ease, a frame is in or out.
    fn fade(&self, frames: f32) -> f32 {
        if self.ease < 1.0 { f32::from(frames < 0.5) } else { smoothstep(frames / self.ease, 1.0, 0.0) }
    }

    pub fn at(&self, frame: f32) -> AdjustValue {
        let outside = |frame: f32| (self.keys[0].0 - frame).max(frame - self.keys[self.keys.len() - 1].0).max(0.0);
        // In a loop, the ease goes on across the seam.
        let wrapped = self.seam.into_iter().flat_map(|last| [(0.0, last - frame), (last, frame)]);
        let nearer = |own: (f32, f32), (end, to_seam): (f32, f32)| {
            if to_seam + outside(end) < own.1 { (end, to_seam + outside(end)) } else { own }
        };
        let (frame, distance) = wrapped.fold((frame, outside(frame)), nearer);
        let channels = self.blended(frame);
        let (offset, degrees) = (Vec3::from_slice(&channels), Vec3::from_slice(&channels[3..]));
        AdjustValue { offset, degrees, weight: channels[6], activation: self.fade(distance) }
    }

    /// By frame, what an op's weight is multiplied by.
    pub fn op_weights(&self, frames: usize) -> impl Iterator<Item = f32> + '_ {
        (0..frames).map(|frame| self.at(frame as f32)).map(|value| 1.0 - value.activation * (1.0 - value.weight))
    }
}
