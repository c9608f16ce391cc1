//! A value for each joint that tracks which were ever written, so that untouched joints cost nothing from frame to
//! frame.

use std::ops::{Index, IndexMut, Range};

use index_vec::index_vec;

use crate::ids::{ByJoint, JointId};

#[derive(Clone, Debug)]
pub struct SparseOverrides<T> {
    values: ByJoint<T>,
    touched: ByJoint<bool>,
    /// Holds every entry that is touched.
    span: Range<usize>,
}

impl<T: Copy + PartialEq> SparseOverrides<T> {
    /// An entry counts as touched from the start unless it is `neutral`.
    pub fn new(values: ByJoint<T>, neutral: T) -> Self {
        let mut edits =
            Self { touched: index_vec![false; values.len()], values: index_vec![neutral; values.len()], span: 0..0 };
        for (joint, value) in values.into_iter_enumerated().filter(|(_, value)| *value != neutral) {
            edits[joint] = value;
        }
        edits
    }

    /// False only where the entry is still neutral.
    #[inline(always)]
    pub fn is_touched(&self, joint: JointId) -> bool {
        self.touched[joint]
    }

    #[cold]
    fn touch(&mut self, joint: JointId) {
        self.touched[joint] = true;
        let joint = joint.index();
        let span = if self.span.is_empty() { joint..joint } else { self.span.clone() };
        self.span = span.start.min(joint)..span.end.max(joint + 1);
    }

    /// Goes back to the list that this one is a clone of.
    pub fn restore(&mut self, original: &Self) {
        self.values.raw[self.span.clone()].copy_from_slice(&original.values.raw[self.span.clone()]);
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.values.copy_from_slice(&other.values);
        self.touched.copy_from_slice(&other.touched);
        self.span = other.span.clone();
    }
}

impl<T> Index<JointId> for SparseOverrides<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, joint: JointId) -> &T {
        &self.values[joint]
    }
}

impl<T: Copy + PartialEq> IndexMut<JointId> for SparseOverrides<T> {
    #[inline(always)]
    fn index_mut(&mut self, joint: JointId) -> &mut T {
        if !self.touched[joint] {
            self.touch(joint);
        }
        &mut self.values[joint]
    }
}
