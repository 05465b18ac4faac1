//! Who sends to whom.

use nocsmith_sim::{Packet, Status, simulate};

use crate::support::*;

/// The one destination of each source.
fn permutation(settings: &str) -> Vec<u32> {
    let only = |packets: Vec<Packet>| {
        assert!(packets.iter().all(|packet| packet.destination == packets[0].destination));
        packets[0].destination.0
    };
    created(&network(&format!("{settings} traffic.load=1")), 100).into_iter().map(only).collect()
}

/// The share of all packets that each of 16 endpoints is sent.
fn shares(packets: &[Packet]) -> Vec<f64> {
    let count = |id| packets.iter().filter(|packet| packet.destination.0 == id).count();
    (0..16).map(|id| count(id) as f64 / packets.len() as f64).collect()
}

#[test]
fn permutations_have_booksims_definitions() {
    for (pattern, expected) in [
        ("transpose", [0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15]),
        ("bitcomp", [15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0]),
        ("bitrev", [0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15]),
        ("shuffle", [0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15]),
        ("neighbor", [5, 6, 7, 4, 9, 10, 11, 8, 13, 14, 15, 12, 1, 2, 3, 0]),
    ] {
        assert_eq!(
            permutation(&format!("{MESH4} traffic.pattern={pattern}")),
            expected,
            "{pattern}"
        );
    }
}

#[test]
fn tornado_goes_just_under_half_way_in_every_dimension() {
    let even = permutation(&format!("{MESH8} traffic.pattern=tornado"));
    assert_eq!((even[0], even[6 + 8 * 7]), (3 + 8 * 3, 1 + 8 * 2));
    let odd = permutation("topology.kind=crossbar topology.ports=5 traffic.pattern=tornado");
    assert_eq!(odd, [2, 3, 4, 0, 1]);
    let ring = permutation(&format!("{MESH4} traffic.pattern=tornado traffic.shape=[16]"));
    assert_eq!((ring[0], ring[10]), (7, 1));
}

#[test]
fn randperm_is_a_permutation_that_only_its_own_seed_changes() {
    let drawn = |settings| permutation(&format!("{MESH4} traffic.pattern=randperm {settings}"));
    let mut first = drawn("");
    assert_eq!(first, drawn("run.seed=9"));
    assert_ne!(first, drawn("traffic.permutation_seed=1"));
    first.sort_unstable();
    assert_eq!(first, (0..16).collect::<Vec<_>>());
}

#[test]
fn uniform_includes_the_source_unless_loopback_is_off() {
    let sent = |settings| created(&network(&format!("{MESH4} traffic.load=1 {settings}")), 100_000);
    shares(&sent("")[5]).into_iter().for_each(|share| assert_near(share, 1.0 / 16.0, 0.1));
    for (id, share) in shares(&sent("router.loopback=false")[5]).into_iter().enumerate() {
        assert_near(share, if id == 5 { 0.0 } else { 1.0 / 15.0 }, 0.1);
    }
}

#[test]
fn hotspots_take_their_fraction_by_weight() {
    let hot = "traffic.pattern=hotspot traffic.hotspots=[2,9] traffic.hotspot_weights=[1,3]";
    let sent = |rest| {
        shares(&created(&network(&format!("{MESH4} {hot} traffic.load=1 {rest}")), 20_000).concat())
    };
    let all = sent("");
    assert_near(all[2], 0.25, 0.03);
    assert_near(all[2] + all[9], 1.0, 1e-9);
    let some = sent("traffic.hotspot_fraction=0.2");
    assert_near(some[9], 0.15 + 0.05, 0.03);
    assert_near(some[0], 0.05, 0.06);
}

#[test]
fn a_pattern_that_does_not_fit_is_refused() {
    for (settings, words) in [
        ("traffic.pattern=transpose", "do not form a square"),
        ("traffic.pattern=shuffle", "power of two"),
        ("traffic.pattern=neighbor traffic.shape=[5,5]", "product is 12"),
        ("traffic.pattern=hotspot traffic.hotspots=[]", "anything to send"),
        ("traffic.pattern=flows", "read from a file"),
        ("router.max_packet_flits=2", "cut short"),
    ] {
        let network = network(&format!("topology.kind=mesh topology.size=[4,3] {settings}"));
        assert_refused(simulate(&network), words);
    }
}

const FLOWS: &str = "source,destination,rate\n0,5,0.3\nep0,ep6,0.1\n3,5,0.2\n7,1,0\n";

#[test]
fn a_flow_table_is_sent_at_its_own_rates_or_scaled_to_the_load() {
    for (load, scale) in [("", 1.0), ("traffic.load=0.15", 0.5)] {
        let (network, _folder) =
            with_file(&format!("{MESH4} traffic.pattern=flows {load}"), "f.csv", FLOWS);
        let sent = created(&network, 400_000);
        let rate = |from: usize, to| {
            let packets = sent[from].iter().filter(|packet| packet.destination.0 == to);
            packets.map(|packet| f64::from(packet.flits)).sum::<f64>() / 400_000.0
        };
        for (from, to, written) in [(0, 5, 0.3), (0, 6, 0.1), (3, 5, 0.2), (7, 1, 0.0)] {
            assert_near(rate(from, to), scale * written, 0.04);
        }
        assert_near(simulate(&network).unwrap().offered_load, scale * 0.3, 1e-9);
    }
}

#[test]
fn a_flow_of_more_than_a_flit_a_cycle_saturates() {
    let settings = format!("{MESH4} traffic.pattern=flows traffic.packet_flits=1");
    let (network, _folder) = with_file(&settings, "f.csv", "source,destination,rate\n0,1,1.2\n");
    assert_eq!(simulate(&network).unwrap().status, Status::Saturated);
}

#[test]
fn a_bad_flow_is_refused_at_its_row() {
    for (row, words) in [
        ("0,16,0.1", "row 6: there is no endpoint 16"),
        ("0,cpu,0.1", "row 6: unknown endpoint `cpu`"),
        ("0,1,-0.1", "row 6: a rate cannot be"),
        ("4,4,0.1", "row 6: ep4 cannot send to ep4; set `router.loopback"),
    ] {
        let settings = format!("{MESH4} traffic.pattern=flows router.loopback=false");
        let (network, _folder) = with_file(&settings, "f.csv", format!("{FLOWS}{row}\n"));
        assert_refused(simulate(&network), words);
    }
}
