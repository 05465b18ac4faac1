//! The channel dependency graph.

use std::collections::VecDeque;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::Reach;
use crate::ids::ones;
use crate::routing::Decision;
use crate::{LinkId, Network};

/// A link and one of its virtual channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Channel {
    pub link: LinkId,
    pub vc: u32,
}

impl Channel {
    pub fn is_escape(self, network: &Network) -> bool {
        network.routes.exclusive_vcs(self.link) >> self.vc & 1 == 0
    }

    /// The channels that `decision` offers to a packet in this one, ejection channels included.
    pub fn options(self, network: &Network, decision: &Decision) -> impl Iterator<Item = Self> {
        let node = network.topology.link(self.link).to.node().expect("ejection has no decisions");
        decision.candidates.iter().flat_map(move |candidate| {
            let link = network.topology.node(node).outputs[usize::from(candidate.port)];
            ones(candidate.vcs).map(move |vc| Self { link, vc })
        })
    }

    pub fn ejects(self, network: &Network) -> bool {
        network.topology.link(self.link).to.node().is_none()
    }
}

/// The graph over representative virtual channels, which has a cycle exactly if the whole one has.
pub(super) struct Dependencies {
    /// Has a vertex for every channel, used or not.
    pub graph: DiGraph<Channel, ()>,
    /// The channels between nodes that packets use, representatives only.
    pub used: Vec<Channel>,
    /// The size of the whole graph, with every virtual channel.
    pub channels: u64,
    pub dependencies: u64,
    vcs: usize,
}

impl Dependencies {
    pub fn new(network: &Network, reach: &Reach) -> Self {
        let Network { topology, routes, .. } = network;
        let (graph, used, vcs) = (DiGraph::new(), Vec::new(), routes.vcs as usize);
        let mut this = Self { graph, used, channels: 0, dependencies: 0, vcs };
        let all = topology
            .link_ids()
            .flat_map(|link| (0..routes.vcs).map(move |vc| Channel { link, vc }));
        for channel in all.clone() {
            this.graph.add_node(channel);
        }
        let stands = |channel: &Channel| routes.representative(channel.vc) == channel.vc;
        let mut next: Vec<Channel> = Vec::new();
        for channel in all.filter(|c| stands(c) && topology.link(c.link).nodes().is_some()) {
            let mut decisions: Vec<&Decision> = reach
                .used(network, channel.link, channel.vc)
                .map(|(_, decision)| decision)
                .collect();
            if decisions.is_empty() {
                continue;
            }
            decisions.sort_unstable_by_key(|&decision| std::ptr::from_ref(decision));
            decisions.dedup_by_key(|decision| std::ptr::from_ref(*decision));
            next.clear();
            next.extend(decisions.iter().flat_map(|decision| channel.options(network, decision)));
            next.retain(|option| !option.ejects(network));
            next.sort_unstable();
            next.dedup();
            let alike = (0..routes.vcs).filter(|&vc| routes.representative(vc) == channel.vc);
            let alike = alike.count() as u64;
            this.channels += alike;
            this.dependencies += alike * next.len() as u64;
            this.used.push(channel);
            for option in next.iter().filter(|option| stands(option)) {
                this.graph.add_edge(this.vertex(channel), this.vertex(*option), ());
            }
        }
        this
    }

    #[inline]
    pub fn vertex(&self, channel: Channel) -> NodeIndex {
        NodeIndex::new(channel.link.index() * self.vcs + channel.vc as usize)
    }

    /// A short cycle among the channels that `include` accepts, if they have any.
    pub fn shortest_cycle(&self, include: impl Fn(Channel) -> bool) -> Option<Vec<Channel>> {
        let part = self.graph.filter_map(|_, &c| include(c).then_some(c), |_, ()| Some(()));
        short_cycle(&part)
    }
}

/// The shortest cycle through any of a few vertices that lie on one.
pub(super) fn short_cycle(graph: &DiGraph<Channel, ()>) -> Option<Vec<Channel>> {
    const STARTS: usize = 32;
    let mut cyclic: Vec<NodeIndex> = kosaraju_scc(graph)
        .into_iter()
        .filter(|part| part.len() > 1 || graph.contains_edge(part[0], part[0]))
        .flatten()
        .collect();
    cyclic.sort_unstable();
    let cycles = cyclic.into_iter().take(STARTS).filter_map(|start| cycle_through(graph, start));
    cycles.min_by_key(Vec::len)
}

fn cycle_through(graph: &DiGraph<Channel, ()>, start: NodeIndex) -> Option<Vec<Channel>> {
    let mut parents = vec![None; graph.node_count()];
    let mut queue = VecDeque::from([start]);
    while let Some(vertex) = queue.pop_front() {
        for next in graph.neighbors(vertex) {
            if next == start {
                let back = std::iter::successors(Some(vertex), |at| parents[at.index()]);
                let mut cycle: Vec<Channel> = back.map(|at| graph[at]).collect();
                cycle.reverse();
                return Some(cycle);
            }
            if parents[next.index()].is_none() {
                parents[next.index()] = Some(vertex);
                queue.push_back(next);
            }
        }
    }
    None
}
