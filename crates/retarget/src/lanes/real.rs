//! One number a lane.

use std::array::from_fn;
use std::ops::{Add, Div, Mul, Neg, Sub};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Real<const N: usize>(pub [f32; N]);

impl<const N: usize> From<f32> for Real<N> {
    #[inline]
    fn from(value: f32) -> Self {
        Self([value; N])
    }
}

macro_rules! arithmetic {
    ($($op:ident $method:ident),*) => {$(
        impl<const N: usize, T: Into<Self>> $op<T> for Real<N> {
            type Output = Self;

            #[inline]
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

impl<const N: usize> Neg for Real<N> {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        self.map(f32::neg)
    }
}

impl<const N: usize> Real<N> {
    pub const ZERO: Self = Self([0.0; N]);
    pub const ONE: Self = Self([1.0; N]);

    #[inline]
    pub fn map(mut self, change: impl Fn(f32) -> f32) -> Self {
        for lane in 0..N {
            self.0[lane] = change(self.0[lane]);
        }
        self
    }

    /// `then` in the lanes that are above zero, and `otherwise` in the rest.
    #[inline]
    pub fn if_positive(self, then: Self, mut otherwise: Self) -> Self {
        for lane in 0..N {
            otherwise.0[lane] = if self.0[lane] > 0.0 { then.0[lane] } else { otherwise.0[lane] };
        }
        otherwise
    }

    #[inline]
    pub fn min(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        (other - self).if_positive(self, other)
    }

    #[inline]
    pub fn max(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        (self - other).if_positive(self, other)
    }

    #[inline]
    pub fn clamp(self, least: impl Into<Self>, most: impl Into<Self>) -> Self {
        self.max(least).min(most)
    }

    #[inline]
    pub fn abs(self) -> Self {
        self.map(f32::abs)
    }

    /// Zero for a value that rounding has made negative.
    #[inline]
    pub fn sqrt(self) -> Self {
        self.max(0.0).map(f32::sqrt)
    }

    #[inline]
    pub fn lerp(self, other: Self, share: impl Into<Self>) -> Self {
        self + (other - self) * share
    }

    /// Eases from 0 at `from` to 1 at `to`, which may be the lesser.
    #[inline]
    pub fn ease(self, from: f32, to: f32) -> Self {
        self.map(|value| crate::signal::ease(value, from, to))
    }

    pub fn atan2(self, x: Self) -> Self {
        Self(from_fn(|lane| libm::atan2f(self.0[lane], x.0[lane])))
    }

    pub fn acos(self) -> Self {
        self.clamp(-1.0, 1.0).map(libm::acosf)
    }

    pub fn sin_cos(self) -> (Self, Self) {
        (self.map(libm::sinf), self.map(libm::cosf))
    }

    /// Follows the value up to `start`, then bends over smoothly and never passes `start + room`.
    pub fn soft_cap(self, start: Self, room: Self) -> Self {
        let over = (self - start).max(0.0);
        self.min(start) + over * room / (over * over + room * room + 1e-30).sqrt()
    }
}
