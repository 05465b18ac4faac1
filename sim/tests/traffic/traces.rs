//! Timed CSV traces and netrace files.

use std::io::Write;

use bzip2::write::BzEncoder;
use nocsmith_sim::{Status, simulate};

use crate::support::*;

const READ: u8 = 1;
const DATA: u8 = 2;

fn csv(rows: &str) -> (nocsmith_net::Network, tempfile::TempDir) {
    let settings = format!("{MESH4} traffic.pattern=trace");
    with_file(&settings, "t.csv", format!("cycle,source,destination,flits\n{rows}"))
}

/// The creation, delivery and size of each packet of a netrace file.
fn played(settings: &str, name: &str, bytes: &[u8]) -> nocsmith_net::Result<Vec<(u64, u64, u32)>> {
    let settings = format!("{MESH4} traffic.pattern=netrace router.data_bits=128 {settings}");
    let all = deliveries(&with_file(&settings, name, bytes).0, 400)?;
    Ok(all.iter().map(|d| (d.packet.created, d.delivered, d.packet.flits)).collect())
}

#[test]
fn a_trace_is_played_at_its_times() {
    let (network, _folder) = csv("5,0,3,2\n5,0,ep1,1\n300,15,12,\n");
    let all = deliveries(&network, 400).unwrap();
    let seen: Vec<_> = all.iter().map(|d| (d.packet.created, d.injected, d.delivered)).collect();
    // 3 cycles at the ends, 2 a hop and 1 for each flit after the first.
    assert_eq!(seen, [(5, 7, 7 + 3 + 2), (5, 5, 5 + 3 + 6 + 1), (300, 300, 300 + 3 + 6 + 3)]);
    let report = simulate(&network).unwrap();
    assert_eq!((report.status, report.packets, report.cycles), (Status::Steady, 3, 313));
    assert_near(report.queueing_latency.unwrap(), 2.0 / 3.0, 1e-9);
    assert_near(report.bounds.zero_load_latency, (5.0 + 10.0 + 12.0) / 3.0, 1e-9);
}

#[test]
fn a_long_silence_costs_nothing_and_changes_nothing() {
    let (network, _folder) = csv("0,0,3,4\n900000000000,0,3,4\n900000000001,1,3,4\n");
    let far = simulate(&network).unwrap();
    let near = simulate(&csv("0,0,3,4\n100,0,3,4\n101,1,3,4\n").0).unwrap();
    assert_eq!((far.latency, far.cycles), (near.latency, near.cycles - 100 + 900_000_000_000));
}

#[test]
fn a_bad_row_is_refused_however_late_it_comes() {
    for (row, words) in [
        ("7,0,1,1", "row 4: cycle 7 comes after cycle 5000; sort"),
        ("6000,0,1,0", "row 4: `flits` cannot be 0"),
        ("soon,0,1,1", "row 4: `cycle` is `soon`"),
    ] {
        assert_refused(simulate(&csv(&format!("0,0,1,1\n5000,0,1,1\n{row}\n")).0), words);
    }
    assert_refused(simulate(&csv("").0), "no packets");
}

#[test]
fn a_netrace_packet_waits_for_all_that_it_depends_on() {
    let packets: [Traced; 4] = [
        (0, READ, 0, 15, &[2]),
        (1, READ, 14, 15, &[2, 3]),
        (2, DATA, 15, 0, &[99]),
        (90, READ, 3, 3, &[]),
    ];
    let file = netrace(&[&packets]);
    let waiting = played("", "t.tra", &file).unwrap();
    assert_eq!(waiting, [(1, 6, 1), (0, 15, 1), (16, 35, 5), (90, 93, 1)]);
    let free = played("traffic.dependencies=false", "t.tra", &file).unwrap();
    assert_eq!(free[2], (2, 21, 5));

    let mut packed = BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    packed.write_all(&file).unwrap();
    assert_eq!(played("", "t.tra.bz2", &packed.finish().unwrap()).unwrap(), waiting);
}

#[test]
fn a_circle_of_dependencies_does_not_stop_the_trace() {
    let packets: [Traced; 3] =
        [(0, READ, 0, 1, &[0, 1]), (0, READ, 1, 2, &[2]), (0, READ, 2, 3, &[1])];
    assert_eq!(played("", "t.tra", &netrace(&[&packets])).unwrap().len(), 3);
}

#[test]
fn a_region_is_played_from_cycle_zero() {
    let second: [Traced; 2] = [(7000, DATA, 0, 1, &[]), (7020, READ, 0, 1, &[])];
    let file = netrace(&[&[(0, READ, 0, 1, &[1])], &second, &[(9000, READ, 0, 1, &[])]]);
    assert_eq!(played("traffic.region=1", "t.tra", &file).unwrap(), [(0, 9, 5), (20, 25, 1)]);
    assert_refused(played("traffic.region=3", "t.tra", &file), "no region 3");
}

#[test]
fn a_netrace_file_that_does_not_fit_is_refused() {
    let file = netrace(&[&[(0, READ, 0, 1, &[]), (1, READ, 0, 1, &[])]]);
    assert_refused(played("", "t.tra", &file[..file.len() - 3]), "ends early");
    assert_refused(played("", "t.tra", b"cycle,source,destination"), "not a netrace file");
    assert_refused(played("topology.size=[2,2]", "t.tra", &file), "at least 16 endpoints");
    assert_refused(played("traffic.load=0.1", "t.tra", &file), "takes no `load`");
    assert_refused(played("", "t.tra", &netrace(&[&[(0, 7, 0, 1, &[])]])), "packet 0 is damaged");
}
