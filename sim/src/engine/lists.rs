//! Lists of fixed capacity that are filled without branches.

/// A list of channel numbers.
pub(super) struct List {
    pub items: Box<[u32]>,
    pub len: usize,
}

impl List {
    pub fn new(capacity: usize) -> Self {
        // `push_if` writes one past the end when it does not keep the item.
        Self { items: vec![0; capacity + 1].into(), len: 0 }
    }

    #[inline]
    pub fn as_slice(&self) -> &[u32] {
        &self.items[..self.len]
    }

    #[inline]
    pub fn push_if(&mut self, keep: bool, item: u32) {
        self.items[self.len] = item;
        self.len += usize::from(keep);
    }

    /// Empties the list, and returns what it held.
    #[inline]
    pub fn take(&mut self) -> &[u32] {
        &self.items[..std::mem::take(&mut self.len)]
    }

    #[inline]
    pub fn retain(&mut self, mut keep: impl FnMut(u32) -> bool) {
        let items = &mut self.items[..self.len];
        let mut kept = 0;
        for index in 0..items.len() {
            let item = items[index];
            items[kept] = item;
            kept += usize::from(keep(item));
        }
        self.len = kept;
    }
}

/// Events of three kinds, by the cycle in which they fall due. A link has at most one of each kind
/// in a cycle.
pub(super) struct Wheel {
    items: Box<[u32]>,
    /// For each bucket, where its next item goes.
    ends: Box<[u32]>,
    capacity: u32,
    cycle_mask: u32,
}

impl Wheel {
    pub const CREDITS: u8 = 0;
    pub const ROUTER_FLITS: u8 = 1;
    pub const SINK_FLITS: u8 = 2;
    const KINDS: u32 = 3;

    pub fn new(longest_delay: u32, links: usize) -> Self {
        let cycles = (longest_delay + 1).next_power_of_two();
        let (buckets, capacity) = (cycles * Self::KINDS, links as u32);
        Self {
            items: vec![0; buckets as usize * links].into(),
            ends: (0..buckets).map(|bucket| bucket * capacity).collect(),
            capacity,
            cycle_mask: cycles - 1,
        }
    }

    #[inline]
    fn bucket(&self, kind: u8, cycle: u64) -> u32 {
        (cycle as u32 & self.cycle_mask) * Self::KINDS + u32::from(kind)
    }

    #[inline]
    pub fn push(&mut self, kind: u8, cycle: u64, item: u32) {
        let end = &mut self.ends[self.bucket(kind, cycle) as usize];
        self.items[*end as usize] = item;
        *end += 1;
    }

    #[inline]
    pub fn take(&mut self, kind: u8, cycle: u64) -> &[u32] {
        let bucket = self.bucket(kind, cycle);
        let start = bucket * self.capacity;
        let end = std::mem::replace(&mut self.ends[bucket as usize], start);
        &self.items[start as usize..end as usize]
    }
}
