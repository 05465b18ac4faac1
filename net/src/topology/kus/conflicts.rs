//! Whether two transfers with distinct sources and distinct destinations can share a channel.

use crate::realtime::route;
use crate::{EndpointId, LinkId, Network};

/// A source and a destination.
pub type Transfer = (EndpointId, EndpointId);

/// A channel that a partial permutation can ask for twice, with two transfers that do.
#[derive(Clone, Copy, Debug)]
pub struct Conflict {
    pub link: LinkId,
    pub transfers: [Transfer; 2],
}

/// One conflict for each channel that has any. A network without any is conflict-free.
pub fn conflicts(network: &Network) -> Vec<Conflict> {
    // Transfers that do not conflict all share one source or one destination. Any other transfer
    // conflicts with one of the first two.
    let mut earliest: Vec<Vec<Transfer>> = vec![Vec::new(); network.topology.links.len()];
    let mut found: Vec<Option<Conflict>> = vec![None; earliest.len()];
    for_each_hop(network, |transfer, link| {
        let earliest = &mut earliest[link.index()];
        let rival = earliest.iter().find(|other| other.0 != transfer.0 && other.1 != transfer.1);
        if let Some(&rival) = rival {
            found[link.index()].get_or_insert(Conflict { link, transfers: [rival, transfer] });
        } else if earliest.len() < 2 {
            earliest.push(transfer);
        }
    });
    found.into_iter().flatten().collect()
}

/// Visits every link of the route of every pair.
pub(super) fn for_each_hop(network: &Network, mut visit: impl FnMut(Transfer, LinkId)) {
    let topology = &network.topology;
    let all: Vec<EndpointId> = topology.endpoint_ids().collect();
    let actives: Vec<EndpointId> =
        topology.endpoint_ids().filter(|&id| !topology.endpoint(id).passive).collect();
    for &source in &all {
        for &destination in if topology.endpoint(source).passive { &actives } else { &all } {
            route(network, source, destination).for_each(|link| visit((source, destination), link));
        }
    }
}
