//! Converts between lists with one value for each frame, and blocks of [`LANES`] frames.

use glam::{Mat4, Quat, Vec3, Vec4};

use super::{LANES, SimdFloat, SimdQuat, SimdVec3};

/// A value in each lane of a block.
pub trait Packed: Copy {
    type Scalar: Copy;

    fn from_lanes(values: &[Self::Scalar; LANES]) -> Self;
    fn to_lanes(&self) -> [Self::Scalar; LANES];
}

impl Packed for SimdFloat<LANES> {
    type Scalar = f32;

    #[inline(always)]
    fn from_lanes(values: &[f32; LANES]) -> Self {
        Self(*values)
    }

    #[inline(always)]
    fn to_lanes(&self) -> [f32; LANES] {
        self.0
    }
}

/// The X, Y, Z and W of each lane.
#[inline(always)]
fn transposed(lane: impl Fn(usize) -> Vec4) -> SimdQuat<LANES> {
    let mut parts = SimdQuat::IDENTITY;
    for first in (0..LANES).step_by(4) {
        let rows = Mat4::from_cols(lane(first), lane(first + 1), lane(first + 2), lane(first + 3)).transpose();
        rows.x_axis.write_to_slice(&mut parts.v.x.0[first..]);
        rows.y_axis.write_to_slice(&mut parts.v.y.0[first..]);
        rows.z_axis.write_to_slice(&mut parts.v.z.0[first..]);
        rows.w_axis.write_to_slice(&mut parts.w.0[first..]);
    }
    parts
}

// These stay out of line, or the compiler spreads their shuffles through the arithmetic around them.
impl Packed for SimdVec3<LANES> {
    type Scalar = Vec3;

    #[inline(never)]
    fn from_lanes(values: &[Vec3; LANES]) -> Self {
        transposed(|lane| values[lane].extend(0.0)).v
    }

    #[inline(never)]
    fn to_lanes(&self) -> [Vec3; LANES] {
        std::array::from_fn(|lane| self.lane(lane))
    }
}

impl Packed for SimdQuat<LANES> {
    type Scalar = Quat;

    #[inline(never)]
    fn from_lanes(values: &[Quat; LANES]) -> Self {
        transposed(|lane| values[lane].into())
    }

    #[inline(never)]
    fn to_lanes(&self) -> [Quat; LANES] {
        std::array::from_fn(|lane| self.lane(lane))
    }
}

/// One block of a list, whose last value fills the lanes past its end.
#[inline(always)]
pub fn load_block<P: Packed>(values: &[P::Scalar], block: usize) -> P {
    #[cold]
    fn padded<T: Copy>(values: &[T]) -> [T; LANES] {
        std::array::from_fn(|lane| values[lane.min(values.len() - 1)])
    }
    let (values, spare) = (&values[block * LANES..], &mut None);
    P::from_lanes(values.first_chunk().unwrap_or_else(|| spare.insert(padded(values))))
}

/// The first `frames` values of some blocks.
pub fn unpack_blocks<P: Packed>(frames: usize, blocks: impl IntoIterator<Item = P>) -> Vec<P::Scalar> {
    let mut values = Vec::with_capacity(frames.next_multiple_of(LANES));
    blocks.into_iter().for_each(|block| values.extend_from_slice(&block.to_lanes()));
    values.truncate(frames);
    values
}

/// A list that is worked out a block at a time.
pub fn collect_blocks<P: Packed>(frames: usize, block: impl FnMut(usize) -> P) -> Vec<P::Scalar> {
    unpack_blocks(frames, (0..frames.div_ceil(LANES)).map(block))
}
