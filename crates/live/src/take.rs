//! The frames of a stream, kept as a clip.

use std::sync::Arc;

use rigcast_anim::{Clip, Curve, CurveTarget, JointTracks, Scene, Track};
use rigcast_math::signal::quantile;

use crate::bones::HIPS;
use crate::{Frame, Performer};

/// An hour at 120 frames a second, which takes about 500 MB.
const MAX_FRAMES: usize = 432_000;
/// A frame that comes sooner after the last, in seconds, takes its place.
const MIN_STEP: f64 = 0.001;
const USUAL_RATES: [f64; 9] = [24.0, 25.0, 30.0, 50.0, 60.0, 72.0, 90.0, 100.0, 120.0];
/// A stream's rate wavers, so one that is within this fraction of a usual rate is taken for that.
const RATE_TOLERANCE: f64 = 0.08;

#[derive(Default)]
pub struct Take(Vec<Frame>);

impl Take {
    pub fn push(&mut self, frame: Frame) {
        match self.0.last_mut() {
            Some(last) if frame.time < last.time + MIN_STEP => *last = Frame { time: last.time, ..frame },
            _ => self.0.push(frame),
        }
    }

    pub fn is_full(&self) -> bool {
        self.0.len() >= MAX_FRAMES
    }

    fn rate(&self) -> f64 {
        let step = quantile(self.0.windows(2).map(|pair| (pair[1].time - pair[0].time) as f32), 0.5);
        let rate = step.map_or(30.0, |step| 1.0 / f64::from(step));
        let nearest = USUAL_RATES.into_iter().min_by(|a, b| (a - rate).abs().total_cmp(&(b - rate).abs()));
        nearest.filter(|usual| (usual - rate).abs() < RATE_TOLERANCE * usual).unwrap_or(rate.round().clamp(1.0, 240.0))
    }

    /// The performer's skeleton with one clip. `None` if no frame came.
    pub fn into_scene(self, name: &str) -> Option<Scene> {
        let (first, last) = (self.0.first()?, self.0.last()?);
        let (performer, times): (_, Arc<[f64]>) =
            (Performer::new(first, last), self.0.iter().map(|frame| frame.time).collect());
        let (mut places, mut rotations) = (Vec::new(), vec![Vec::new(); performer.scene.skeleton.len()]);
        for (joint, local) in self.0.iter().flat_map(|frame| performer.pose(frame).enumerate()) {
            rotations[joint].push(local.rotation);
            places.extend((joint == HIPS).then_some(local.translation));
        }
        let turned =
            |values| JointTracks { rotation: Some(Track::linear(times.clone(), values)), ..Default::default() };
        let mut joints: Vec<JointTracks> = rotations.into_iter().map(turned).collect();
        joints[HIPS].translation = Some(Track::linear(times.clone(), places));
        let curve = |(shape, name): (usize, &String)| {
            let values = self.0.iter().map(|frame| frame.shapes.get(shape).copied().unwrap_or(0.0)).collect();
            let (name, target) = match rigcast_formats::vrm_preset(name) {
                Some(preset) => (preset.to_owned(), CurveTarget::Expression),
                None => (name.clone(), CurveTarget::Morph),
            };
            Curve { name, target, track: Track::linear(times.clone(), values) }
        };
        let curves = last.shape_names.iter().enumerate().map(curve).collect();
        let clip = Clip { name: name.to_owned(), duration: last.time, fps: self.rate(), joints, curves };
        Some(Scene { clips: vec![clip], ..performer.scene })
    }
}
