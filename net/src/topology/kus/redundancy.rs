//! How many disjoint paths join each class of pair, and which parts some pair cannot do without.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use petgraph::algo::ford_fulkerson;
use petgraph::graph::{DiGraph, NodeIndex};

use super::cost::is_channel;
use crate::topology::{Link, Node, Role, Terminal};
use crate::{EndpointId, LinkId, NodeId, Topology};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PairClass {
    ActiveToActive,
    ActiveToPassive,
    PassiveToActive,
}

impl PairClass {
    pub fn name(self) -> &'static str {
        match self {
            Self::ActiveToActive => "active to active",
            Self::ActiveToPassive => "active to passive",
            Self::PassiveToActive => "passive to active",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Redundancy {
    pub class: PairClass,
    /// Ordered pairs of distinct endpoints.
    pub pairs: u64,
    /// The fewest and the most paths of a pair that share no channel and no switch.
    pub fewest_paths: u32,
    pub most_paths: u32,
    /// The nodes and the channels that lie on every path of some pair.
    pub critical_nodes: Vec<NodeId>,
    pub critical_channels: Vec<LinkId>,
}

/// The classes that have any pair. The topology must be a KUS, whose graph has no cycle.
pub fn redundancy(topology: &Topology) -> Vec<Redundancy> {
    use PairClass::*;
    let classes = [ActiveToActive, ActiveToPassive, PassiveToActive].into_iter();
    classes.map(|class| survey(topology, class)).filter(|found| found.pairs > 0).collect()
}

fn survey(topology: &Topology, class: PairClass) -> Redundancy {
    let (mut pairs, mut fewest_paths, mut most_paths) = (0, u32::MAX, 0);
    let mut nodes = FixedBitSet::with_capacity(topology.nodes.len());
    let mut links = FixedBitSet::with_capacity(topology.links.len());
    let inward = class == PairClass::PassiveToActive;
    let node_after = |link: &LinkId| topology.link(*link).to.node();
    for active in topology.endpoint_ids().filter(|&id| !topology.endpoint(id).passive) {
        for (other, paths) in topology.endpoint_ids().zip(paths_of(topology, active, inward)) {
            let ends = [active, other].map(|id| topology.endpoint(id));
            let is_pair = ends[usize::from(inward)].may_address(ends[usize::from(!inward)]);
            if !is_pair
                || other == active
                || ends[1].passive == (class == PairClass::ActiveToActive)
            {
                continue;
            }
            let count =
                if paths.len() > 1 { disjoint(topology, &paths) } else { paths.len() as u32 };
            pairs += 1;
            (fewest_paths, most_paths) = (fewest_paths.min(count), most_paths.max(count));
            let Some((first, others)) = paths.split_first() else { continue };
            for link in first {
                if others.iter().all(|path| path.contains(link)) {
                    links.insert(link.index());
                }
                let is_on =
                    |node, path: &[LinkId]| path.iter().any(|l| node_after(l) == Some(node));
                let node = node_after(link).filter(|&n| others.iter().all(|path| is_on(n, path)));
                nodes.extend(node.map(NodeId::index));
            }
        }
    }
    let channels = links.ones().map(LinkId::new).filter(|&link| is_channel(topology, link));
    Redundancy {
        class,
        pairs,
        fewest_paths,
        most_paths,
        critical_nodes: nodes.ones().map(NodeId::new).collect(),
        critical_channels: channels.collect(),
    }
}

/// For each endpoint, every path from `active` to it, or from it to `active` if `inward`.
fn paths_of(topology: &Topology, active: EndpointId, inward: bool) -> Vec<Vec<Vec<LinkId>>> {
    let far_end = |link: &Link| if inward { link.from } else { link.to };
    let onward: fn(&Node) -> &Vec<LinkId> =
        if inward { |node| &node.inputs } else { |node| &node.outputs };
    let endpoint = topology.endpoint(active);
    let start = if inward { endpoint.ejection } else { endpoint.injection };
    let mut paths = vec![Vec::new(); topology.endpoints.len()];
    let mut pending: Vec<(LinkId, usize)> = start.map(|link| (link, 0)).into_iter().collect();
    let mut path = Vec::new();
    while let Some((link, depth)) = pending.pop() {
        path.truncate(depth);
        path.push(link);
        match far_end(topology.link(link)) {
            Terminal::Endpoint(other) => paths[other.index()].push(path.clone()),
            Terminal::Port(node, _) => {
                pending.extend(onward(topology.node(node)).iter().map(|&next| (next, depth + 1)));
            }
        }
    }
    paths
}

/// The maximum flow over one pair's `paths`, with room for one path in each channel and switch.
fn disjoint(topology: &Topology, paths: &[Vec<LinkId>]) -> u32 {
    let room = |is_scarce: bool| if is_scarce { 1 } else { paths.len() as u32 };
    let mut graph = DiGraph::<(), u32>::new();
    let (source, sink) = (graph.add_node(()), graph.add_node(()));
    let mut halves: BTreeMap<NodeId, [NodeIndex; 2]> = BTreeMap::new();
    for &id in paths.iter().flatten() {
        let link = topology.link(id);
        let [from, to] = [link.from, link.to].map(|end| {
            let node = end.node()?;
            Some(*halves.entry(node).or_insert_with(|| {
                let [inward, outward] = [graph.add_node(()), graph.add_node(())];
                graph.add_edge(inward, outward, room(topology.node(node).role == Role::Switch));
                [inward, outward]
            }))
        });
        let (from, to) = (from.map_or(source, |half| half[1]), to.map_or(sink, |half| half[0]));
        graph.update_edge(from, to, room(is_channel(topology, id)));
    }
    ford_fulkerson(&graph, source, sink).0
}
