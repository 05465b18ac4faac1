//! `shortest`: one path of least weight for each pair, on as few classes as the search finds safe.
//!
//! Which of several shortest paths is taken decides both the number of classes and the load on the
//! busiest link, so a few ways to break ties are tried.

use std::cmp::Reverse;

use super::Context;
use super::layers::{self, OpenHop};
use super::next_hops::{Balance, NextHops, Step, Steps, check_table_size, on_graph};
use crate::routing::Routing;
use crate::topology::UNREACHABLE;
use crate::{EndpointId, LinkId, NodeId, Result, Topology};

#[derive(Clone, Copy)]
enum Tie {
    LeastLoaded,
    /// On a grid that is wired dimension by dimension, this is dimension order.
    LowestPort,
    /// The other dimension order, which suits some faults better.
    HighestPort,
    /// On a mesh, however it is numbered, this is a turn model.
    TowardsCorner,
}

struct Attempt {
    tie: Tie,
    steps: Steps,
    open: Vec<Vec<OpenHop>>,
    balance: Balance,
}

impl Attempt {
    /// Adds the sink tree of the next destination. `farthest_first` are the nodes that reach it.
    fn grow(
        &mut self,
        net: &Topology,
        distances: &[u64],
        farthest_first: &[NodeId],
        corner: &[u64],
    ) {
        let destination = EndpointId::new(self.open.len());
        let (mut routes, mut heights) = (self.balance.sources(), vec![0; net.nodes.len()]);
        let mut on_some_path: Vec<bool> = routes.iter().map(|&count| count > 0).collect();
        let (steps, mut open) = (self.steps.to_mut(destination), Vec::new());
        for &node in farthest_first {
            // Hops that no packet can need would cost classes for nothing.
            if !on_some_path[node.index()] {
                continue;
            }
            let cost = |&(link, next): &(LinkId, NodeId)| match self.tie {
                Tie::LeastLoaded => (self.balance.load(link), 0),
                Tie::LowestPort => (0, 0),
                Tie::HighestPort => (0, u32::MAX - link.0),
                Tie::TowardsCorner => (corner[next.index()], next.0),
            };
            let closer = net.closer(node, distances);
            let closer = closer.inspect(|(_, next)| on_some_path[next.index()] = true);
            let Some((link, next)) = closer.min_by_key(cost) else {
                let ejection = net.endpoint(destination).ejection.expect("nodes reach it");
                steps[node.index()] = Step::onto(net, ejection, 0);
                continue;
            };
            steps[node.index()] = Step::onto(net, link, 0);
            self.balance.add(link, routes[node.index()]);
            routes[next.index()] += routes[node.index()];
            heights[next.index()] = heights[next.index()].max(heights[node.index()] + 1);
            open.push(OpenHop { node, link, next, height: heights[node.index()] });
        }
        open.reverse();
        self.open.push(open);
    }
}

pub(super) fn build(context: &Context) -> Result<Box<dyn Routing>> {
    context.no_options()?;
    let topology = context.topology;
    check_table_size(topology)?;
    let from_first = topology.hops_from(NodeId(0));
    let reached = topology.node_ids().filter(|node| from_first[node.index()] != UNREACHABLE);
    let corner = reached.max_by_key(|node| from_first[node.index()]).unwrap_or(NodeId(0));
    let corner = topology.hops_from(corner);

    let for_faults = topology.damage.as_ref().and(topology.grid()).map(|_| Tie::HighestPort);
    let ties =
        [Tie::LeastLoaded, Tie::LowestPort, Tie::TowardsCorner].into_iter().chain(for_faults);
    let attempts = ties.map(|tie| {
        let (steps, balance) = (Steps::new(topology), Balance::new(topology));
        Attempt { tie, steps, open: Vec::new(), balance }
    });
    let mut attempts: Vec<Attempt> = attempts.collect();
    let (mut exit, mut distances, mut nodes) = (None, Vec::new(), Vec::new());
    for destination in topology.endpoint_ids() {
        if exit != topology.exit(destination) {
            exit = topology.exit(destination);
            distances = exit.map_or(Vec::new(), |node| topology.distances_to(node));
            nodes = (0..distances.len()).map(NodeId::new).collect();
            nodes.retain(|node| distances[node.index()] != UNREACHABLE);
            nodes.sort_by_key(|node| Reverse(distances[node.index()]));
        }
        attempts.iter_mut().for_each(|each| each.grow(topology, &distances, &nodes, &corner));
    }
    // Round faults, routes that fit one class crowd a few links: a second buys much throughput.
    let given = context.vcs().unwrap_or(1 + u32::from(topology.damage.is_some()));
    let layered = attempts.into_iter().map(|Attempt { mut steps, open, balance, .. }| {
        let classes = layers::assign(topology, &mut steps, open);
        ((classes.max(given), balance.busiest(), classes), NextHops { steps, classes })
    });
    let (_, best) = layered.min_by_key(|(cost, _)| *cost).expect("there are attempts");
    on_graph(topology, best)
}
