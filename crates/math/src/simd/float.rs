//! One `f32` in each lane.

use std::ops::{Add, Div, Mul, Neg, Sub};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SimdFloat<const N: usize>(pub [f32; N]);

impl<const N: usize> From<f32> for SimdFloat<N> {
    #[inline(always)]
    fn from(value: f32) -> Self {
        Self([value; N])
    }
}

macro_rules! arithmetic {
    ($($op:ident $method:ident),*) => {$(
        impl<const N: usize, T: Into<Self>> $op<T> for SimdFloat<N> {
            type Output = Self;

            #[inline(always)]
            fn $method(mut self, other: T) -> Self {
                let other = other.into();
                for lane in 0..N {
                    self.0[lane] = self.0[lane].$method(other.0[lane]);
                }
                self
            }
        }
    )*};
}

arithmetic!(Add add, Sub sub, Mul mul, Div div);

impl<const N: usize> Neg for SimdFloat<N> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self.map(f32::neg)
    }
}

impl<const N: usize> SimdFloat<N> {
    pub const ZERO: Self = Self([0.0; N]);
    pub const ONE: Self = Self([1.0; N]);

    #[inline(always)]
    pub fn map(mut self, change: impl Fn(f32) -> f32) -> Self {
        for lane in 0..N {
            self.0[lane] = change(self.0[lane]);
        }
        self
    }

    #[inline(always)]
    fn zip(mut self, other: Self, join: impl Fn(f32, f32) -> f32) -> Self {
        for lane in 0..N {
            self.0[lane] = join(self.0[lane], other.0[lane]);
        }
        self
    }

    /// `then` in the lanes that are above zero, and `otherwise` in the rest.
    #[inline(always)]
    pub fn if_positive(mut self, then: Self, otherwise: Self) -> Self {
        for lane in 0..N {
            // As bits, since a branch would be taken to choose between two loads.
            let mask = u32::from(self.0[lane] > 0.0).wrapping_neg();
            self.0[lane] = f32::from_bits(then.0[lane].to_bits() & mask | otherwise.0[lane].to_bits() & !mask);
        }
        self
    }

    /// Whether any lane is above zero. Skip work on this only where it would change no lane, or results would depend on
    /// how frames fall into blocks.
    #[inline(always)]
    pub fn any_positive(self) -> bool {
        let mut any = false;
        for lane in 0..N {
            any |= self.0[lane] > 0.0;
        }
        any
    }

    /// Always in the same order: each half of the lanes is folded onto the other.
    #[inline(always)]
    fn fold_lanes(mut self, join: impl Fn(f32, f32) -> f32) -> f32 {
        const { assert!(N.is_power_of_two()) };
        let mut half = N / 2;
        while half > 0 {
            for lane in 0..half {
                self.0[lane] = join(self.0[lane], self.0[lane + half]);
            }
            half /= 2;
        }
        self.0[0]
    }

    #[inline(always)]
    pub fn sum_lanes(self) -> f32 {
        self.fold_lanes(f32::add)
    }

    #[inline(always)]
    pub fn min_lane(self) -> f32 {
        self.fold_lanes(|own, other| if own < other { own } else { other })
    }

    #[inline(always)]
    pub fn max_lane(self) -> f32 {
        self.fold_lanes(|own, other| if own > other { own } else { other })
    }

    /// The value of the frame before each lane's, given the block `before` this one.
    #[inline(always)]
    pub fn previous_frames(self, mut before: Self) -> Self {
        before.0[0] = before.0[N - 1];
        for lane in 1..N {
            before.0[lane] = self.0[lane - 1];
        }
        before
    }

    #[inline(always)]
    pub fn min(self, other: impl Into<Self>) -> Self {
        self.zip(other.into(), |own, other| if own < other { own } else { other })
    }

    #[inline(always)]
    pub fn max(self, other: impl Into<Self>) -> Self {
        self.zip(other.into(), |own, other| if own > other { own } else { other })
    }

    #[inline(always)]
    pub fn clamp(self, min: impl Into<Self>, max: impl Into<Self>) -> Self {
        self.max(min).min(max)
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        self.map(f32::abs)
    }

    /// Zero for a value that rounding has made negative.
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        self.max(0.0).map(f32::sqrt)
    }

    #[inline(always)]
    pub fn lerp(self, other: Self, fraction: impl Into<Self>) -> Self {
        self + (other - self) * fraction
    }

    /// Smoothstep from 0 at `from` to 1 at `to`. `to` may be the lesser, which gives a falling curve.
    #[inline(always)]
    pub fn smoothstep_between(self, from: f32, to: f32) -> Self {
        ((self - from) / if from == to { f32::MIN_POSITIVE } else { to - from }).smoothstep()
    }

    #[inline(always)]
    pub fn smoothstep(self) -> Self {
        let fraction = self.clamp(0.0, 1.0);
        fraction * fraction * (fraction * -2.0 + 3.0)
    }

    /// The value itself up to `start`; past that it flattens smoothly, and never passes `start + room`.
    #[inline(always)]
    pub fn soft_clamp(self, start: Self, room: Self) -> Self {
        let over = (self - start).max(0.0);
        self.min(start) + over * room / (over * over + room * room + 1e-30).sqrt()
    }
}
