//! Sines and cosines with no branch and no call, so that a loop of them runs on vectors, and gives the same
//! bits on every platform.

use std::f32::consts::FRAC_2_PI;

/// A quarter turn as a sum, whose first term is short enough for its multiples to be exact.
const QUARTER_TURN: [f32; 2] = [1.570_312_5, 4.838_268e-4];

/// To the nearest whole number, by adding one so large that the fraction drops out.
#[inline(always)]
fn rounded(value: f32) -> f32 {
    value + 12_582_912.0 - 12_582_912.0
}

/// Taylor series about the nearest quarter turn. An absurd angle gives a meaningless result, but one of about unit length.
#[inline(always)]
pub fn sin_cos(radians: f32) -> (f32, f32) {
    let quarters = rounded(radians * FRAC_2_PI);
    let x = radians - quarters * QUARTER_TURN[0] - quarters * QUARTER_TURN[1];
    let x = if x.abs() < 1.0 { x } else { 0.0 };
    let xx = x * x;
    let sin = x + x * (xx * (-1.0 / 6.0 + xx * (1.0 / 120.0 + xx * (-1.0 / 5040.0 + xx * (1.0 / 362_880.0)))));
    let cos = 1.0 + xx * (-1.0 / 2.0 + xx * (1.0 / 24.0 + xx * (-1.0 / 720.0 + xx * (1.0 / 40320.0))));
    let quarters = quarters - rounded(quarters * 0.25) * 4.0;
    let quarters = if quarters.abs() <= 2.0 { quarters } else { 0.0 };
    let (quarters_sin, quarters_cos) = (quarters * (2.0 - quarters.abs()), 1.0 - quarters.abs());
    (sin * quarters_cos + cos * quarters_sin, cos * quarters_cos - sin * quarters_sin)
}
