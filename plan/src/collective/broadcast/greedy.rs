//! Step by step, calls the nodes that have the most work behind them.

use std::cmp::Reverse;

use nocsmith_sim::traffic::Random;
use rand::seq::SliceRandom;

use super::Broadcast;
use super::matching::Matching;
use super::tree::steps_for;
use crate::collective::Schedule;
use crate::graph::Layers;

/// With `shared`, a node counts as work for all its neighbours one layer nearer; without, for one.
pub fn schedule(broadcast: &Broadcast, shared: bool, random: &mut Random) -> Schedule {
    let graph = broadcast.graph;
    let mut informed = vec![broadcast.root];
    let mut schedule = Schedule::default();
    loop {
        informed.shuffle(random);
        let layers = graph.layers(informed.iter().copied());
        if broadcast.members.iter().all(|&member| layers.distance[member] == 0) {
            return schedule;
        }
        let work = work_behind(broadcast, &layers, shared);
        let mut callers = vec![Vec::new(); graph.nodes()];
        for &caller in &informed {
            let waiting = graph.successors(caller).filter(|&next| layers.distance[next] == 1);
            waiting.for_each(|next| callers[next].push(caller));
        }
        let mut frontier: Vec<usize> =
            (0..graph.nodes()).filter(|&node| !callers[node].is_empty()).collect();
        frontier.shuffle(random);
        frontier.sort_by_key(|&node| Reverse(work[node]));
        let mut matching = Matching::new(&callers, broadcast.ports);
        informed.extend(frontier.into_iter().filter(|&node| matching.add(node)));
        schedule.steps.push(matching.calls());
    }
}

/// For each uninformed node, the steps that it would need for the members in the layers beyond it.
fn work_behind(broadcast: &Broadcast, layers: &Layers, shared: bool) -> Vec<Option<usize>> {
    let Layers { order, distance, parent } = layers;
    let mut work = vec![None; distance.len()];
    broadcast.members.iter().for_each(|&member| work[member] = Some(0));
    let mut needs = Vec::new();
    for &node in order.iter().rev().take_while(|&&node| distance[node] > 0) {
        let behind = broadcast.graph.successors(node).filter(|&next| {
            if shared { distance[next] > distance[node] } else { parent[next] == Some(node) }
        });
        needs.extend(behind.filter_map(|next| work[next]));
        needs.sort_unstable();
        work[node] = steps_for(needs.drain(..).rev(), broadcast.ports).or(work[node]);
    }
    work
}
