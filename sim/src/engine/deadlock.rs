//! Finds flits that can never move again, even while the rest of the network runs.

use nocsmith_net::ids::ones;
use nocsmith_net::{LinkId, NodeId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Engine;

impl Engine<'_> {
    /// The channels, as link and VC, whose front flits wait only for each other.
    pub fn deadlocked_channels(&self) -> Vec<(LinkId, u32)> {
        let unrouted: FxHashSet<u32> = self.router.unrouted.as_slice().iter().copied().collect();
        let mut waiting = self.router.occupied.as_slice().to_vec();
        waiting.retain(|id| self.channels[*id as usize].count > 0 && !unrouted.contains(id));
        let holders = waiting.iter().filter(|&&id| self.channels[id as usize].holds_output());
        let owners: FxHashMap<u32, u32> = holders.map(|&id| (self.held_by(id), id)).collect();
        let mut stuck: FxHashSet<u32> = waiting.iter().copied().collect();
        loop {
            let before = waiting.len();
            waiting.retain(|&id| self.is_blocked(id, &stuck, &owners) || !stuck.remove(&id));
            if waiting.len() == before {
                break;
            }
        }
        waiting.sort_unstable();
        let name = |id: u32| (LinkId(id >> self.vc_bits), self.channels[id as usize].vc.into());
        waiting.into_iter().map(name).collect()
    }

    fn held_by(&self, id: u32) -> u32 {
        let channel = &self.channels[id as usize];
        channel.output << self.vc_bits | channel.wants.trailing_zeros()
    }

    /// Whether the front flit of `id` cannot move unless one of `stuck` does.
    fn is_blocked(&self, id: u32, stuck: &FxHashSet<u32>, owners: &FxHashMap<u32, u32>) -> bool {
        let stays_short_of = |next: u32, slots: u16| {
            let depth = self.network.transport(LinkId(next >> self.vc_bits)).depth as u16;
            let buffer = &self.channels[next as usize];
            depth - buffer.written.wrapping_sub(buffer.read) < slots && stuck.contains(&next)
        };
        let channel = &self.channels[id as usize];
        if channel.holds_output() {
            return stays_short_of(self.held_by(id), 1);
        }
        let node = NodeId(self.links[(id >> self.vc_bits) as usize].target);
        let outputs = &self.network.topology.node(node).outputs;
        let candidates = &self.network.routes.decisions[channel.decision as usize].candidates;
        candidates.iter().all(|candidate| {
            let first = outputs[usize::from(candidate.port)].0 << self.vc_bits;
            ones(candidate.vcs).map(|vc| first | vc).all(|next| {
                owners.get(&next).is_some_and(|owner| stuck.contains(owner))
                    || stays_short_of(next, self.channels[next as usize].head_credits)
            })
        })
    }
}
