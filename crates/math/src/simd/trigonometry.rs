//! Trigonometry as Taylor series over a reduced range: no branches, and the same bits everywhere.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};

use super::{SimdFloat, vectorised};

impl<const N: usize> SimdFloat<N> {
    /// The sum of `terms[i]` times the value to the power `i + 1`.
    #[inline(always)]
    fn series<const K: usize>(self, terms: [f32; K]) -> Self {
        let mut sum = self * terms[K - 1];
        for index in (0..K - 1).rev() {
            sum = (sum + terms[index]) * self;
        }
        sum
    }

    /// Zero at the origin.
    pub fn atan2(self, x: Self) -> Self {
        vectorised!(N, {
            let (across, along) = (self.abs(), x.abs());
            let (low, high) = (across.min(along), across.max(along));
            // Past a sixteenth of a turn, the angle is measured from the diagonal.
            let wide = low - high * (SQRT_2 - 1.0);
            let slope = wide.if_positive(low - high, low) / wide.if_positive(low + high, high).max(f32::MIN_POSITIVE);
            let terms = [-1.0 / 3.0, 1.0 / 5.0, -1.0 / 7.0, 1.0 / 9.0, -1.0 / 11.0, 1.0 / 13.0, -1.0 / 15.0];
            let angle = slope + slope * (slope * slope).series(terms) + wide.if_positive(FRAC_PI_4.into(), Self::ZERO);
            let angle = (across - along).if_positive(-angle + FRAC_PI_2, angle);
            let angle = (-x).if_positive(-angle + PI, angle);
            (-self).if_positive(-angle, angle)
        })
    }

    /// Of the value clamped to ±1.
    #[inline(always)]
    pub fn acos(self) -> Self {
        ((-self + 1.0) * (self + 1.0)).sqrt().atan2(self)
    }

    #[inline(always)]
    pub fn sin_cos(self) -> (Self, Self) {
        let (mut sin, mut cos) = (self, self);
        for lane in 0..N {
            (sin.0[lane], cos.0[lane]) = rigcast_anim::sin_cos(self.0[lane]);
        }
        (sin, cos)
    }

    /// Lambert's continued fraction, to a part in ten thousand.
    #[inline(always)]
    pub fn tanh(self) -> Self {
        let value = self.clamp(-4.97, 4.97);
        let square = value * value;
        value * (square.series([17325.0, 378.0, 1.0]) + 135_135.0)
            / (square.series([62370.0, 3150.0, 28.0]) + 135_135.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_function_is_as_good_as_a_float_holds() {
        let near = |found: SimdFloat<1>, wanted: f64, slack: f64| {
            assert!((f64::from(found.0[0]) - wanted).abs() <= slack, "{found:?} for {wanted}");
        };
        for step in -20_000..=20_000 {
            let angle = step as f32 * 1e-3;
            let (exact, (sin, cos)) = (f64::from(angle), SimdFloat([angle]).sin_cos());
            near(sin, exact.sin(), 1.5e-7);
            near(cos, exact.cos(), 1.5e-7);
            near(sin.atan2(cos), f64::from(sin.0[0]).atan2(cos.0[0].into()), 4e-7);
            near(cos.acos(), f64::from(cos.0[0]).acos(), 4e-7);
            near(SimdFloat([angle]).tanh(), exact.tanh(), 1e-4);
        }
        near(SimdFloat([1e-9]).atan2(SimdFloat::ONE), 1e-9, 1e-16);
        near(SimdFloat::ZERO.atan2(SimdFloat::ZERO), 0.0, 0.0);
        near(SimdFloat([1.5]).acos(), 0.0, 0.0);
    }
}
