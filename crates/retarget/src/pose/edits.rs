//! A list by joint that knows which entries were ever written, so that the rest cost nothing from frame to frame.

use std::ops::{Index, IndexMut, Range};

#[derive(Clone, Debug)]
pub struct Edits<T> {
    values: Vec<T>,
    touched: Vec<bool>,
    /// Holds every entry that is touched.
    span: Range<usize>,
}

impl<T: Copy + PartialEq> Edits<T> {
    /// An entry counts as touched from the start unless it is `neutral`.
    pub fn new(values: Vec<T>, neutral: T) -> Self {
        let mut edits = Self { touched: vec![false; values.len()], values: vec![neutral; values.len()], span: 0..0 };
        for (joint, value) in values.into_iter().enumerate().filter(|(_, value)| *value != neutral) {
            edits[joint] = value;
        }
        edits
    }

    /// False only where the entry is still neutral.
    #[inline(always)]
    pub fn is_touched(&self, joint: usize) -> bool {
        self.touched[joint]
    }

    #[cold]
    fn touch(&mut self, joint: usize) {
        self.touched[joint] = true;
        let span = if self.span.is_empty() { joint..joint } else { self.span.clone() };
        self.span = span.start.min(joint)..span.end.max(joint + 1);
    }

    /// Goes back to the list that this one is a clone of.
    pub fn restore(&mut self, original: &Self) {
        self.values[self.span.clone()].copy_from_slice(&original.values[self.span.clone()]);
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.values.copy_from_slice(&other.values);
        self.touched.copy_from_slice(&other.touched);
        self.span = other.span.clone();
    }
}

impl<T> Index<usize> for Edits<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, joint: usize) -> &T {
        &self.values[joint]
    }
}

impl<T: Copy + PartialEq> IndexMut<usize> for Edits<T> {
    #[inline(always)]
    fn index_mut(&mut self, joint: usize) -> &mut T {
        if !self.touched[joint] {
            self.touch(joint);
        }
        &mut self.values[joint]
    }
}
