//! A set of a body's segments.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use rigcast_math::simd::LANES;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SegmentSet(u128);

impl SegmentSet {
    pub const EMPTY: Self = Self(0);
    /// The most segments that a body can have.
    pub const CAPACITY: usize = u128::BITS as usize;

    #[inline]
    pub const fn of(segment: usize) -> Self {
        Self(1 << segment)
    }

    /// From a flag for each of the eight segments of a block.
    #[inline(always)]
    pub(crate) fn of_block(block: usize, flags: [bool; LANES]) -> Self {
        let mut bits = 0_u8;
        for (lane, flag) in flags.into_iter().enumerate() {
            bits |= u8::from(flag) << lane;
        }
        Self(u128::from(bits) << (block * LANES))
    }

    #[inline(always)]
    pub(crate) fn has_any_of_block(self, block: usize) -> bool {
        (self.0 >> (block * LANES)) as u8 != 0
    }

    #[inline]
    pub fn contains(self, segment: usize) -> bool {
        self.0 >> segment & 1 == 1
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Parents come first.
    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let first = (self.0 != 0).then(|| self.0.trailing_zeros() as usize)?;
            self.0 &= self.0 - 1;
            Some(first)
        })
    }

    #[inline]
    pub fn last(self) -> Option<usize> {
        self.0.checked_ilog2().map(|last| last as usize)
    }
}

impl FromIterator<usize> for SegmentSet {
    fn from_iter<T: IntoIterator<Item = usize>>(segments: T) -> Self {
        segments.into_iter().map(Self::of).fold(Self::EMPTY, Self::bitor)
    }
}

impl BitOr for SegmentSet {
    type Output = Self;
    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for SegmentSet {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for SegmentSet {
    type Output = Self;
    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for SegmentSet {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
