//! The structure of a network: a directed multigraph of switching nodes, with endpoints attached.

mod crossbar;
mod distances;
mod families;
mod graph;
pub mod grid;
pub(crate) mod keys;
pub mod kus;
mod lookup;
mod shapes;

use std::sync::Arc;

use crate::error::within;
use crate::faults::Damage;
use crate::spec::Spec;
use crate::{EndpointId, Error, LinkId, NodeId, Result, limits};

pub use distances::UNREACHABLE;
pub use grid::{Grid, Heading};
pub use lookup::{Directory, Reference};

/// Builds the topology of one `topology.kind`.
type Builder = fn(&Spec) -> Result<Topology>;

const KINDS: &[(&str, Builder)] = &[
    ("mesh", grid::mesh),
    ("torus", grid::torus),
    ("ring", grid::ring),
    ("hypercube", grid::hypercube),
    ("star", shapes::star),
    ("tree", shapes::tree),
    ("complete", shapes::complete),
    ("crossbar", crossbar::build),
    ("kus", kus::build),
    ("graph", graph::build),
];

#[derive(Clone, Debug)]
pub struct Topology {
    pub family: Family,
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
    pub endpoints: Vec<Endpoint>,
    /// What `[faults]` has taken out, if anything. `family` still tells the healthy shape.
    pub damage: Option<Arc<Damage>>,
}

/// What routing algorithms and pictures may know of a topology beyond its graph.
#[derive(Clone, Debug)]
pub enum Family {
    Grid(Grid),
    Crossbar,
    Kus(kus::Kus),
    Graph,
}

#[derive(Clone, Debug)]
pub struct Node {
    /// A Verilog identifier: the name of the node's instance.
    pub name: String,
    pub role: Role,
    /// The link on each input port.
    pub inputs: Vec<LinkId>,
    /// The link on each output port.
    pub outputs: Vec<LinkId>,
    /// Where pictures put the node. It counts only if every node has the same kind of place.
    pub place: Option<Place>,
}

/// A hint for pictures.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    /// A point, in any unit, with y upwards.
    At(f64, f64),
    /// A row, counted from the top.
    Row(u32),
}

/// What a node is called. All roles are the same circuit with different port counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Router,
    Switch,
    Multiplexer,
    Demultiplexer,
}

/// One end of a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Terminal {
    Port(NodeId, u8),
    Endpoint(EndpointId),
}

impl Terminal {
    pub fn node(self) -> Option<NodeId> {
        match self {
            Self::Port(node, _) => Some(node),
            Self::Endpoint(_) => None,
        }
    }

    pub fn port(self) -> Option<u8> {
        match self {
            Self::Port(_, port) => Some(port),
            Self::Endpoint(_) => None,
        }
    }

    pub fn endpoint(self) -> Option<EndpointId> {
        match self {
            Self::Port(..) => None,
            Self::Endpoint(endpoint) => Some(endpoint),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Link {
    pub from: Terminal,
    pub to: Terminal,
    /// The direction of travel, in a grid.
    pub heading: Option<Heading>,
    /// Extra registers on this link, in place of `router.link_stages`.
    pub stages: Option<u32>,
    /// The length that shortest paths go by: 1 or more.
    pub weight: u32,
}

impl Link {
    /// The two nodes that the link joins, unless it is an injection or ejection link.
    pub fn nodes(&self) -> Option<(NodeId, NodeId)> {
        Some((self.from.node()?, self.to.node()?))
    }
}

#[derive(Clone, Debug)]
pub struct Endpoint {
    /// A Verilog identifier: part of the names of the endpoint's ports.
    pub name: String,
    /// The link into the network. A receive-only endpoint has none.
    pub injection: Option<LinkId>,
    /// The link out of the network. A send-only endpoint has none.
    pub ejection: Option<LinkId>,
    /// Passive endpoints exchange packets only with the others, never among themselves.
    pub passive: bool,
    pub guard: Guard,
}

/// Limits that the circuit enforces on an endpoint, so that it cannot harm the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Guard {
    /// A longer packet is closed at this length and flagged, and the rest is dropped.
    pub max_packet_flits: Option<u32>,
    /// The most cycles, over one packet, for which the endpoint may keep the network waiting. A
    /// source's packet is then closed and flagged; the rest of a sink's packet is thrown away.
    pub stall_cycles: Option<u32>,
    /// The fewest cycles from the start of one packet to the start of the next.
    pub min_interval: Option<u32>,
}

impl Endpoint {
    /// Whether the topology is meant to carry packets from this endpoint to `other`.
    pub fn may_address(&self, other: &Self) -> bool {
        self.injection.is_some() && other.ejection.is_some() && !(self.passive && other.passive)
    }
}

impl Topology {
    pub fn build(spec: &Spec) -> Result<Self> {
        let kind = &spec.topology.kind;
        let kinds = || KINDS.iter().chain(families::KINDS);
        let (_, build) = kinds().find(|(name, _)| name == kind).ok_or_else(|| {
            Error::unknown("topology.kind", "topology", kind, kinds().map(|(name, _)| *name))
        })?;
        let topology = build(spec)?;
        topology.check_limits()?;
        Ok(topology)
    }

    pub fn new(family: Family) -> Self {
        Self { family, nodes: Vec::new(), links: Vec::new(), endpoints: Vec::new(), damage: None }
    }

    pub fn add_node(&mut self, name: String, role: Role) -> NodeId {
        self.nodes.push(Node { name, role, inputs: Vec::new(), outputs: Vec::new(), place: None });
        NodeId::new(self.nodes.len() - 1)
    }

    /// Adds an endpoint that is not linked to anything yet.
    pub fn add_endpoint(&mut self) -> EndpointId {
        let name = format!("ep{}", self.endpoints.len());
        self.endpoints.push(Endpoint {
            name,
            injection: None,
            ejection: None,
            passive: false,
            guard: Guard::default(),
        });
        EndpointId::new(self.endpoints.len() - 1)
    }

    /// Adds an endpoint that sends to and receives from `node`.
    pub fn attach_endpoint(&mut self, node: NodeId) -> EndpointId {
        let endpoint = self.add_endpoint();
        self.inject(endpoint, node);
        self.eject(node, endpoint);
        endpoint
    }

    /// Links the next free output port of `from` to the next free input port of `to`.
    pub fn connect(&mut self, from: NodeId, to: NodeId) -> &mut Link {
        let ends = (self.next_output(from), self.next_input(to));
        self.add_link(ends.0, ends.1)
    }

    /// Links two nodes in both directions.
    pub fn join(&mut self, a: NodeId, b: NodeId) {
        self.connect(a, b);
        self.connect(b, a);
    }

    /// Gives each of `nodes` `count` endpoints.
    pub fn attach_endpoints(&mut self, nodes: impl IntoIterator<Item = NodeId>, count: u32) {
        for node in nodes {
            for _ in 0..count {
                self.attach_endpoint(node);
            }
        }
    }

    pub fn inject(&mut self, endpoint: EndpointId, node: NodeId) {
        self.endpoints[endpoint.index()].injection = Some(self.next_link());
        let port = self.next_input(node);
        self.add_link(Terminal::Endpoint(endpoint), port);
    }

    pub fn eject(&mut self, node: NodeId, endpoint: EndpointId) {
        self.endpoints[endpoint.index()].ejection = Some(self.next_link());
        let port = self.next_output(node);
        self.add_link(port, Terminal::Endpoint(endpoint));
    }

    fn next_link(&self) -> LinkId {
        LinkId::new(self.links.len())
    }

    fn next_input(&mut self, node: NodeId) -> Terminal {
        let link = self.next_link();
        let inputs = &mut self.nodes[node.index()].inputs;
        inputs.push(link);
        Terminal::Port(node, (inputs.len() - 1) as u8)
    }

    fn next_output(&mut self, node: NodeId) -> Terminal {
        let link = self.next_link();
        let outputs = &mut self.nodes[node.index()].outputs;
        outputs.push(link);
        Terminal::Port(node, (outputs.len() - 1) as u8)
    }

    fn add_link(&mut self, from: Terminal, to: Terminal) -> &mut Link {
        self.links.push(Link { from, to, heading: None, stages: None, weight: 1 });
        self.links.last_mut().expect("a link was just added")
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }

    pub fn link(&self, id: LinkId) -> &Link {
        &self.links[id.index()]
    }

    pub fn endpoint(&self, id: EndpointId) -> &Endpoint {
        &self.endpoints[id.index()]
    }

    pub fn node_ids(&self) -> impl ExactSizeIterator<Item = NodeId> + Clone + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    pub fn link_ids(&self) -> impl ExactSizeIterator<Item = LinkId> + Clone + use<> {
        (0..self.links.len() as u32).map(LinkId)
    }

    pub fn endpoint_ids(&self) -> impl ExactSizeIterator<Item = EndpointId> + Clone + use<> {
        (0..self.endpoints.len() as u32).map(EndpointId)
    }

    /// The links from `node` to other nodes, each with the node that it leads to.
    pub fn neighbours(&self, node: NodeId) -> impl Iterator<Item = (LinkId, NodeId)> {
        let outputs = self.node(node).outputs.iter();
        outputs.filter_map(|&link| Some((link, self.link(link).to.node()?)))
    }

    /// The links into `node` from other nodes, each with the node that it comes from.
    pub fn feeders(&self, node: NodeId) -> impl Iterator<Item = (LinkId, NodeId)> {
        let inputs = self.node(node).inputs.iter();
        inputs.filter_map(|&link| Some((link, self.link(link).from.node()?)))
    }

    /// The links from `node` to its endpoints.
    pub fn ejections(&self, node: NodeId) -> impl Iterator<Item = LinkId> {
        let outputs = self.node(node).outputs.iter().copied();
        outputs.filter(|&link| self.link(link).to.node().is_none())
    }

    /// The node that `endpoint` sends into.
    pub fn entry(&self, endpoint: EndpointId) -> Option<NodeId> {
        self.link(self.endpoint(endpoint).injection?).to.node()
    }

    /// The node that `endpoint` receives from.
    pub fn exit(&self, endpoint: EndpointId) -> Option<NodeId> {
        self.link(self.endpoint(endpoint).ejection?).from.node()
    }

    pub fn terminal_name(&self, terminal: Terminal) -> &str {
        match terminal {
            Terminal::Port(node, _) => &self.node(node).name,
            Terminal::Endpoint(endpoint) => &self.endpoint(endpoint).name,
        }
    }

    /// A link in the user's names, such as `r0_0 -> r1_0`.
    pub fn link_name(&self, id: LinkId) -> String {
        let link = self.link(id);
        format!("{} -> {}", self.terminal_name(link.from), self.terminal_name(link.to))
    }

    pub fn grid(&self) -> Option<&Grid> {
        match &self.family {
            Family::Grid(grid) => Some(grid),
            _ => None,
        }
    }

    fn check_limits(&self) -> Result<()> {
        check_size("topology", self.nodes.len() as u64, self.endpoints.len() as u64)?;
        for node in &self.nodes {
            let ports = node.inputs.len().max(node.outputs.len());
            if ports > limits::PORTS as usize {
                return Err(Error::at("topology", format!("{} has {ports} ports", node.name))
                    .help(format!("the limit is {} ports a node", limits::PORTS)));
            }
        }
        Ok(())
    }
}

/// Refuses a network past the size limits. Builders call it before they allocate anything.
pub fn check_size(key: &str, routers: u64, endpoints: u64) -> Result<()> {
    for (count, limit, what) in
        [(routers, limits::ROUTERS, "routers"), (endpoints, limits::ENDPOINTS, "endpoints")]
    {
        if count > u64::from(limit) {
            return Err(Error::at(key, format!("`{key}` asks for more than {limit} {what}"))
                .help(format!("make the network smaller: the limit is {limit} {what}")));
        }
    }
    Ok(())
}

/// Checks `topology.endpoints_per_router`, and the size of the network that it makes.
fn endpoints_per_router(key: &str, routers: u64, count: Option<u32>) -> Result<u32> {
    let count = within("topology.endpoints_per_router", count.unwrap_or(1), 1..=limits::PORTS)?;
    check_size(key, routers, routers.saturating_mul(count.into()))?;
    Ok(count)
}
