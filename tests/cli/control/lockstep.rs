//! Conflict freedom in the circuit: partial permutations run in lockstep with the simulator.

use nocsmith_flow::verify::{Plan, builtin, verify};
use nocsmith_net::paths::first_route;
use nocsmith_net::proof::prove;
use nocsmith_net::{EndpointId, Network};
use nocsmith_sim::traffic::random;
use nocsmith_sim::{Delivery, Next, Packet, Workload};
use rand::seq::SliceRandom;

const ROUNDS: u64 = 12;
const ROUND_CYCLES: u64 = 40;
const PACKETS: u64 = 3;
const FLITS: u32 = 5;

/// In each round, every source that has a partner sends it packets back to back.
struct Permutations<'a> {
    network: &'a Network,
    /// For each source, last first. A packet's tag is its place in its round.
    queues: Vec<Vec<Packet>>,
    /// Packets that arrived later than they would alone at one flit a cycle.
    delayed: usize,
}

impl Workload for Permutations<'_> {
    fn next(&mut self, source: EndpointId, now: u64) -> Next {
        let due = self.queues[source.index()].pop_if(|packet| packet.created <= now);
        due.map_or(Next::At(now + 1), Next::Send)
    }

    fn delivered(&mut self, delivery: &Delivery, _wake: &mut Vec<EndpointId>) {
        let Delivery { source, packet, delivered, .. } = *delivery;
        let links = first_route(self.network, source, packet.destination);
        let flight: u32 = links.map(|link| self.network.transport(link).flit_delay).sum();
        let alone = u64::from(flight) + (packet.tag + 1) * u64::from(FLITS) - 1;
        self.delayed += usize::from(delivered != packet.created + alone);
    }
}

fn delayed_packets(keys: &str) -> usize {
    let network = Network::from_toml(&format!("topology = {{ kind = 'kus', {keys} }}")).unwrap();
    let mut ids: Vec<EndpointId> = network.topology.endpoint_ids().collect();
    let (mut queues, random) = (vec![Vec::new(); ids.len()], &mut random(1, 0));
    for created in (0..ROUNDS).rev().map(|round| round * ROUND_CYCLES) {
        let mut free = ids.clone();
        ids.shuffle(random);
        for &source in &ids {
            let Some(place) = free.iter().position(|&to| network.is_pair(source, to)) else {
                continue;
            };
            let packet = Packet { destination: free.remove(place), flits: FLITS, created, tag: 0 };
            queues[source.index()].extend((0..PACKETS).rev().map(|tag| Packet { tag, ..packet }));
        }
    }
    let sent = queues.iter().flatten().count() as u64;
    let mut workload = Permutations { network: &network, queues, delayed: 0 };
    let design = nocsmith_hw::build(&network, &prove(&network).unwrap().reach);
    let plan = Plan { cycles: (ROUNDS + 2) * ROUND_CYCLES, seed: 1, workload: Some(&mut workload) };
    let run = verify(&network, &design, &mut builtin(&design).unwrap(), plan);
    assert_eq!((run.mismatches, run.packets), (0, sent), "{keys}: {:?}", run.failures);
    workload.delayed
}

#[test]
fn no_transfer_of_a_partial_permutation_is_delayed_unless_there_are_tiers() {
    for keys in [
        "m = 4",
        "m = 4, actives = 3",
        "m = 3, form = 'digraph'",
        "m = 3, form = 'fault-tolerant'",
        "m = 4, form = 'design', actives = 4",
        "m = 4, form = 'design', sigma = 2",
    ] {
        assert_eq!(delayed_packets(keys), 0, "{keys}");
    }
    assert!(delayed_packets("m = 3, tiers = 1") > 0);
}
