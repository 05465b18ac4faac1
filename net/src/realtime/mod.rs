//! Periodic flows and their worst-case latencies. `docs/deadlines.md` gives the argument.

mod blocking;
mod bounds;
mod coverage;
mod schedule;
mod streams;
pub(crate) mod units;

pub use bounds::{Bound, bounds, missed_deadlines};
pub use coverage::{NoBound, Trust};
pub use schedule::{Flow, Schedule};

use crate::{EndpointId, LinkId, Network};

/// The links that a packet crosses under deterministic routing, from injection to ejection. Empty
/// if the source refuses it.
pub fn route(
    network: &Network,
    source: EndpointId,
    destination: EndpointId,
) -> impl Iterator<Item = LinkId> {
    let Network { topology, routes, .. } = network;
    let start = topology.endpoint(source).injection.zip(network.header(source, destination));
    let hops = std::iter::successors(start, |&(link, header)| {
        let node = topology.link(link).to.node()?;
        let decision = routes.decision(link, 0, routes.entry(node, link, header));
        let port = decision.candidates.first()?.port;
        Some((topology.node(node).outputs[usize::from(port)], decision.rewrite.apply(header)))
    });
    hops.map(|(link, _)| link)
}
