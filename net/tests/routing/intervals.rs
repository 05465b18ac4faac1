//! Interval routing and its labellings.

use std::collections::BTreeMap;

use nocsmith_net::analysis::Stretch;
use nocsmith_net::proof::prove;
use nocsmith_net::routing::algorithms::interval::{Labelling, Labels};
use nocsmith_net::{Network, NodeId};

use crate::support::*;

#[test]
fn depth_first_labels_are_the_known_ones() {
    let graph = "kind = 'graph', links = [[0,1], [0,4], [0,5], [1,2], [1,3], [1,4], [2,3], [4,5]]";
    let network = network(graph, DEPTH_FIRST);
    let labels = Labels::new(&network.topology, Labelling::DepthFirst, NodeId(0)).unwrap();
    assert_eq!(labels.of_node, [0, 1, 2, 3, 4, 5]);
    let rows = labels.links.iter().map(|links| {
        let far = |link| network.topology.link(link).to.node().unwrap().0;
        let mut cells: Vec<_> =
            links.iter().map(|&(label, link)| format!("{}:{label}", far(link))).collect();
        cells.sort();
        cells.join(" ")
    });
    let known = ["1:1 4:4 5:5", "0:0 2:2 3:3 4:4", "1:4 3:3", "1:1 2:4", "0:0 1:1 5:5", "0:0 4:4"];
    assert_eq!(rows.collect::<Vec<_>>(), known);
    assert_eq!(routes(&network, 3, 5), [[3, 2, 1, 4, 5]]);
    let stretch = Stretch::measure(&network).unwrap();
    assert_eq!((stretch.routed, stretch.shortest), (52, 48));
    assert_eq!(network.routes.table_bits, Some(16 * 3));
}

#[test]
fn depth_first_labels_can_need_a_second_vc() {
    let graph = "kind = 'graph', links = [[0,1], [0,3], [1,2], [2,3], [2,4], [3,4], [3,5]]";
    let on_one = prove(&network(graph, &format!("{DEPTH_FIRST};router.vcs=1"))).unwrap();
    assert_eq!(on_one.verdict.word(), "possible");
    assert_free(&network(graph, DEPTH_FIRST));
}

#[test]
fn ring_and_grid_labels_give_shortest_paths() {
    for nodes in 3..=24 {
        let ring = format!("kind = 'ring', nodes = {nodes}");
        let safe = network(&ring, "interval");
        assert_free(&safe);
        assert_eq!(Stretch::measure(&safe).unwrap().worst, 1.0);
        assert_eq!(prove(&network(&ring, "interval;router.vcs=1")).unwrap().is_sound(), nodes < 4);
        let tree = network(&ring, "interval;routing.labelling=tree");
        assert_eq!(Stretch::measure(&tree).unwrap().worst, f64::from(nodes - 1));
    }
    for size in ["[6, 6]", "[2, 5]", "[3, 2, 4]"] {
        let grid = network(&format!("kind = 'mesh', size = {size}"), "interval");
        assert_free(&grid);
        assert_eq!((Stretch::measure(&grid).unwrap().worst, grid.routes.vcs), (1.0, 1));
    }
    assert_eq!(routes(&network(MESH, "interval"), 0, 5), [[0, 4, 5]], "y comes first");
}

/// For each router and each neighbour, the destinations that it sends there.
fn destinations_by_link(network: &Network) -> BTreeMap<(u32, u32), Vec<u32>> {
    let mut links: BTreeMap<_, Vec<u32>> = BTreeMap::new();
    for route in all_routes(network) {
        links.entry((route[0], route[1])).or_default().extend(route.last());
    }
    links
}

/// Whether each link serves an interval of `labels` that does not wrap round. A router's own label
/// may lie in one, since the router tests for that first.
fn is_linear(links: &BTreeMap<(u32, u32), Vec<u32>>, labels: &[u32]) -> bool {
    links.iter().all(|(&(router, _), destinations)| {
        let served = || destinations.iter().map(|&to| labels[to as usize]);
        let interval = served().min().unwrap()..=served().max().unwrap();
        let own = usize::from(interval.contains(&labels[router as usize]));
        interval.count() == destinations.len() + own
    })
}

#[test]
fn the_grid_scheme_is_linear_and_the_ring_scheme_is_not() {
    for (topology, labelling, linear) in [
        ("kind = 'mesh', size = [6, 6]", Labelling::Grid, true),
        ("kind = 'mesh', size = [3, 2, 4]", Labelling::Grid, true),
        ("kind = 'ring', nodes = 8", Labelling::Ring, false),
    ] {
        let network = network(topology, "interval");
        let labels = Labels::new(&network.topology, labelling, NodeId(0)).unwrap().of_node;
        assert_eq!(is_linear(&destinations_by_link(&network), &labels), linear, "{topology}");
    }
}

fn permutations(count: u32) -> Vec<Vec<u32>> {
    (0..count).fold(vec![Vec::new()], |shorter, new| {
        let with_new = |old: Vec<u32>| {
            (0..=old.len()).map(move |at| [&old[..at], &[new], &old[at..]].concat())
        };
        shorter.into_iter().flat_map(with_new).collect()
    })
}

#[test]
fn no_labelling_of_a_tree_with_three_legs_of_two_links_is_linear() {
    // A tree has one route for each pair, so only the labels are open to choice.
    let linear_among_all = |links: &str| {
        let tree = network(&format!("kind = 'graph', links = [{links}]"), "interval");
        assert_free(&tree);
        let (links, all) =
            (destinations_by_link(&tree), permutations(tree.topology.nodes.len() as u32));
        (all.iter().filter(|labels| is_linear(&links, labels)).count(), all.len())
    };
    let one_leg_short = "[0,1], [1,2], [0,3], [3,4], [0,5]";
    assert!(linear_among_all(one_leg_short).0 > 0);
    assert_eq!(linear_among_all(&format!("{one_leg_short}, [5,6]")), (0, 5040));
}
