//! What `check` says of the parts of a network.

use nocsmith_net::Network;
use nocsmith_net::topology::Role;

use super::Findings;
use crate::output::counted;

pub fn report(network: &Network, findings: &mut Findings) {
    let Network { topology, routes, router, .. } = network;
    let roles = [
        (Role::Router, "router"),
        (Role::Switch, "switch"),
        (Role::Multiplexer, "multiplexer"),
        (Role::Demultiplexer, "demultiplexer"),
    ];
    let mut parts = vec![counted(topology.endpoints.len(), "endpoint")];
    for (role, noun) in roles {
        let count = topology.nodes.iter().filter(|node| node.role == role).count();
        parts.extend((count > 0).then(|| counted(count, noun)));
    }
    let text = &mut findings.text;
    text.row(
        "network",
        format!("{} ({}): {}", network.spec.name, network.spec.topology.kind, parts.join(", ")),
    );
    let choice = if routes.adaptive { "adaptive" } else { "deterministic" };
    let order = if routes.ordered {
        "each pair's packets stay in order"
    } else {
        "packets may overtake each other"
    };
    text.row("routing", format!("{}, {choice}; {order}", routes.algorithm));
    let buffers = topology.link_ids().map(|link| network.transport(link));
    let buffer_flits: u64 = buffers.map(|link| u64::from(link.vcs * link.depth)).sum();
    text.row(
        "routers",
        format!(
            "{}, {} a hop, {} data bits; buffers for {buffer_flits} flits in all",
            counted(routes.vcs, "virtual channel"),
            counted(router.hop_cycles, "cycle"),
            router.data_bits,
        ),
    );
    findings.set("endpoints", topology.endpoints.len());
    findings.set("routers", topology.nodes.len());
    findings.set("algorithm", routes.algorithm.as_str());
    findings.set("vcs", routes.vcs);
    findings.set("ordered", routes.ordered);
    findings.set("buffer_flits", buffer_flits);
}
