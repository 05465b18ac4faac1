use nocsmith_net::Network;
use nocsmith_plan::collective::{ALL_PORTS, Collective, Kind, Replay, replay};

use crate::network;

fn run(network: &Network, kind: Kind, ports: usize, flits: u32) -> Replay {
    let mut collective = Collective::on(&network.topology, kind).unwrap();
    collective.rules.ports = ports;
    replay(network, &collective, &collective.plan(0, 1).unwrap().schedule, flits).unwrap()
}

#[test]
fn along_a_line_each_transfer_waits_for_the_last_and_the_model_is_exact() {
    let line = network("kind = 'mesh', size = [6]");
    // One cycle in and two for each of two routers, and then one for each further flit.
    let hop = |flits: u64| 5 + flits - 1;
    let growing = (1..=5).map(|messages| hop(8 * messages)).sum();
    for (kind, cycles, flits) in [
        (Kind::Broadcast, 5 * hop(8), 40),
        (Kind::Gather, growing, 120),
        (Kind::Scatter, growing, 120),
    ] {
        let replay = run(&line, kind, 1, 8);
        assert_eq!((replay.cycles, replay.flits), (Some(cycles), flits), "{kind:?}");
        assert_eq!(replay.model_cycles, cycles as f64);
    }
}

#[test]
fn gossip_brings_each_message_to_each_endpoint_once() {
    let replay = run(&network("kind = 'hypercube', dimensions = 4"), Kind::Gossip, 1, 2);
    assert_eq!(replay.flits, 16 * 15 * 2);
    assert_eq!(replay.cycles, Some(replay.model_cycles as u64));
}

#[test]
fn an_endpoint_has_one_link_into_its_router_whatever_the_rules_allow() {
    let replay = run(&network("kind = 'complete', nodes = 5"), Kind::Broadcast, ALL_PORTS, 100);
    assert_eq!((replay.model_cycles, replay.cycles), (104.0, Some(404)));
}

#[test]
fn long_transfers_are_cut_into_packets_that_the_routers_allow() {
    let text = "topology = { kind = 'mesh', size = [3, 3] }
                router = { switching = 'store-and-forward', max_packet_flits = 4 }";
    let replay = run(&Network::from_toml(text).unwrap(), Kind::Gossip, 1, 7);
    assert!(replay.cycles.is_some_and(|cycles| cycles >= 8 * 7));
}
