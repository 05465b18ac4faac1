//! Paths that share no link.

use std::collections::VecDeque;

use crate::{LinkId, NodeId, Topology};

/// For each number of paths from 1 to the most that there are, that many link-disjoint paths
/// between two distinct nodes, with the fewest hops in all.
pub fn disjoint_paths(topology: &Topology, from: NodeId, to: NodeId) -> Vec<Vec<Vec<LinkId>>> {
    let (mut used, mut sets) = (vec![false; topology.links.len()], Vec::new());
    while from != to && augment(topology, from, to, &mut used) {
        let mut left = used.clone();
        let path = || {
            let (mut node, mut links) = (from, Vec::new());
            while node != to {
                let (link, next) =
                    topology.neighbours(node).find(|(link, _)| left[link.index()])?;
                (left[link.index()], node) = (false, next);
                links.push(link);
            }
            Some(links)
        };
        sets.push(std::iter::from_fn(path).collect());
    }
    sets
}

/// Adds one path to a flow of least cost. It may take back links of the earlier ones.
fn augment(topology: &Topology, from: NodeId, to: NodeId, used: &mut [bool]) -> bool {
    let mut costs = vec![i32::MAX; topology.nodes.len()];
    let mut steps: Vec<Option<(LinkId, NodeId)>> = vec![None; costs.len()];
    costs[from.index()] = 0;
    let mut queue = VecDeque::from([from]);
    while let Some(node) = queue.pop_front() {
        let onward = topology.neighbours(node).filter(|(link, _)| !used[link.index()]);
        let back = topology.feeders(node).filter(|(link, _)| used[link.index()]);
        for (link, next) in onward.chain(back) {
            let cost = costs[node.index()] + if used[link.index()] { -1 } else { 1 };
            if cost < costs[next.index()] {
                (costs[next.index()], steps[next.index()]) = (cost, Some((link, node)));
                queue.push_back(next);
            }
        }
    }
    for (link, _) in std::iter::successors(steps[to.index()], |(_, before)| steps[before.index()]) {
        used[link.index()] ^= true;
    }
    steps[to.index()].is_some()
}
