//! `up-down`: any number of hops towards a root, then any number away from it.
//!
//! With two-way links each link is either up or down, and one class is enough. A one-way link can
//! be both, and then the two phases get a class each. Each strongly connected part has its own
//! root, and a packet that enters a part starts afresh.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Context;
use super::next_hops::{Balance, GraphRule, Step, Steps, check_table_size, on_graph};
use crate::routing::{Arrival, Choices, Routing};
use crate::topology::{Directory, Reference, UNREACHABLE};
use crate::{EndpointId, LinkId, NodeId, Result, Topology};

const UP: usize = 0;
const DOWN: usize = 1;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct UpDownOptions {
    /// The router at the top. Default: the one nearest to all others; in a mesh with faults, a corner.
    root: Option<Reference>,
}

#[derive(Clone, Copy, Default)]
struct Slope {
    up: bool,
    down: bool,
    leaves_part: bool,
}

impl Slope {
    /// Whether a packet in phase `before` may take the link and be in phase `after`.
    fn allows(self, before: usize, after: usize) -> bool {
        if after == DOWN { self.down } else { self.leaves_part || self.up && before == UP }
    }
}

struct UpDown {
    slopes: Vec<Slope>,
    /// For each phase.
    steps: [Steps; 2],
    classes: u32,
}

impl GraphRule for UpDown {
    fn route(&self, at: &Arrival, destination: EndpointId, choices: &mut Choices) {
        let descends = at.class == Some(self.classes - 1) && self.slopes[at.link.index()].down;
        let step = self.steps[usize::from(descends)].to(destination)[at.node.index()];
        choices.offer(step.link(at.topology, at.node), step.class.into());
    }

    fn classes(&self) -> u32 {
        self.classes
    }

    fn accepts(&self, node: NodeId, destination: EndpointId) -> bool {
        self.steps[UP].to(destination)[node.index()] != Step::NONE
    }
}

impl UpDown {
    /// For each node and phase, the weight of the lightest legal path to `exit`.
    fn distances(&self, topology: &Topology, exit: NodeId) -> Vec<[u64; 2]> {
        let mut distances = vec![[UNREACHABLE; 2]; topology.nodes.len()];
        distances[exit.index()] = [0, 0];
        let mut nearest = BinaryHeap::from([UP, DOWN].map(|phase| Reverse((0, exit, phase))));
        while let Some(Reverse((distance, node, after))) = nearest.pop() {
            for (link, from) in topology.feeders(node) {
                let through = distance + u64::from(topology.link(link).weight);
                for before in [UP, DOWN] {
                    let known = &mut distances[from.index()][before];
                    if through < *known && self.slopes[link.index()].allows(before, after) {
                        *known = through;
                        nearest.push(Reverse((through, from, before)));
                    }
                }
            }
        }
        distances
    }

    fn add_destination(&mut self, net: &Topology, to: EndpointId, balance: &mut Balance) {
        let Some((exit, ejection)) = net.exit(to).zip(net.endpoint(to).ejection) else { return };
        let distances = self.distances(net, exit);
        let distance = |node: NodeId, phase: usize| distances[node.index()][phase];
        let mut states: Vec<_> = net.node_ids().flat_map(|at| [(at, UP), (at, DOWN)]).collect();
        states.retain(|&(node, phase)| distance(node, phase) != UNREACHABLE);
        states.sort_by_key(|&(node, phase)| Reverse(distance(node, phase)));
        let mut routes = [balance.sources(), vec![0; net.nodes.len()]];
        for (node, phase) in states {
            let hops = net
                .neighbours(node)
                .flat_map(|(link, next)| [UP, DOWN].map(|after| (link, next, after)));
            let closer = hops.filter(|&(link, next, after)| {
                let rest = distance(next, after).saturating_add(net.link(link).weight.into());
                self.slopes[link.index()].allows(phase, after) && rest == distance(node, phase)
            });
            let step = match closer.min_by_key(|&(link, ..)| balance.load(link)) {
                Some((link, next, after)) => {
                    balance.add(link, routes[phase][node.index()]);
                    routes[after][next.index()] += routes[phase][node.index()];
                    Step::onto(net, link, after.min(self.classes as usize - 1) as u8)
                }
                None => Step::onto(net, ejection, 0),
            };
            self.steps[phase].to_mut(to)[node.index()] = step;
        }
    }
}

fn slopes(topology: &Topology, chosen: Option<NodeId>) -> Vec<Slope> {
    let mut slopes = vec![Slope { leaves_part: true, ..Slope::default() }; topology.links.len()];
    for part in topology.strong_parts().into_iter().filter(|part| part.len() > 1) {
        let root = chosen.filter(|root| part.contains(root));
        // From a corner this is nearly a turn model, with four times the throughput of the centre.
        let is_mesh = topology.damage.is_some() && topology.grid().is_some_and(|grid| !grid.wraps);
        let root = root.or(part.last().copied().filter(|_| is_mesh));
        let root = root.unwrap_or_else(|| topology.centre(&part));
        let (to_root, from_root) = (topology.hops_to(root), topology.hops_from(root));
        let rank = |hops: &[u64], node: NodeId| (hops[node.index()], node);
        for &from in &part {
            let inside = |(_, to): &(LinkId, NodeId)| part.binary_search(to).is_ok();
            for (link, to) in topology.neighbours(from).filter(inside) {
                let up = rank(&to_root, to) < rank(&to_root, from);
                let down = rank(&from_root, to) > rank(&from_root, from);
                slopes[link.index()] = Slope { up, down, leaves_part: false };
            }
        }
    }
    slopes
}

pub(super) fn build(context: &Context) -> Result<Box<dyn Routing>> {
    let UpDownOptions { root } = context.options()?;
    let topology = context.topology;
    check_table_size(topology)?;
    let root = root.map(|root| Directory::new(topology).node_at("routing.root", &root));
    let slopes = slopes(topology, root.transpose()?);
    let classes = 1 + u32::from(slopes.iter().any(|slope| slope.up && slope.down));
    let mut rule = UpDown { slopes, steps: [UP, DOWN].map(|_| Steps::new(topology)), classes };
    let mut balance = Balance::new(topology);
    topology.endpoint_ids().for_each(|to| rule.add_destination(topology, to, &mut balance));
    on_graph(topology, rule)
}
