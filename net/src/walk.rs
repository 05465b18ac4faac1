//! The states that packets for one destination can reach, found through the compiled tables.

use crate::ids::ones;
use crate::proof::Channel;
use crate::topology::Terminal;
use crate::{EndpointId, LinkId, Network};

const NONE: u32 = u32::MAX;

/// A packet's head in a channel's buffer.
#[derive(Clone, Copy, Debug)]
pub struct State {
    pub link: LinkId,
    /// A [representative](crate::routing::Routes::representative) virtual channel.
    pub vc: u32,
    pub header: u32,
    /// The entry of the channel's table that the header falls in.
    pub entry: u32,
    /// Whether the packet may leave for its destination from here.
    pub delivers: bool,
    /// Whether it has nowhere to go, or may leave for the wrong endpoint.
    pub strands: bool,
    /// The next state of the same channel.
    sibling: u32,
}

impl State {
    pub fn channel(&self) -> Channel {
        Channel { link: self.link, vc: self.vc }
    }
}

/// A graph of [`State`]s. Its memory is reused from one destination to the next.
pub struct Walk<'a> {
    network: &'a Network,
    /// The states on injection links come first, in the order of their sources.
    pub states: Vec<State>,
    pub sources: Vec<EndpointId>,
    /// The states on injection links: one for each source, then those for its failover paths.
    pub roots: usize,
    successors: Vec<u32>,
    first_successor: Vec<u32>,
    /// For each channel, its latest state.
    latest: Vec<u32>,
    /// The virtual channels that stand for the others.
    representatives: u32,
}

impl<'a> Walk<'a> {
    pub fn new(network: &'a Network) -> Self {
        let routes = &network.routes;
        let standing = (0..routes.vcs).filter(|&vc| routes.representative(vc) == vc);
        Self {
            network,
            states: Vec::new(),
            sources: Vec::new(),
            roots: 0,
            successors: Vec::new(),
            first_successor: Vec::new(),
            latest: vec![NONE; network.topology.links.len() * routes.vcs as usize],
            representatives: standing.fold(0, |mask, vc| mask | 1 << vc),
        }
    }

    /// Finds every state of the packets from `sources` to `destination`. Sources that refuse the
    /// destination are left out.
    pub fn explore(&mut self, sources: impl Iterator<Item = EndpointId>, destination: EndpointId) {
        let Network { topology, routes, .. } = self.network;
        for state in self.states.drain(..) {
            self.latest[state.link.index() * routes.vcs as usize + state.vc as usize] = NONE;
        }
        self.sources.clear();
        self.successors.clear();
        self.first_successor.clear();
        for source in sources {
            let injection = topology.endpoint(source).injection;
            if let Some((link, header)) = injection.zip(self.network.header(source, destination)) {
                self.sources.push(source);
                self.reach(link, 0, header);
            }
        }
        for index in (0..self.sources.len()).take_while(|_| routes.failover.is_some()) {
            let State { link, header, .. } = self.states[index];
            if let Some(field) = self.network.failover_field(self.sources[index], destination) {
                let broken = self.network.broken_paths(self.sources[index], destination);
                for path in (0..field.radix).filter(|path| broken >> path & 1 == 0) {
                    self.reach(link, 0, field.replace(header, path));
                }
            }
        }
        self.roots = self.states.len();
        let mut current = 0;
        while let Some(&State { link, vc, header, .. }) = self.states.get(current) {
            self.first_successor.push(self.successors.len() as u32);
            let node = topology.link(link).to.node().expect("no state lies on an ejection link");
            let entry = routes.entry(node, link, header);
            let decision = routes.decision(link, vc, entry);
            let (mut delivers, mut strands) = (false, decision.candidates.is_empty());
            for candidate in &decision.candidates {
                let next = topology.node(node).outputs[usize::from(candidate.port)];
                if let Terminal::Endpoint(endpoint) = topology.link(next).to {
                    delivers |= endpoint == destination;
                    strands |= endpoint != destination;
                    continue;
                }
                for vc in ones(candidate.vcs & self.representatives) {
                    let successor = self.reach(next, vc, decision.rewrite.apply(header));
                    self.successors.push(successor);
                }
            }
            let state = &mut self.states[current];
            (state.entry, state.delivers, state.strands) = (entry, delivers, strands);
            current += 1;
        }
        self.first_successor.push(self.successors.len() as u32);
    }

    #[inline]
    fn reach(&mut self, link: LinkId, vc: u32, header: u32) -> u32 {
        let latest =
            &mut self.latest[link.index() * self.network.routes.vcs as usize + vc as usize];
        let mut known = *latest;
        while let Some(state) = self.states.get(known as usize) {
            if state.header == header {
                return known;
            }
            known = state.sibling;
        }
        let sibling = std::mem::replace(latest, self.states.len() as u32);
        let (entry, delivers, strands) = (0, false, false);
        self.states.push(State { link, vc, header, entry, delivers, strands, sibling });
        *latest
    }

    /// The states that can follow `state`.
    #[inline]
    pub fn successors(&self, state: usize) -> &[u32] {
        let range = self.first_successor[state] as usize..self.first_successor[state + 1] as usize;
        &self.successors[range]
    }

    /// The states, each after all that can follow it; or else the states of a cycle.
    pub fn successors_first(&self) -> Result<Vec<u32>, Vec<u32>> {
        #[derive(Clone, Copy, PartialEq)]
        enum Mark {
            New,
            Open,
            Done,
        }
        let mut marks = vec![Mark::New; self.states.len()];
        let mut order = Vec::with_capacity(marks.len());
        let mut stack: Vec<(u32, usize)> = Vec::new();
        for root in 0..self.roots as u32 {
            stack.push((root, 0));
            while let Some((state, visited)) = stack.last_mut() {
                let Some(&next) = self.successors(*state as usize).get(*visited) else {
                    marks[*state as usize] = Mark::Done;
                    order.push(*state);
                    stack.pop();
                    continue;
                };
                *visited += 1;
                match marks[next as usize] {
                    Mark::Done => {}
                    Mark::Open => {
                        let open = stack.iter().map(|&(state, _)| state);
                        return Err(open.skip_while(|&state| state != next).collect());
                    }
                    Mark::New => {
                        marks[next as usize] = Mark::Open;
                        stack.push((next, 0));
                    }
                }
            }
        }
        Ok(order)
    }

    /// The first source whose packets can reach a state that passes `test`.
    pub fn source_of(&self, test: impl Fn(&State) -> bool) -> Option<EndpointId> {
        self.sources.iter().zip(self.leads_to(test)).find_map(|(&id, leads)| leads.then_some(id))
    }

    /// For each state, whether it or one that can follow it passes `test`.
    pub fn leads_to(&self, test: impl Fn(&State) -> bool) -> Vec<bool> {
        let mut predecessors = vec![Vec::new(); self.states.len()];
        for state in 0..self.states.len() {
            self.successors(state).iter().for_each(|&next| predecessors[next as usize].push(state));
        }
        let mut leads: Vec<bool> = self.states.iter().map(test).collect();
        let mut pending: Vec<usize> = (0..leads.len()).filter(|&state| leads[state]).collect();
        while let Some(state) = pending.pop() {
            for &before in &predecessors[state] {
                if !std::mem::replace(&mut leads[before], true) {
                    pending.push(before);
                }
            }
        }
        leads
    }
}
