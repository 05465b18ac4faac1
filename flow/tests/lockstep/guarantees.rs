//! What the product promises of its circuits, shown in lockstep.

use nocsmith_flow::verify::{Plan, builtin, verify};
use nocsmith_net::proof::prove;
use nocsmith_net::{EndpointId, Network};
use nocsmith_sim::{Delivery, Next, Packet, Workload};

/// Each flow sends its packets back to back.
struct Flows {
    /// For each source: its destination, and the packets that it has left.
    flows: Vec<Option<(u32, u32)>>,
    flits: u32,
    /// For each source, the cycles in which its packets ended.
    ends: Vec<Vec<u64>>,
}

impl Workload for Flows {
    fn next(&mut self, source: EndpointId, now: u64) -> Next {
        let Some((destination, left @ 1..)) = &mut self.flows[source.index()] else {
            return Next::Sleep;
        };
        *left -= 1;
        Next::Send(Packet {
            destination: EndpointId(*destination),
            flits: self.flits,
            created: now,
            tag: 0,
        })
    }

    fn delivered(&mut self, delivery: &Delivery, _wake: &mut Vec<EndpointId>) {
        self.ends[delivery.source.index()].push(delivery.delivered);
    }
}

const PACKETS: u32 = 12;

/// The cycles in which each pair's packets end, with circuit and engine in agreement, and the
/// number of packets flagged as dropped.
fn run_counting_drops(file: &str, pairs: &[(u32, u32)], flits: u32) -> (Vec<Vec<u64>>, u64) {
    let network = Network::from_toml(file).unwrap();
    let design = nocsmith_hw::build(&network, &prove(&network).unwrap().reach);
    let count = network.topology.endpoints.len();
    let mut flows = Flows { flows: vec![None; count], flits, ends: vec![Vec::new(); count] };
    pairs.iter().for_each(|&(from, to)| flows.flows[from as usize] = Some((to, PACKETS)));
    let cycles = u64::from(PACKETS * (flits + 40));
    let plan = Plan { cycles, seed: 1, workload: Some(&mut flows) };
    let run = verify(&network, &design, &mut builtin(&design).unwrap(), plan);
    assert!(run.failures.is_empty(), "{file}\n{:?}", run.failures);
    assert_eq!(run.packets, u64::from(PACKETS) * pairs.len() as u64, "{file}");
    (pairs.iter().map(|&(from, _)| flows.ends[from as usize].clone()).collect(), run.dropped)
}

fn run(file: &str, pairs: &[(u32, u32)], flits: u32) -> Vec<Vec<u64>> {
    let (ends, dropped) = run_counting_drops(file, pairs, flits);
    assert_eq!(dropped, 0);
    ends
}

fn is_full_rate(ends: &[u64], flits: u32) -> bool {
    ends.windows(2).all(|pair| pair[1] - pair[0] == u64::from(flits))
}

#[test]
fn a_lone_flow_has_no_bubble_with_default_buffers() {
    let topologies = [
        "kind = 'mesh', size = [3, 3]",
        "kind = 'kus', m = 3",
        "kind = 'crossbar', ports = 9",
        "kind = 'ring', nodes = 9",
    ];
    let settings = [
        "",
        "hop_cycles = 1",
        "hop_cycles = 2",
        "link_stages = 3",
        "hop_cycles = 1, link_stages = 1",
        "vcs = 4",
    ];
    for (topology, settings) in
        topologies.iter().flat_map(|topology| settings.map(|settings| (topology, settings)))
    {
        let file = format!("topology = {{ {topology} }}\nrouter = {{ {settings} }}");
        for (pair, flits) in [((0, 8), 1), ((8, 1), 3), ((0, 2), 10)] {
            assert!(
                is_full_rate(&run(&file, &[pair], flits)[0], flits),
                "{file}: {pair:?}, {flits} flits"
            );
        }
    }
}

#[test]
fn transfers_of_a_permutation_run_as_if_alone_in_a_conflict_free_kus() {
    let forms = [
        "form = 'reduced'",
        "form = 'digraph'",
        "form = 'fault-tolerant'",
        "form = 'design', actives = [0, 1, 2]",
    ];
    let permutations: [&[(u32, u32)]; 3] = [
        &[(0, 3), (1, 6), (2, 4), (3, 1), (4, 2), (5, 0)],
        &[(0, 1), (1, 2), (2, 0)],
        &[(0, 6), (1, 0), (2, 3), (6, 1), (3, 2)],
    ];
    for form in forms {
        let file = format!("topology = {{ kind = 'kus', m = 3, {form} }}");
        for pairs in permutations {
            for (pair, together) in pairs.iter().zip(run(&file, pairs, 3)) {
                assert!(is_full_rate(&together, 3), "{form}: {pair:?}");
                assert_eq!(together, run(&file, &[*pair], 3)[0], "{form}: {pair:?}");
            }
        }
    }
}

#[test]
fn transfers_into_one_tree_of_a_scaled_kus_do_collide() {
    // Position 3 keeps its id for its first leaf, and its other leaves are 9 and 10.
    let ends = run("topology = { kind = 'kus', m = 3, expand = 1 }", &[(0, 3), (1, 9)], 3);
    assert!(!is_full_rate(&ends[0], 3));
}

#[test]
fn a_lone_packet_takes_the_cycles_of_its_switching_mode() {
    // 4 routers in a line at 2 cycles each, 1 cycle to enter, and 5 flits.
    let (head, body, buffers) = (1 + 4 * 2, 4, 5);
    let acknowledgement = 4 + 2;
    for (mode, cycles) in [
        ("wormhole", head + body),
        ("cut-through", head + body),
        ("store-and-forward", head + buffers * body),
        ("circuit", head + acknowledgement + head + body),
    ] {
        let file = format!(
            "topology = {{ kind = 'mesh', size = [4] }}\nrouter = {{ switching = '{mode}', max_packet_flits = 5 }}"
        );
        assert_eq!(run(&file, &[(0, 3)], 5)[0][0], cycles, "{mode}");
    }
}

#[test]
fn a_packet_past_the_limit_is_closed_and_flagged_in_every_mode() {
    for mode in ["wormhole", "cut-through", "store-and-forward", "circuit"] {
        let file = format!(
            "topology = {{ kind = 'mesh', size = [3] }}\nrouter = {{ switching = '{mode}', max_packet_flits = 2 }}"
        );
        assert_eq!(run_counting_drops(&file, &[(0, 2), (1, 2)], 7).1, 2 * u64::from(PACKETS));
    }
}
