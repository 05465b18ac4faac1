//! Makes fixed routes deadlock-free with few classes of virtual channels.
//!
//! Each class has an order of the links, and a route stays in a class for as long as it follows
//! that order. Classes are filled from the destinations backwards, so a hop's class depends on the
//! node and the destination alone. Finding the fewest classes is NP-hard: this is a greedy search.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::next_hops::Steps;
use crate::{LinkId, NodeId, Topology, limits};

/// For each link and each output port at its far end, how much it matters that the two are in order.
pub(super) struct Turns(Vec<Vec<u64>>);

impl Turns {
    pub fn new(topology: &Topology) -> Self {
        let ports = |node: NodeId| vec![0; topology.node(node).outputs.len()];
        Self(topology.links.iter().map(|link| link.to.node().map_or(Vec::new(), ports)).collect())
    }

    pub fn add(&mut self, from: LinkId, port: u8, weight: u64) {
        self.0[from.index()][usize::from(port)] += weight;
    }

    /// Ranks the links so that most turns, by weight, lead to a lower rank. All do if they can.
    pub fn rank(&self, topology: &Topology) -> Vec<u32> {
        let mut outward: Vec<u64> = self.0.iter().map(|turns| turns.iter().sum()).collect();
        let links = (0..outward.len()).map(|link| Reverse((outward[link], link)));
        let mut lightest: BinaryHeap<_> = links.collect();
        let (mut ranks, mut next_rank) = (vec![u32::MAX; outward.len()], 0);
        while let Some(Reverse((_, link))) = lightest.pop() {
            if ranks[link] != u32::MAX {
                continue;
            }
            (ranks[link], next_rank) = (next_rank, next_rank + 1);
            let from = topology.links[link].from;
            let Some((node, port)) = from.node().zip(from.port()) else { continue };
            for (before, _) in topology.feeders(node) {
                let weight = self.0[before.index()][usize::from(port)];
                if weight > 0 {
                    outward[before.index()] -= weight;
                    lightest.push(Reverse((outward[before.index()], before.index())));
                }
            }
        }
        ranks
    }
}

/// A hop of a sink tree that has no class yet.
#[derive(Clone, Copy)]
pub(super) struct OpenHop {
    pub node: NodeId,
    pub link: LinkId,
    pub next: NodeId,
    /// The most hops that a packet makes before this one.
    pub height: u32,
}

/// Writes a class into `steps` for each of the `open` hops, which are listed for each destination,
/// nearest first. Returns the number of classes, or one more than the limit if that is too few.
pub(super) fn assign(topology: &Topology, steps: &mut Steps, mut open: Vec<Vec<OpenHop>>) -> u32 {
    const OPEN: u8 = u8::MAX;
    for (destination, hops) in topology.endpoint_ids().zip(&open) {
        hops.iter().for_each(|hop| steps.to_mut(destination)[hop.node.index()].class = OPEN);
    }
    for class in 0..limits::VCS as u8 {
        let mut turns = Turns::new(topology);
        for (destination, hops) in topology.endpoint_ids().zip(&open) {
            for hop in hops {
                let next = steps.to(destination)[hop.next.index()];
                if next.class == OPEN {
                    // A broken turn costs more the longer the routes that lead up to it.
                    turns.add(hop.link, next.port, 1 << (3 * hop.height).min(30));
                }
            }
        }
        let ranks = turns.rank(topology);
        for (destination, hops) in topology.endpoint_ids().zip(&mut open) {
            let steps = steps.to_mut(destination);
            hops.retain(|hop| {
                let next = steps[hop.next.index()];
                let in_order = next.link(topology, hop.next).is_some_and(|link| {
                    topology.link(link).nodes().is_none()
                        || ranks[link.index()] < ranks[hop.link.index()]
                });
                let settles = next.class < class || next.class == class && in_order;
                if settles {
                    steps[hop.node.index()].class = class;
                }
                !settles
            });
        }
        if open.iter().all(Vec::is_empty) {
            return u32::from(class) + 1;
        }
    }
    limits::VCS + 1
}
