//! Indices that cannot be mistaken for one another.

use index_vec::{IndexSlice, IndexVec, define_index_type};
use rigcast_math::simd::LANES;

define_index_type! {
    /// A joint of a bound rig. The file's own joints come first, with the indices that its skeleton gives them.
    pub struct JointId = usize;
    DISABLE_MAX_INDEX_CHECK = true;
    DEFAULT = JointId::new(0);
}

define_index_type! {
    /// A chain of a bound rig, in the order of its document.
    pub struct ChainId = usize;
    DISABLE_MAX_INDEX_CHECK = true;
}

define_index_type! {
    /// A frame of a clip as it is solved: after trimming, and at the rate of the result.
    pub struct FrameId = usize;
    DISABLE_MAX_INDEX_CHECK = true;
}

impl FrameId {
    /// The block of frames that holds it.
    #[inline(always)]
    pub fn block(self) -> usize {
        self.index() / LANES
    }

    /// Its lane in that block.
    #[inline(always)]
    pub fn lane(self) -> usize {
        self.index() % LANES
    }
}

pub type ByJoint<T> = IndexVec<JointId, T>;
pub type JointSlice<T> = IndexSlice<JointId, [T]>;
pub type ByChain<T> = IndexVec<ChainId, T>;
