//! Each router's distance and next hop to every other, and two ways to compute them in one place.

use nocsmith_net::topology::UNREACHABLE;
use nocsmith_net::{Network, NodeId, Topology};

#[derive(Clone, Debug)]
pub struct Tables {
    pub(super) rows: Vec<Row>,
}

/// One router's table.
#[derive(Clone, Debug)]
pub(super) struct Row {
    pub distance: Vec<u64>,
    /// It means nothing for the router itself, or where the distance is `UNREACHABLE`.
    pub next: Vec<u32>,
}

impl Row {
    /// A router that knows only itself.
    pub fn alone(routers: usize, own: usize) -> Self {
        let mut distance = vec![UNREACHABLE; routers];
        distance[own] = 0;
        Self { distance, next: vec![own as u32; routers] }
    }

    /// A router that knows only its own links.
    pub fn of_links(topology: &Topology, node: NodeId) -> Self {
        let mut row = Self::alone(topology.nodes.len(), node.index());
        for (link, next) in topology.neighbours(node) {
            row.improve(next.index(), topology.link(link).weight.into(), next.0);
        }
        row
    }

    /// Takes a path to `target` if it is shorter, and returns whether it was.
    #[inline]
    pub fn improve(&mut self, target: usize, distance: u64, next: u32) -> bool {
        let shorter = distance < self.distance[target];
        if shorter {
            (self.distance[target], self.next[target]) = (distance, next);
        }
        shorter
    }

    /// Takes the paths through `pivot` that are shorter, given the pivot's distances.
    pub fn relax(&mut self, pivot: usize, onward: &[u64]) {
        let (first, next) = (self.distance[pivot], self.next[pivot]);
        for (target, rest) in onward.iter().enumerate() {
            self.improve(target, first.saturating_add(*rest), next);
        }
    }
}

impl Tables {
    pub fn distance(&self, from: NodeId, to: NodeId) -> Option<u64> {
        Some(self.rows[from.index()].distance[to.index()]).filter(|&far| far != UNREACHABLE)
    }

    /// The neighbour to which `from` sends packets for another router, if it can reach that one.
    pub fn next(&self, from: NodeId, to: NodeId) -> Option<NodeId> {
        let reachable = from != to && self.distance(from, to).is_some();
        reachable.then(|| NodeId(self.rows[from.index()].next[to.index()]))
    }

    /// The pairs of endpoints of `network` that these tables have no path for.
    pub fn unreachable_pairs(&self, network: &Network) -> usize {
        let (topology, ids) = (&network.topology, || network.topology.endpoint_ids());
        let pairs = ids().flat_map(|from| ids().map(move |to| (from, to)));
        let pairs = pairs.filter(|&(from, to)| network.is_pair(from, to));
        let routers = pairs.filter_map(|(from, to)| topology.entry(from).zip(topology.exit(to)));
        routers.filter(|&(from, to)| self.distance(from, to).is_none()).count()
    }

    pub(super) fn alone(routers: usize) -> Self {
        Self { rows: (0..routers).map(|own| Row::alone(routers, own)).collect() }
    }

    pub(super) fn dijkstra(topology: &Topology) -> Self {
        let mut tables = Self::alone(topology.nodes.len());
        for target in topology.node_ids() {
            let distances = topology.distances_to(target);
            for (node, row) in topology.node_ids().zip(&mut tables.rows) {
                if let Some((_, next)) = topology.closer(node, &distances).next() {
                    row.improve(target.index(), distances[node.index()], next.0);
                }
            }
        }
        tables
    }

    pub(super) fn floyd_warshall(topology: &Topology) -> Self {
        let mut rows: Vec<Row> =
            topology.node_ids().map(|at| Row::of_links(topology, at)).collect();
        for pivot in 0..rows.len() {
            let onward = rows[pivot].distance.clone();
            let reaching = rows.iter_mut().filter(|row| row.distance[pivot] != UNREACHABLE);
            reaching.for_each(|row| row.relax(pivot, &onward));
        }
        Self { rows }
    }
}
