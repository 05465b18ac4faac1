//! Lists of fixed capacity that are filled without branches.

use super::table::Table;

pub(super) struct List<T = u32> {
    items: Box<[T]>,
    len: usize,
}

impl<T: Copy + Default> List<T> {
    pub fn new(capacity: usize) -> Self {
        // `push_if` writes one past the end when it does not keep the item.
        Self { items: vec![T::default(); capacity + 1].into(), len: 0 }
    }

    #[inline]
    pub fn as_slice(&self) -> &[T] {
        &self.items[..self.len]
    }

    /// Empties the list, and returns what it held.
    #[inline]
    pub fn take(&mut self) -> &[T] {
        &self.items[..std::mem::take(&mut self.len)]
    }

    #[inline(always)]
    pub fn appender(&mut self) -> Appender<'_, T> {
        Appender { items: Table(&mut self.items), len: self.len, home: &mut self.len }
    }

    /// Keeps the items for which `keep` says so. It may change them.
    #[inline(always)]
    pub fn retain(&mut self, mut keep: impl FnMut(&mut T) -> bool) {
        let count = std::mem::take(&mut self.len);
        let mut kept = self.appender();
        for index in 0..count {
            let mut item = kept.items[index];
            let stays = keep(&mut item);
            kept.push_if(stays, item);
        }
    }
}

/// Appends to a list, with its length in a register until it is dropped.
pub(super) struct Appender<'a, T> {
    items: Table<'a, T>,
    len: usize,
    home: &'a mut usize,
}

impl<T> Appender<'_, T> {
    #[inline(always)]
    pub fn push_if(&mut self, keep: bool, item: T) {
        self.items[self.len] = item;
        self.len += usize::from(keep);
    }
}

impl<T> Drop for Appender<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.home = self.len;
    }
}

/// What reaches a channel in a later cycle. A link has at most one of each kind in a cycle.
#[derive(Clone, Copy)]
pub(super) enum Event {
    Credit,
    RouterFlit,
    SinkFlit,
}

const BUCKETS_A_CYCLE: u32 = 4;

impl Event {
    /// The distance on the wheel of this event, `delay` cycles from now.
    pub fn after(self, delay: u32) -> u16 {
        (delay * BUCKETS_A_CYCLE + self as u32) as u16
    }
}

/// Channels, by the kind and the cycle of their events.
pub(super) struct Wheel {
    /// For each bucket, where its next item goes; then the buckets' items. One array takes one
    /// register.
    words: Box<[u32]>,
    buckets: u32,
    capacity: u32,
    /// The first bucket of this cycle.
    now: u32,
}

impl Wheel {
    pub fn new(longest_delay: u32, links: usize) -> Self {
        let buckets = (longest_delay + 1).next_power_of_two() * BUCKETS_A_CYCLE;
        let words = vec![0; buckets as usize * (1 + links)].into();
        let mut wheel = Self { words, buckets, capacity: links as u32, now: 0 };
        (0..buckets).for_each(|bucket| wheel.words[bucket as usize] = wheel.start(bucket));
        wheel
    }

    #[inline]
    fn start(&self, bucket: u32) -> u32 {
        self.buckets + bucket * self.capacity
    }

    #[inline]
    pub fn turn(&mut self) {
        self.now = (self.now + BUCKETS_A_CYCLE) & (self.buckets - 1);
    }

    /// The channels whose `event` is due.
    #[inline]
    pub fn take(&mut self, event: Event) -> &[u32] {
        let bucket = self.now + event as u32;
        let start = self.start(bucket);
        let end = std::mem::replace(&mut self.words[bucket as usize], start);
        &self.words[start as usize..end as usize]
    }

    #[inline(always)]
    pub fn scheduler(&mut self) -> Scheduler<'_> {
        Scheduler { words: Table(&mut self.words), now: self.now, mask: self.buckets - 1 }
    }
}

pub(super) struct Scheduler<'a> {
    words: Table<'a, u32>,
    now: u32,
    mask: u32,
}

impl Scheduler<'_> {
    /// `when` comes from [`Event::after`].
    #[inline(always)]
    pub fn push(&mut self, when: u16, channel: u32) {
        let bucket = (self.now + u32::from(when)) & self.mask;
        let end = self.words[bucket];
        self.words[bucket] = end + 1;
        self.words[end] = channel;
    }
}
