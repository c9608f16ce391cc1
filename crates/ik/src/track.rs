//! The corrections of a whole clip, at its knots.

use glam::Vec3;
use rigcast_math::signal::{smooth, smoothstep};

/// Corrections under this length are dropped, so that frames which need nothing cost nothing.
const NEGLIGIBLE: f32 = 5e-4;

/// The first and last knots are each solved by themselves, and nothing here changes them.
#[derive(Clone)]
pub struct CorrectionTrack {
    /// Vectors in one knot's correction.
    width: usize,
    values: Vec<Vec3>,
    is_loop: bool,
}

impl CorrectionTrack {
    pub fn new(knots: usize, width: usize, is_loop: bool) -> Self {
        Self { width, values: vec![Vec3::ZERO; knots * width], is_loop }
    }

    pub fn knots(&self) -> usize {
        self.values.len() / self.width
    }

    pub fn at(&self, knot: usize) -> &[Vec3] {
        &self.values[knot * self.width..][..self.width]
    }

    pub fn at_mut(&mut self, knot: usize) -> &mut [Vec3] {
        &mut self.values[knot * self.width..][..self.width]
    }

    pub fn is_zero_at(&self, knot: usize) -> bool {
        self.at(knot).iter().all(|value| *value == Vec3::ZERO)
    }

    /// The most that any vector of a knot differs from another track's.
    pub fn distance_at(&self, knot: usize, other: &Self) -> f32 {
        self.at(knot).iter().zip(other.at(knot)).map(|(own, other)| own.distance(*other)).fold(0.0, f32::max)
    }

    pub fn is_zero(&self) -> bool {
        self.values.iter().all(|value| *value == Vec3::ZERO)
    }

    /// One vector's path, smoothed over `radius` knots each way, and led back to where it starts and ends.
    fn smoothed_path(&self, path: &[Vec3], radius: usize) -> Vec<Vec3> {
        let last = path.len() - 1;
        let radius = radius.min(last);
        let beyond = |knot: isize| {
            let inside = (0..=last as isize).contains(&knot);
            path[if self.is_loop && !inside { knot.rem_euclid(last as isize) } else { knot.clamp(0, last as isize) }
                as usize]
        };
        let padded: Vec<Vec3> = (-(radius as isize)..=(last + radius) as isize).map(beyond).collect();
        let mut smoothed = smooth(&padded, radius)[radius..=radius + last].to_vec();
        let (gaps, fade) = ([0, last].map(|end| path[end] - smoothed[end]), (radius + 1).min(last) as f32);
        for (knot, value) in smoothed.iter_mut().enumerate() {
            *value +=
                gaps[0] * smoothstep(knot as f32, fade, 0.0) + gaps[1] * smoothstep((last - knot) as f32, fade, 0.0);
        }
        smoothed
    }

    fn edit_paths(&mut self, edit: impl Fn(&Self, Vec<Vec3>) -> Vec<Vec3>) {
        for vector in 0..self.width {
            let path: Vec<Vec3> = self.values.iter().skip(vector).step_by(self.width).copied().collect();
            if path.len() > 2 && path.iter().any(|value| *value != Vec3::ZERO) {
                let edited = edit(self, path);
                for (knot, value) in edited.iter().enumerate().take(edited.len() - 1).skip(1) {
                    self.at_mut(knot)[vector] = if value.length() < NEGLIGIBLE { Vec3::ZERO } else { *value };
                }
            }
        }
    }

    /// Gives each knot that was not solved the change from `before` that the solved knots on either side of it made.
    pub fn fill_between(&mut self, is_solved: &[bool], before: &Self) {
        let last = self.knots() - 1;
        let ends: Vec<usize> = (0..=last).filter(|&knot| is_solved[knot] || knot == 0 || knot == last).collect();
        for (&from, &to) in ends.iter().zip(&ends[1..]) {
            for vector in 0..self.width {
                let [first, second] = [from, to].map(|knot| self.at(knot)[vector] - before.at(knot)[vector]);
                for knot in from + 1..to {
                    self.at_mut(knot)[vector] += first.lerp(second, (knot - from) as f32 / (to - from) as f32);
                }
            }
        }
    }

    /// Gives a knot a correction, and eases that change in and out over `radius` knots.
    pub fn ease_through(&mut self, knot: usize, correction: &[Vec3], radius: usize) {
        let changes: Vec<Vec3> = correction.iter().zip(self.at(knot)).map(|(new, old)| new - old).collect();
        let (first, last) = (knot.saturating_sub(radius), (knot + radius).min(self.knots() - 1));
        for near in first + 1..last {
            let share = smoothstep(near as f32, if near <= knot { first } else { last } as f32, knot as f32);
            self.at_mut(near).iter_mut().zip(&changes).for_each(|(value, change)| *value += change * share);
        }
    }

    pub fn smooth(&mut self, radius: usize) {
        self.edit_paths(|track, path| track.smoothed_path(&path, radius));
    }

    /// Takes out what goes to and fro from one knot to the next, and leaves slower changes all but exact.
    pub fn remove_flutter(&mut self) {
        self.edit_paths(|_, path| {
            let mut calm = path.clone();
            for (around, value) in path.windows(5).zip(&mut calm[2..]) {
                *value -= (around[0] + around[4] - (around[1] + around[3]) * 4.0 + around[2] * 6.0) / 16.0;
            }
            calm
        });
    }

    /// Rounds off every corner at which a correction changes its speed by more than `max_jolt` a knot, and leaves the
    /// rest exact. A limb that must pass through something then does so smoothly, and does not jump round it.
    pub fn limit_jolts(&mut self, max_jolt: f32) {
        const MAX_SWEEPS: usize = 200;
        self.edit_paths(|_, mut path| {
            for _ in 0..MAX_SWEEPS {
                let mut is_settled = true;
                for knot in 1..path.len() - 1 {
                    let jolt = path[knot - 1] + path[knot + 1] - path[knot] * 2.0;
                    if jolt.length_squared() > 1.1 * max_jolt * max_jolt {
                        path[knot] += (jolt - jolt.clamp_length_max(max_jolt)) * 0.5;
                        is_settled = false;
                    }
                }
                if is_settled {
                    break;
                }
            }
            path
        });
    }
}
