//! Stores each distinct value once, and numbers them in order of first use.

use std::hash::Hash;

use indexmap::{Equivalent, IndexSet};
use rustc_hash::FxBuildHasher;

pub(super) struct Pool<T>(IndexSet<T, FxBuildHasher>);

impl<T: Hash + Eq> Pool<T> {
    pub fn new() -> Self {
        Self(IndexSet::default())
    }

    pub fn id<Q>(&mut self, value: &Q) -> u32
    where
        Q: Hash + Equivalent<T> + ToOwned<Owned = T> + ?Sized,
    {
        let known = self.0.get_index_of(value);
        known.unwrap_or_else(|| self.0.insert_full(value.to_owned()).0) as u32
    }

    pub fn get(&self, id: u32) -> &T {
        &self.0[id as usize]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &T> {
        self.0.iter()
    }

    pub fn into_vec(self) -> Vec<T> {
        self.0.into_iter().collect()
    }
}
