//! Finds flits that can never move again, even while the rest of the network runs.

use nocsmith_net::ids::{low_bits, ones};
use nocsmith_net::{Error, LinkId, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Engine;
use super::fabric::Stage;

impl Engine<'_> {
    /// The channels, as link and VC, whose front flits wait only for each other.
    pub fn deadlocked_channels(&self) -> Vec<(LinkId, u32)> {
        let channel = |id: u32| &self.fabric.channels[id as usize];
        let mut waiting = self.routers.occupied.as_slice().to_vec();
        waiting.retain(|&id| channel(id).count > 0 && channel(id).stage != Stage::Unrouted);
        let holders = waiting.iter().filter(|&&id| channel(id).stage == Stage::Moving);
        let owners: FxHashMap<u32, u32> = holders.map(|&id| (channel(id).next, id)).collect();
        let mut stuck: FxHashSet<u32> = waiting.iter().copied().collect();
        loop {
            let before = waiting.len();
            waiting.retain(|&id| self.is_blocked(id, &stuck, &owners) || !stuck.remove(&id));
            if waiting.len() == before {
                break;
            }
        }
        waiting.sort_unstable();
        let vc_bits = self.fabric.vc_bits;
        waiting.into_iter().map(|id| (LinkId(id >> vc_bits), id & low_bits(vc_bits))).collect()
    }

    /// Fails if a head stands where the routing offers it nothing. That is no deadlock, but a fault
    /// in the file.
    pub fn check_routes(&self) -> Result<()> {
        let is_stranded = |&&id: &&u32| {
            let choice = &self.lookup.choices[self.routers.choice_of[id as usize] as usize];
            self.fabric.channels[id as usize].stage == Stage::Waiting
                && choice.decision.candidates.is_empty()
        };
        let Some(id) = self.routers.occupied.as_slice().iter().filter(is_stranded).min() else {
            return Ok(());
        };
        let (topology, algorithm) = (&self.network.topology, &self.network.routes.algorithm);
        let node = topology.terminal_name(topology.link(LinkId(id >> self.fabric.vc_bits)).to);
        Err(Error::at("routing.algorithm", format!("`{algorithm}` gives a packet no way on from {node}"))
            .help("`nocsmith check` lists the stranded pairs; remove `algorithm` to get a routing that joins them"))
    }

    /// Whether the front flit of `id` cannot move unless one of `stuck` does.
    fn is_blocked(&self, id: u32, stuck: &FxHashSet<u32>, owners: &FxHashMap<u32, u32>) -> bool {
        let (fabric, vc_bits) = (&self.fabric, self.fabric.vc_bits);
        let stays_short_of = |next: u32, slots: u32| {
            let depth = self.network.transport(LinkId(next >> vc_bits)).depth;
            let buffer = &fabric.channels[next as usize];
            depth - u32::from((buffer.written as u16).wrapping_sub(buffer.read)) < slots
                && stuck.contains(&next)
        };
        if fabric.channels[id as usize].stage == Stage::Moving {
            return stays_short_of(fabric.channels[id as usize].next, 1);
        }
        let choice = &self.lookup.choices[self.routers.choice_of[id as usize] as usize];
        choice.decision.candidates.iter().all(|candidate| {
            let first = self.lookup.output(id >> vc_bits, candidate.port) << vc_bits;
            ones(candidate.vcs).map(|vc| first | vc).all(|next| {
                owners.get(&next).is_some_and(|owner| stuck.contains(owner))
                    || stays_short_of(
                        next,
                        self.network.head_credits(LinkId(next >> vc_bits), next - first),
                    )
            })
        })
    }
}
