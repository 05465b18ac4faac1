//! Finds packets that block each other for ever.

use petgraph::graph::DiGraph;
use rustc_hash::FxHashSet;

use super::dependencies::{Channel, Dependencies, short_cycle};
use super::{Reach, Verdict};
use crate::routing::Decision;
use crate::walk::Walk;
use crate::{EndpointId, Network};

/// A packet in a deadlock.
#[derive(Clone, Debug)]
pub struct BlockedPacket {
    pub source: EndpointId,
    pub destination: EndpointId,
    /// The channels that it fills, ending with the one that its head is in.
    pub holds: Vec<Channel>,
    /// Every channel that it may take next. Each is held by a packet of the same deadlock.
    pub waits_for: Vec<Channel>,
}

/// Looks for a deadlock in which each packet fills one buffer.
pub(super) fn find(network: &Network, reach: &Reach, all: &Dependencies) -> Option<Verdict> {
    let standing =
        |channel: Channel| Channel { vc: network.routes.representative(channel.vc), ..channel };
    // Of the packets that can wait in `channel` for `full` ones only, the one with fewest options.
    let trapped = |channel: Channel, full: &FxHashSet<Channel>| -> Option<(u32, &Decision)> {
        let waits = |decision: &Decision| {
            let mut options = channel.options(network, decision).peekable();
            options.peek().is_some() && options.all(|option| full.contains(&standing(option)))
        };
        let stuck = reach.used(network, channel.link, channel.vc).filter(|(_, d)| waits(d));
        stuck.min_by_key(|(_, decision)| channel.options(network, decision).count())
    };
    let mut full: FxHashSet<Channel> = all.used.iter().copied().collect();
    let mut suspects = all.used.clone();
    while let Some(channel) = suspects.pop() {
        if full.contains(&channel) && trapped(channel, &full).is_none() {
            full.remove(&channel);
            let before = all.graph.neighbors_directed(all.vertex(channel), petgraph::Incoming);
            suspects.extend(before.map(|vertex| all.graph[vertex]));
        }
    }

    // A cycle of packets with a single option each makes the smallest witness.
    let forced = |channel: Channel| {
        let decisions = reach.used(network, channel.link, channel.vc);
        decisions.filter(|(_, decision)| decision.candidates.len() == 1)
    };
    let mut forced_graph: DiGraph<Channel, ()> =
        all.graph.filter_map(|_, &c| Some(c), |_, ()| None);
    for &channel in all.used.iter().filter(|channel| full.contains(channel)) {
        for (_, decision) in forced(channel) {
            let options: Vec<Channel> = channel.options(network, decision).map(standing).collect();
            if options.iter().all(|option| full.contains(option)) {
                forced_graph.update_edge(all.vertex(channel), all.vertex(options[0]), ());
            }
        }
    }
    let cycle = short_cycle(&forced_graph).or_else(|| all.shortest_cycle(|c| full.contains(&c)))?;

    let mut held = cycle.clone();
    let mut known: FxHashSet<Channel> = held.iter().copied().collect();
    let mut packets = Vec::new();
    while let Some(&channel) = held.get(packets.len()) {
        let next = (packets.len() < cycle.len()).then(|| cycle[(packets.len() + 1) % cycle.len()]);
        let leads_on = |(_, decision): &(u32, &Decision)| {
            let options: Vec<Channel> = channel.options(network, decision).map(standing).collect();
            options.iter().all(|o| full.contains(o)) && next.is_some_and(|n| options.contains(&n))
        };
        let along = reach.used(network, channel.link, channel.vc).filter(leads_on);
        let along = along.min_by_key(|(_, decision)| decision.candidates.len());
        let (entry, decision) = along.or_else(|| trapped(channel, &full))?;
        let waits_for: Vec<Channel> = channel.options(network, decision).collect();
        held.extend(waits_for.iter().filter(|&&option| known.insert(option)));
        let (source, destination) = example_pair(network, standing(channel), entry)?;
        packets.push(BlockedPacket { source, destination, holds: vec![channel], waits_for });
    }
    Some(Verdict::Possible { packets, cycle: cycle.len() })
}

/// A pair whose packets can use `entry` of the table of `channel`. Near endpoints are tried first.
fn example_pair(
    network: &Network,
    channel: Channel,
    entry: u32,
) -> Option<(EndpointId, EndpointId)> {
    let Network { topology, routes, .. } = network;
    let (from, node) = topology.link(channel.link).nodes()?;
    let mut endpoints: Vec<EndpointId> = topology.endpoint_ids().collect();
    endpoints.sort_by_key(|&id| topology.entry(id).map(|at| at.0.abs_diff(from.0)));
    let mut destinations = endpoints.clone();
    destinations.sort_by_key(|&to| {
        let header = routes.header(endpoints[0], to);
        header.is_none_or(|header| routes.entry(node, channel.link, header) != entry)
    });
    let mut walk = Walk::new(network);
    destinations.into_iter().find_map(|destination| {
        walk.explore(endpoints.iter().copied(), destination);
        let wanted = (channel.link, channel.vc, entry);
        let leads = walk.leads_to(|state| (state.link, state.vc, state.entry) == wanted);
        let source = walk.sources.iter().zip(leads).find(|(_, leads)| *leads)?.0;
        Some((*source, destination))
    })
}
