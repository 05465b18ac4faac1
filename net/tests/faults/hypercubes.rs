//! The schemes for hypercubes with faults.

use std::collections::BTreeSet;

use nocsmith_net::Network;
use nocsmith_net::faults::{safety_levels, safety_vectors};
use nocsmith_net::proof::{Verdict, prove};
use rand::RngExt;

use crate::{assert_sound, network, random, routes, verdict};

const CHEN_SHIN_LINKS: &str = "links = [[0b0101, 0b0001], [0b1101, 0b1001], [0b1000, 0b1001]]";
const WU_ROUTERS: &str = "routers = [0b0011, 0b0100, 0b0110, 0b1001]";
const ONE_VC: &str = "router.vcs = 1";

fn cube(dimensions: u32, faults: &str, algorithm: &str, settings: &str) -> Network {
    let topology = format!("kind = 'hypercube', dimensions = {dimensions}");
    network(&topology, faults, &format!("routing.algorithm = '{algorithm}'\n{settings}"))
}

fn pairs(network: &Network) -> Vec<(u32, u32)> {
    let topology = &network.topology;
    let working = topology.node_ids().filter(|&node| !topology.is_dead(node)).map(|node| node.0);
    let all = working.clone().flat_map(|from| working.clone().map(move |to| (from, to)));
    all.filter(|(from, to)| from != to).collect()
}

/// Sets of 1 to 3 faults of a 4-cube, each with its size.
fn fault_sets(count: u32, with_links: bool) -> impl Iterator<Item = (u32, String)> {
    let mut random = random();
    (0..count).map(move |index| {
        let (size, mut routers, mut links) = (1 + index % 3, Vec::new(), Vec::new());
        for _ in 0..size {
            let node: u32 = random.random_range(0..16);
            match with_links && random.random_ratio(2, 3) {
                true => links.push([node, node ^ 1 << random.random_range(0..4)]),
                false => routers.push(node),
            }
        }
        (size, format!("routers = {routers:?}, links = {links:?}"))
    })
}

/// The hops of the pair's longest route, beyond its distance. `None` if it has none.
fn extra_hops(network: &Network, (from, to): (u32, u32)) -> Option<u32> {
    let longest = routes(network, from, to).iter().map(Vec::len).max()?;
    Some(longest as u32 - 1 - (from ^ to).count_ones())
}

#[test]
fn an_n_cube_has_n_disjoint_paths() {
    let network = cube(4, "", "disjoint-paths", "routing.spread = true");
    assert_eq!((assert_sound(&network), network.routes.vcs), (0, 2));
    for (from, to) in pairs(&network) {
        let (paths, distance) = (routes(&network, from, to), (from ^ to).count_ones() as usize);
        let of_length = |hops: usize| paths.iter().filter(|path| path.len() == hops + 1).count();
        assert_eq!((of_length(distance), of_length(distance + 2)), (distance, 4 - distance));
        let inner: Vec<u32> = paths.iter().flat_map(|p| p[1..p.len() - 1].to_vec()).collect();
        assert_eq!(inner.iter().collect::<BTreeSet<_>>().len(), inner.len());
    }
    let published = cube(4, "", "disjoint-paths", &format!("routing.spread = true\n{ONE_VC}"));
    assert_eq!(verdict(&published).0, "possible");
}

#[test]
fn fewer_than_n_faults_stop_neither_disjoint_paths_nor_chen_shin() {
    for (size, faults) in fault_sets(240, true) {
        for (algorithm, most_extra) in [("disjoint-paths", 2), ("chen-shin", 2 * size)] {
            let network = cube(4, &faults, algorithm, "");
            assert_eq!(assert_sound(&network), 0, "{algorithm}: {faults}");
            for pair in pairs(&network).into_iter().step_by(7) {
                assert!(extra_hops(&network, pair).unwrap() <= most_extra, "{algorithm}: {faults}");
            }
        }
    }
}

#[test]
fn the_known_route_of_chen_and_shin() {
    let network = cube(4, CHEN_SHIN_LINKS, "chen-shin", "");
    let route = [0b0110, 0b0111, 0b0101, 0b1101, 0b1100, 0b1000, 0b1010, 0b1011, 0b1001];
    assert_eq!(routes(&network, 0b0110, 0b1001), [route]);
    assert_eq!((network.routes.vcs, verdict(&network)), (4, ("free", 90, 120)));
    assert_eq!(extra_hops(&cube(4, CHEN_SHIN_LINKS, "shortest", ""), (0b0110, 0b1001)), Some(0));
}

#[test]
fn chen_shin_on_one_vc_is_caught() {
    assert_eq!(verdict(&cube(4, CHEN_SHIN_LINKS, "chen-shin", ONE_VC)), ("possible", 58, 99));
    let network = cube(3, "links = [[0b000, 0b100]]", "chen-shin", ONE_VC);
    let proof = prove(&network).unwrap();
    let Verdict::Possible { packets, .. } = proof.verdict else { panic!() };
    let held = packets.iter().flat_map(|packet| &packet.holds);
    let held = held.filter_map(|channel| network.topology.link(channel.link).nodes());
    // The witness holds the ring of channels that these four packets close.
    let four = [(0b000, 0b100), (0b001, 0b100), (0b100, 0b000), (0b101, 0b000)]
        .map(|(from, to)| routes(&network, from, to).remove(0));
    let ring = four.iter().flat_map(|route| route.windows(2)).map(|hop| (hop[0], hop[1]));
    assert_eq!(held.map(|(from, to)| (from.0, to.0)).collect::<BTreeSet<_>>(), ring.collect());
}

#[test]
fn known_safety_levels_and_their_routes() {
    let network = cube(4, WU_ROUTERS, "safety-level", "");
    let levels = safety_levels(&network.topology).unwrap();
    assert_eq!(levels, [2, 1, 1, 0, 0, 2, 0, 1, 4, 0, 4, 1, 4, 4, 4, 4]);
    let four = routes(&network, 0b1110, 0b0001);
    assert!(four.len() == 4 && four.contains(&vec![0b1110, 0b1111, 0b1101, 0b0101, 0b0001]));
    assert!(routes(&network, 0b0001, 0b1100).contains(&vec![0b0001, 0b0000, 0b1000, 0b1100]));
    let aside = vec![0b0010, 0b1010, 0b1110, 0b1111, 0b0111];
    assert!(routes(&network, 0b0010, 0b0111).contains(&aside));

    let with = |extra| -> Vec<_> {
        pairs(&network).into_iter().filter(|&pair| extra_hops(&network, pair) == extra).collect()
    };
    assert_eq!((with(Some(0)).len(), with(Some(2)).len()), (125, 5));
    assert_eq!(with(None), [(0b0001, 0b1011), (0b0001, 0b1110)]);
    assert_eq!((network.routes.vcs, assert_sound(&network)), (5, 2));
    assert_eq!(verdict(&cube(4, WU_ROUTERS, "safety-level", ONE_VC)), ("possible", 34, 58));
}

#[test]
fn known_safety_vectors() {
    let vectors = safety_vectors(&cube(4, WU_ROUTERS, "safety-vector", "").topology).unwrap();
    let written = |vector: &u32| format!("{:04b}", vector.reverse_bits() >> 28);
    assert_eq!(
        vectors.iter().map(written).collect::<Vec<_>>().join(" "),
        "1101 1010 1011 0000 0000 1101 0000 1011 1111 0000 1111 1011 1111 1111 1111 1111"
    );
    assert_eq!(verdict(&cube(4, WU_ROUTERS, "safety-vector", ONE_VC)).0, "possible");
}

#[test]
fn levels_and_vectors_keep_their_promises() {
    for (_, faults) in fault_sets(60, false) {
        let network = cube(4, &faults, "safety-level", "");
        let levels = safety_levels(&network.topology).unwrap();
        assert_eq!(assert_sound(&network), 0, "{faults}");
        let promised = |&(from, to): &(u32, u32)| (from ^ to).count_ones() <= levels[from as usize];
        let mut promised = pairs(&network).into_iter().filter(promised);
        assert!(promised.all(|pair| extra_hops(&network, pair) == Some(0)), "{faults}");
    }
    for (_, faults) in fault_sets(60, true) {
        let network = cube(4, &faults, "safety-vector", "");
        let vectors = safety_vectors(&network.topology).unwrap();
        assert_sound(&network);
        let promised = |&(from, to): &(u32, u32)| {
            vectors[from as usize] >> ((from ^ to).count_ones() - 1) & 1 == 1
        };
        let mut promised = pairs(&network).into_iter().filter(promised);
        assert!(promised.all(|pair| extra_hops(&network, pair) == Some(0)), "{faults}");
    }
}
