//! What the algorithms for any graph share: a header that holds the destination's id, and a table
//! with one step for each node and destination.

use indexmap::IndexSet;

use crate::ids::bits_for;
use crate::routing::{Arrival, Choices, Field, Layout, Routing};
use crate::{EndpointId, Error, LinkId, NodeId, Result, Topology, limits};

/// An output port and a class.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Step {
    pub port: u8,
    pub class: u8,
}

impl Step {
    pub const NONE: Self = Self { port: u8::MAX, class: 0 };

    pub fn onto(topology: &Topology, link: LinkId, class: u8) -> Self {
        Self { port: topology.link(link).from.port().expect("a step leaves a node"), class }
    }

    pub fn link(self, topology: &Topology, node: NodeId) -> Option<LinkId> {
        topology.node(node).outputs.get(usize::from(self.port)).copied()
    }
}

/// One step for each destination and node.
#[derive(Clone)]
pub(super) struct Steps {
    nodes: usize,
    steps: Vec<Step>,
}

impl Steps {
    pub fn new(topology: &Topology) -> Self {
        let nodes = topology.nodes.len();
        Self { nodes, steps: vec![Step::NONE; nodes * topology.endpoints.len()] }
    }

    pub fn to(&self, destination: EndpointId) -> &[Step] {
        &self.steps[destination.index() * self.nodes..][..self.nodes]
    }

    pub fn to_mut(&mut self, destination: EndpointId) -> &mut [Step] {
        &mut self.steps[destination.index() * self.nodes..][..self.nodes]
    }
}

/// Refuses a network whose tables, with an entry for every destination, would be too large.
pub(super) fn check_table_size(topology: &Topology) -> Result<()> {
    let inputs: usize = topology.nodes.iter().map(|node| node.inputs.len()).sum();
    let entries = inputs as u64 * topology.endpoints.len().next_power_of_two() as u64;
    if entries > limits::TABLE_ENTRIES {
        let message = format!("the route tables would have {entries} entries");
        return Err(Error::at("routing.algorithm", message).help(format!(
            "the limit is {}: make the network smaller, or use `interval`",
            limits::TABLE_ENTRIES
        )));
    }
    Ok(())
}

/// A rule that decides by the destination's id.
pub(super) trait GraphRule {
    fn route(&self, at: &Arrival, destination: EndpointId, choices: &mut Choices);

    fn classes(&self) -> u32;

    /// The values of the rule's own header field, [`state_field`]. A packet starts with 0.
    fn states(&self) -> u32 {
        1
    }

    /// Whether a packet that enters at `node` is let in.
    fn accepts(&self, node: NodeId, destination: EndpointId) -> bool;

    fn is_escape(&self, _link: LinkId, _class: u32) -> bool {
        true
    }

    fn last_class_takes_spare_vcs(&self) -> bool {
        false
    }
}

/// The field after the destination's id.
pub(super) fn state_field(topology: &Topology, states: u32) -> Field {
    Field { offset: bits_for(topology.endpoints.len() as u32), radix: states }
}

struct OnGraph<R> {
    rule: R,
    layout: Layout,
    destination: Field,
    books: Vec<u32>,
}

/// Makes a routing relation of `rule`.
pub(super) fn on_graph(
    topology: &Topology,
    rule: impl GraphRule + 'static,
) -> Result<Box<dyn Routing>> {
    let mut layout = Layout::default();
    let destination = layout.add("destination", topology.endpoints.len() as u32)?;
    if rule.states() > 1 {
        layout.add("state", rule.states())?;
    }
    let mut known = IndexSet::new();
    let books = topology.endpoint_ids().map(|source| {
        let entry = topology.entry(source);
        let refuses = |&to: &EndpointId| entry.is_some_and(|node| !rule.accepts(node, to));
        known.insert_full(topology.endpoint_ids().filter(refuses).collect::<Vec<_>>()).0 as u32
    });
    let books = books.collect();
    Ok(Box::new(OnGraph { rule, layout, destination, books }))
}

impl<R: GraphRule> Routing for OnGraph<R> {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn here(&self, _node: NodeId) -> u32 {
        0
    }

    fn header(&self, topology: &Topology, source: EndpointId, to: EndpointId) -> Option<u32> {
        self.rule.accepts(topology.entry(source)?, to).then(|| self.destination.put(to.0))
    }

    fn book(&self, source: EndpointId) -> u32 {
        self.books[source.index()]
    }

    fn names_endpoints(&self) -> bool {
        true
    }

    fn classes(&self) -> u32 {
        self.rule.classes()
    }

    fn is_escape(&self, link: LinkId, class: u32) -> bool {
        self.rule.is_escape(link, class)
    }

    fn last_class_takes_spare_vcs(&self) -> bool {
        self.rule.last_class_takes_spare_vcs()
    }

    fn route(&self, at: &Arrival, choices: &mut Choices) {
        self.rule.route(at, EndpointId(self.destination.get(at.header)), choices);
    }
}

/// A rule that needs nothing but the node and the destination.
pub(super) struct NextHops {
    pub steps: Steps,
    pub classes: u32,
}

impl GraphRule for NextHops {
    fn route(&self, at: &Arrival, destination: EndpointId, choices: &mut Choices) {
        let step = self.steps.to(destination)[at.node.index()];
        choices.offer(step.link(at.topology, at.node), step.class.into());
    }

    fn classes(&self) -> u32 {
        self.classes
    }

    fn accepts(&self, node: NodeId, destination: EndpointId) -> bool {
        self.steps.to(destination)[node.index()] != Step::NONE
    }
}

/// Spreads routes over equally good links, one destination after another.
pub(super) struct Balance {
    /// The routes on each link so far.
    loads: Vec<u64>,
    /// The endpoints that send into each node.
    sources: Vec<u64>,
}

impl Balance {
    pub fn new(topology: &Topology) -> Self {
        let mut sources = vec![0; topology.nodes.len()];
        let entries = topology.endpoint_ids().filter_map(|source| topology.entry(source));
        entries.for_each(|node| sources[node.index()] += 1);
        Self { loads: vec![0; topology.links.len()], sources }
    }

    /// The routes to one destination that start at each node.
    pub fn sources(&self) -> Vec<u64> {
        self.sources.clone()
    }

    pub fn load(&self, link: LinkId) -> u64 {
        self.loads[link.index()]
    }

    pub fn add(&mut self, link: LinkId, routes: u64) {
        self.loads[link.index()] += routes;
    }

    pub fn busiest(&self) -> u64 {
        self.loads.iter().copied().max().unwrap_or(0)
    }
}
