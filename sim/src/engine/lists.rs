//! Lists of fixed capacity that are filled without branches.

use std::marker::PhantomData;

use bytemuck::{Pod, cast, cast_slice};

use super::table::{Shared, Table};

/// The most items that are written at once, whether or not they are kept.
pub(super) const BATCH: usize = 16;

/// Its items are of 32 bits.
pub(crate) struct List<T> {
    pub(super) untyped: Untyped,
    item: PhantomData<T>,
}

/// A list, whatever its items stand for.
pub(super) struct Untyped {
    items: Box<[u32]>,
    len: usize,
}

impl Untyped {
    #[inline(always)]
    pub fn appender<T>(&mut self) -> Appender<'_, T> {
        let Self { items, len } = self;
        Appender { items: Table(items), len: *len, home: len, item: PhantomData }
    }
}

impl<T: Pod> List<T> {
    pub fn new(capacity: usize) -> Self {
        let untyped = Untyped { items: vec![0; capacity + BATCH].into(), len: 0 };
        Self { untyped, item: PhantomData }
    }

    #[inline(always)]
    pub fn as_slice(&self) -> &[T] {
        cast_slice(Shared(&self.untyped.items).first(self.untyped.len))
    }

    /// Empties the list, and returns what it held.
    #[inline(always)]
    pub fn take(&mut self) -> &[T] {
        let len = std::mem::take(&mut self.untyped.len);
        cast_slice(Shared(&self.untyped.items).first(len))
    }

    #[inline(always)]
    pub fn appender(&mut self) -> Appender<'_, T> {
        self.untyped.appender()
    }

    /// Keeps the items for which `keep` says so.
    #[inline(always)]
    pub fn retain(&mut self, mut keep: impl FnMut(T) -> bool) {
        let count = std::mem::take(&mut self.untyped.len);
        let mut kept = self.appender();
        for index in 0..count {
            let item = cast(kept.items[index]);
            let stays = keep(item);
            kept.push_if(stays, item);
        }
    }
}

/// Appends to a list, with its length in a register until it is dropped.
pub(crate) struct Appender<'a, T> {
    items: Table<'a, u32>,
    len: usize,
    home: &'a mut usize,
    item: PhantomData<T>,
}

impl<T: Pod> Appender<'_, T> {
    #[inline(always)]
    pub fn push(&mut self, item: T) {
        self.push_if(true, item);
    }

    #[inline(always)]
    pub fn push_if(&mut self, keep: bool, item: T) {
        self.items[self.len] = cast(item);
        self.len += usize::from(keep);
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub(super) fn push_first(&mut self, count: usize, batch: [u32; BATCH]) {
        *self.items.run_at(self.len) = batch;
        self.len += count;
    }
}

impl<T> Drop for Appender<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.home = self.len;
    }
}
