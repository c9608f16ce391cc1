//! A value on every frame, kept as the few straight lines that stay close to it.

use serde::{Deserialize, Serialize};

/// No frame's value is further than this from its line. Values are millimetres, and corners lie on whole ones.
pub(super) const MAX_ERROR: f32 = 1.0;
/// The mean is kept far more finely than the lines, so that a slight but lasting change shows too.
pub(super) const MEAN_STEP: f32 = 0.25;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Polyline {
    /// In steps of [`MEAN_STEP`].
    mean: i32,
    start: i32,
    /// The frames that each line lasts, and by how much it rises. After the last, the value holds.
    lines: Vec<(u32, i32)>,
}

impl Polyline {
    pub fn mean(&self) -> f32 {
        self.mean as f32 * MEAN_STEP
    }

    /// The value on each frame, without end.
    pub fn values(&self) -> impl Iterator<Item = f32> {
        let (mut lines, mut from) = (self.lines.iter(), self.start as f32);
        let (mut line, mut elapsed) = (lines.next(), 0);
        std::iter::repeat_with(move || {
            let Some(&(frames, rise)) = line else { return from };
            let value = from + rise as f32 * elapsed as f32 / frames.max(1) as f32;
            elapsed += 1;
            if elapsed >= frames {
                (from, line, elapsed) = (from + rise as f32, lines.next(), 0);
            }
            value
        })
    }
}

/// The swinging-door method: a line goes on for as long as some slope suits every value since its start.
#[derive(Clone, Default)]
pub(super) struct PolylineBuilder {
    polyline: Polyline,
    sum: f64,
    count: u32,
    /// Where the open line starts.
    corner: f32,
    /// The least and greatest slope that it may have.
    slopes: [f32; 2],
    /// Its frames and rise, were it to end now.
    open: (u32, i32),
}

impl PolylineBuilder {
    pub fn push(&mut self, value: f32) {
        (self.sum, self.count) = (self.sum + f64::from(value), self.count + 1);
        if self.count == 1 {
            self.polyline.start = value.round() as i32;
            self.start_line(self.polyline.start as f32);
        } else if !self.extend(value) {
            self.polyline.lines.push(self.open);
            self.start_line(self.corner + self.open.1 as f32);
            // Only a value that is not finite fails here, and the line then stays level.
            self.open.0 += u32::from(!self.extend(value));
        }
    }

    fn start_line(&mut self, corner: f32) {
        (self.corner, self.slopes, self.open) = (corner, [f32::MIN, f32::MAX], (0, 0));
    }

    fn extend(&mut self, value: f32) -> bool {
        let (frames, rise) = ((self.open.0 + 1) as f32, value - self.corner);
        let slopes = [self.slopes[0].max((rise - MAX_ERROR) / frames), self.slopes[1].min((rise + MAX_ERROR) / frames)];
        let (least, most) = ((slopes[0] * frames).ceil(), (slopes[1] * frames).floor());
        let fits = rise.is_finite() && least <= most;
        if fits {
            (self.slopes, self.open) = (slopes, (self.open.0 + 1, rise.round().clamp(least, most) as i32));
        }
        fits
    }

    pub fn finish(mut self) -> Polyline {
        self.polyline.lines.extend(Some(self.open).filter(|(_, rise)| *rise != 0));
        let mean = self.sum / f64::from(self.count.max(1)) / f64::from(MEAN_STEP);
        Polyline { mean: mean.round() as i32, ..self.polyline }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_value_is_close_to_its_line_and_a_smooth_motion_needs_few() {
        let wave = |frame: usize| 300.0 * (frame as f32 / 60.0).sin() - 40.3;
        let spiked = |frame: usize| wave(frame) + if frame % 97 == 5 { 25.0 } else { 0.0 };
        for (signal, max_lines) in [(&wave as &dyn Fn(usize) -> f32, 90), (&spiked, 120), (&|_| 7.4, 0)] {
            let mut builder = PolylineBuilder::default();
            (0..600).for_each(|frame| builder.push(signal(frame)));
            let polyline = builder.finish();
            let errors = polyline.values().zip(0..600).map(|(value, frame)| (value - signal(frame)).abs());
            assert!(errors.fold(0.0, f32::max) <= MAX_ERROR + 1e-3);
            assert!(polyline.lines.len() <= max_lines, "{}", polyline.lines.len());
        }
    }
}
