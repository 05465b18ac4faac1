//! Arrays that the engine's inner loops index without bounds checks.
//!
//! The checks cost a fifth of the engine's time. Every index is a link, channel or ring slot that
//! the engine itself made within these arrays, or the end of a list that has room for every channel
//! once. Builds with debug assertions, which run all tests, still check.

use std::ops::{Index, IndexMut};

/// A borrowed array. As a local variable it stays in a register.
pub(super) struct Table<'a, T>(pub &'a mut [T]);

impl<T> Index<u32> for Table<'_, T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: u32) -> &T {
        debug_assert!((index as usize) < self.0.len());
        // SAFETY: see the module's comment.
        unsafe { self.0.get_unchecked(index as usize) }
    }
}

impl<T> IndexMut<u32> for Table<'_, T> {
    #[inline(always)]
    fn index_mut(&mut self, index: u32) -> &mut T {
        debug_assert!((index as usize) < self.0.len());
        // SAFETY: see the module's comment.
        unsafe { self.0.get_unchecked_mut(index as usize) }
    }
}
