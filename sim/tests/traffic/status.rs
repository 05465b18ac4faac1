//! Steady, saturated and deadlocked are told apart.

use nocsmith_sim::Status;

use crate::support::*;

/// Runs that make the verdict hard: short, cold, bursty, with long packets or with deep buffers.
const AWKWARD: [&str; 8] = [
    "run.cycles=3000",
    "run.cycles=1 run.warmup_cycles=0",
    "run.cycles=60 run.warmup_cycles=0",
    "run.cycles=200 traffic.packet_flits=1",
    "run.cycles=2000 traffic.packet_flits=200",
    "run.cycles=2000 traffic.bursts={on_cycles=400,off_cycles=1200}",
    "run.cycles=2000 router.buffer_flits=512 router.vcs=2",
    "run.cycles=500 run.warmup_cycles=0 router.link_stages=40",
];

#[test]
fn a_load_that_the_network_carries_is_never_called_saturated() {
    for (settings, load, seed) in AWKWARD.iter().flat_map(|settings| {
        [0.0, 0.002, 0.25]
            .into_iter()
            .flat_map(move |load| (1..=6).map(move |seed| (settings, load, seed)))
    }) {
        let settings = format!("{MESH4} {settings} traffic.load={load} run.seed={seed}");
        assert_eq!(run(&settings).status, Status::Steady, "{settings}");
    }
}

#[test]
fn an_overload_below_the_ideal_bound_is_never_called_steady() {
    for settings in AWKWARD {
        let settings = format!("{MESH4} {settings}");
        let flooded = "traffic.load=1 run.warmup_cycles=8000 run.cycles=8000";
        let load = 1.15 * run(&format!("{settings} {flooded}")).accepted_load;
        for seed in 1..=3 {
            let settings = format!("{settings} traffic.load={load} run.seed={seed}");
            let report = run(&settings);
            assert!(load < report.bounds.ideal_load, "the bound alone would tell");
            assert_eq!((report.status, report.latency), (Status::Saturated, None), "{settings}");
        }
    }
}

#[test]
fn a_few_starved_sources_are_enough() {
    // West-first offers no choice to the 7 flows that meet on the last link west. It counts as
    // adaptive, so the bound does not know that they fill it at 1/7.
    let settings = format!("{MESH8} routing.algorithm=west-first traffic.pattern=transpose");
    let report = run(&format!("{settings} traffic.load=0.15"));
    assert!(report.bounds.ideal_load > 0.15 && report.accepted_load > 0.97 * 0.15);
    assert_eq!(report.status, Status::Saturated);
    assert_eq!(run(&format!("{settings} traffic.load=0.11")).status, Status::Steady);
}

#[test]
fn no_run_is_steady_above_the_channel_bound() {
    let settings = format!("{MESH8} traffic.pattern=transpose run.cycles=500");
    assert_eq!(run(&format!("{settings} traffic.load=0.1430")).status, Status::Saturated);
}

#[test]
fn links_that_are_exactly_full_are_steady_if_nothing_queues() {
    let report =
        run(&format!("{MESH4} traffic.pattern=neighbor traffic.packet_flits=1 traffic.load=1"));
    assert_eq!((report.status, report.accepted_load), (Status::Steady, 1.0));
}

#[test]
fn a_deadlock_is_not_taken_for_saturation_nor_the_reverse() {
    let flood = format!("{MESH4} traffic.load=0.9 traffic.packet_flits=16 router.vcs=1");
    let stuck = run(&format!("{flood} routing.algorithm=minimal"));
    assert_eq!((stuck.status, stuck.latency), (Status::Deadlocked, None));
    assert!(stuck.deadlocked_channels.len() >= 4);
    let moving = run(&format!("{flood} routing.algorithm=west-first traffic.sink_rate=0.01"));
    assert_eq!((moving.status, moving.deadlocked_channels.len()), (Status::Saturated, 0));
}

#[test]
fn the_default_load_allows_for_a_routing_that_funnels_its_packets() {
    let by_default = |algorithm| {
        run(&format!("{MESH8} topology.size=[16,16] run.cycles=3000 routing.algorithm={algorithm}"))
    };
    // A quarter of all packets pass through the origin.
    assert_eq!(by_default("origin-based").status, Status::Steady);
    assert_near(by_default("odd-even").offered_load, 0.3 * 4.0 / 16.0, 1e-9);
}
