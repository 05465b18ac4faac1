//! The fewest steps in which a message can spread.

use crate::graph::Graph;

/// A lower bound on the steps in which `informed` nodes, each calling up to `ports` others in a
/// step, reach `waiting[d]` more nodes at each distance `d` from 1 up.
///
/// In `t` steps at most `C(t, d) * ports^d` nodes are called at depth `d` below each informed one,
/// and a node lies at least as deep as it is distant. This contains the eccentricity, the logarithm
/// of the size, and the extra step that one port needs for two farthest nodes.
pub fn spreading_steps(informed: usize, ports: usize, waiting: &[usize]) -> usize {
    let Some(farthest) = waiting.iter().rposition(|&count| count > 0) else { return 0 };
    let mut called = vec![informed];
    loop {
        let steps = called.len();
        called.push(0);
        for depth in (1..=steps).rev() {
            called[depth] = called[depth].saturating_add(called[depth - 1].saturating_mul(ports));
        }
        let mut spare = 0usize;
        let mut serves = |depth: usize| {
            let left = spare.saturating_add(called[depth]);
            let left = left.checked_sub(waiting.get(depth).copied().unwrap_or(0));
            left.inspect(|&left| spare = left).is_some()
        };
        if steps >= farthest && (1..=steps).rev().all(&mut serves) {
            return steps;
        }
    }
}

/// A lower bound on the steps in which one node informs `waiting` others, where a few hubs have an
/// end of every link, as the active units of a KUS do. Every call then takes a port of a hub.
pub fn crowded_steps(graph: &Graph, ports: usize, waiting: usize) -> usize {
    let degree = |node: usize| (graph.successors(node).len(), node);
    let mut is_hub = vec![false; graph.nodes()];
    graph.arcs().for_each(|(a, b)| is_hub[degree(a).max(degree(b)).1] = true);
    let hubs = is_hub.iter().filter(|&&hub| hub).count().max(1);
    let grown = |&informed: &usize| Some(informed + ports * informed.min(hubs));
    std::iter::successors(Some(1), grown).take_while(|&informed| informed <= waiting).count()
}

/// How many of `members` lie at each distance, leaving out those at distance 0.
pub fn by_distance(distance: &[u32], members: &[usize]) -> Vec<usize> {
    let mut counts = Vec::new();
    for far in members.iter().map(|&member| distance[member] as usize).filter(|&far| far > 0) {
        counts.resize(counts.len().max(far + 1), 0);
        counts[far] += 1;
    }
    counts
}
