//! Placement, collectives and table protocols.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::harness::Bench;
use crate::routing::random_graph;

const LIMIT_SECONDS: f64 = 10.0;
/// A good map of 256 tasks costs at most this multiple of the map that the graph was made from.
const GOOD_MAP: f64 = 1.1;

pub fn run(bench: &mut Bench) {
    exact_placement(bench);
    large_placement(bench);
    collectives(bench);
    protocols(bench);
}

fn mesh(bench: &Bench, side: usize) {
    bench.write("net.toml", &format!("topology = {{ kind = 'mesh', size = [{side}, {side}] }}"));
}

fn exact_placement(bench: &mut Bench) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    mesh(bench, 4);
    for edges in [20, 32, 48, 120] {
        let mut pairs: Vec<_> = (0..16).flat_map(|a| (0..a).map(move |b| (a, b))).collect();
        let edge = |_| {
            let (a, b) = pairs.swap_remove(random.random_range(0..pairs.len()));
            format!("{a} {b} {}\n", random.random_range(1..=500))
        };
        bench.write("tasks.txt", &format!("16\n{}", (0..edges).map(edge).collect::<String>()));
        let what = format!("place 16 tasks with {edges} edges on 4x4");
        let report = bench.within(&what, "place net.toml tasks.txt", LIMIT_SECONDS);
        bench.score("  proved optimal", &report["cost"].to_string(), report["optimal"] == true);
    }
}

/// A grid of tasks under scrambled numbers, with a few far edges so that it cannot simply be matched.
fn large_placement(bench: &mut Bench) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    let (mut list, mut hidden) = (String::new(), 0);
    for a in 0..256usize {
        let far = (a % 40 == 0).then(|| random.random_range(0..256));
        let near = [(a % 16 < 15).then_some(a + 1), (a < 240).then_some(a + 16)];
        for b in near.into_iter().chain([far]).flatten() {
            let demand = random.random_range(50..=100);
            hidden += demand * ((a % 16).abs_diff(b % 16) + (a / 16).abs_diff(b / 16));
            list += &format!("{} {} {demand}\n", a * 37 % 256, b * 37 % 256);
        }
    }
    mesh(bench, 16);
    bench.write("tasks.txt", &list);
    let report =
        bench.within("place 256 tasks on 16x16", "place net.toml tasks.txt", LIMIT_SECONDS);
    let ratio = report["cost"].as_f64().expect("a cost") / hidden as f64;
    let figure = format!("{ratio:.3} (at most {GOOD_MAP})");
    bench.score("  cost over that of the hidden map", &figure, ratio <= GOOD_MAP);
}

fn collectives(bench: &mut Bench) {
    for (name, topology) in [
        ("64x64 mesh", "kind = 'mesh', size = [64, 64]".to_owned()),
        ("12-cube", "kind = 'hypercube', dimensions = 12".to_owned()),
        ("random graph of 4,096", random_graph(4096, 4, 3)),
    ] {
        bench.write("net.toml", &format!("topology = {{ {topology} }}"));
        for kind in ["broadcast", "gossip"] {
            let timed = bench.nocsmith(&format!("collective net.toml {kind}"));
            let (report, seconds) = (timed.json(), timed.seconds);
            let figure = format!(
                "{} steps (bound {}) in {seconds:.2} s",
                report["steps"], report["lower_bound"]
            );
            bench.score(&format!("{kind} on a {name}"), &figure, seconds < LIMIT_SECONDS);
        }
    }
}

fn protocols(bench: &mut Bench) {
    mesh(bench, 16);
    for protocol in
        ["dijkstra", "floyd-warshall", "toueg-simple", "toueg", "chandy-misra", "netchange"]
    {
        // Tables that can deadlock give exit status 1.
        let arguments = format!("tables net.toml --protocol {protocol} --json");
        let (timed, _) = bench.tool(env!("CARGO_BIN_EXE_nocsmith"), &arguments);
        let (report, seconds) = (timed.json(), timed.seconds);
        let messages = report["messages"]["used"].as_u64().unwrap_or(0);
        let met = seconds < LIMIT_SECONDS && report["within_bounds"] == true;
        bench.score(
            &format!("{protocol} on 16x16"),
            &format!("{messages} messages in {seconds:.2} s"),
            met,
        );
    }
}
