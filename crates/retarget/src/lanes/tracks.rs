//! Between lists with one value a frame, and blocks of frames.

use glam::{Mat4, Quat, Vec3, Vec4};

use super::{Real, Turn, Vector, WIDE};

/// A value in each lane of a block.
pub trait Packed: Copy {
    type One: Copy;

    fn from_lanes(values: &[Self::One; WIDE]) -> Self;
    fn to_lanes(&self) -> [Self::One; WIDE];
}

impl Packed for Real<WIDE> {
    type One = f32;

    #[inline(always)]
    fn from_lanes(values: &[f32; WIDE]) -> Self {
        Self(*values)
    }

    #[inline(always)]
    fn to_lanes(&self) -> [f32; WIDE] {
        self.0
    }
}

/// The X, Y, Z and W of each lane.
#[inline(always)]
fn transposed(lane: impl Fn(usize) -> Vec4) -> Turn<WIDE> {
    let mut parts = Turn::NONE;
    for first in (0..WIDE).step_by(4) {
        let rows = Mat4::from_cols(lane(first), lane(first + 1), lane(first + 2), lane(first + 3)).transpose();
        rows.x_axis.write_to_slice(&mut parts.v.x.0[first..]);
        rows.y_axis.write_to_slice(&mut parts.v.y.0[first..]);
        rows.z_axis.write_to_slice(&mut parts.v.z.0[first..]);
        rows.w_axis.write_to_slice(&mut parts.w.0[first..]);
    }
    parts
}

// These stay out of line, or the compiler spreads their shuffles through the arithmetic around them.
impl Packed for Vector<WIDE> {
    type One = Vec3;

    #[inline(never)]
    fn from_lanes(values: &[Vec3; WIDE]) -> Self {
        transposed(|lane| values[lane].extend(0.0)).v
    }

    #[inline(never)]
    fn to_lanes(&self) -> [Vec3; WIDE] {
        std::array::from_fn(|lane| self.lane(lane))
    }
}

impl Packed for Turn<WIDE> {
    type One = Quat;

    #[inline(never)]
    fn from_lanes(values: &[Quat; WIDE]) -> Self {
        transposed(|lane| values[lane].into())
    }

    #[inline(never)]
    fn to_lanes(&self) -> [Quat; WIDE] {
        std::array::from_fn(|lane| self.lane(lane))
    }
}

/// One block of a list, whose last value fills the lanes past its end.
#[inline(always)]
pub fn pack<P: Packed>(values: &[P::One], block: usize) -> P {
    #[cold]
    fn padded<T: Copy>(values: &[T]) -> [T; WIDE] {
        std::array::from_fn(|lane| values[lane.min(values.len() - 1)])
    }
    let (values, spare) = (&values[block * WIDE..], &mut None);
    P::from_lanes(values.first_chunk().unwrap_or_else(|| spare.insert(padded(values))))
}

/// The first `frames` values of some blocks.
pub fn unpack<P: Packed>(frames: usize, blocks: impl IntoIterator<Item = P>) -> Vec<P::One> {
    let mut values = Vec::with_capacity(frames.next_multiple_of(WIDE));
    blocks.into_iter().for_each(|block| values.extend_from_slice(&block.to_lanes()));
    values.truncate(frames);
    values
}

/// A list that is worked out a block at a time.
pub fn by_blocks<P: Packed>(frames: usize, block: impl FnMut(usize) -> P) -> Vec<P::One> {
    unpack(frames, (0..frames.div_ceil(WIDE)).map(block))
}
