//! The cycle engine. Its ports are those of the generated Verilog, cycle for cycle.
//!
//! It has no loop over routers. Each step of a cycle is one pass over a flat list of the channels
//! that need it, written without branches, so idle parts cost nothing and busy ones pipeline well.

mod deadlock;
mod failover;
mod guard;
mod lists;
mod router;
mod sink;
mod source;
mod state;

use nocsmith_net::{EndpointId, LinkId, Network};

use lists::Wheel;
pub use source::Taken;
use state::{Channel, Link, Packets};
pub use state::{Flit, PacketId};

pub struct Engine<'a> {
    network: &'a Network,
    /// Counts from 1, so that a zero is older than any cycle.
    now: u64,
    links: Vec<Link>,
    /// Indexed by `link << vc_bits | vc`.
    channels: Vec<Channel>,
    vc_bits: u32,
    /// Each channel's buffer is a ring of `1 << ring_bits` flits.
    rings: Vec<Flit>,
    ring_bits: u32,
    packets: Packets,
    /// The channels whose flits, and whose credits, arrive in each coming cycle.
    wheel: Wheel,
    router: router::Lists,
    sources: source::Sources,
    sinks: sink::Sinks,
    failover: Option<failover::Failover<'a>>,
}

impl<'a> Engine<'a> {
    /// The network just after a reset.
    pub fn new(network: &'a Network) -> Self {
        let transports = || network.topology.link_ids().map(|link| network.transport(link));
        let bits = |most: Option<u32>| nocsmith_net::ids::bits_for(most.unwrap_or(1));
        let vc_bits = bits(transports().map(|link| link.vcs).max());
        let ring_bits = bits(transports().map(|link| link.depth).max());
        let longest_delay = transports().map(|link| link.flit_delay.max(link.credit_delay)).max();
        let wheel = Wheel::new(longest_delay.unwrap_or(1), network.topology.links.len());
        let (links, channels) = state::initial(network, vc_bits);
        Self {
            network,
            now: 0,
            rings: vec![Flit::default(); channels.len() << ring_bits],
            router: router::Lists::new(channels.len()),
            sources: source::Sources::new(network),
            sinks: sink::Sinks::new(network),
            failover: failover::Failover::new(network),
            packets: Packets::default(),
            links,
            channels,
            vc_bits,
            ring_bits,
            wheel,
        }
    }

    /// Starts the next cycle. `accept` sees each flit that an endpoint is shown, and answers with
    /// `tready`. After this, [`offer`](Self::offer) the beats that sources send in the same cycle.
    #[inline]
    pub fn step(&mut self, accept: impl FnMut(EndpointId, Flit, u32) -> bool) {
        self.now += 1;
        if let Some(failover) = &mut self.failover {
            failover.clock(self.now, &mut self.sources);
        }
        self.receive_credits();
        self.run_sinks(accept);
        // A plain register passes its `ready` back within the cycle.
        self.receive_credits();
        self.run_routers();
        self.receive_credits();
        self.watch_sources();
    }

    #[inline]
    fn receive_credits(&mut self) {
        let Self { wheel, channels, links, vc_bits, now, .. } = self;
        for &id in wheel.take(Wheel::CREDITS, *now) {
            let channel = &mut channels[id as usize];
            channel.credits += 1;
            links[(id >> *vc_bits) as usize].refresh(channel);
        }
    }

    /// Whether no packet is under way.
    pub fn is_empty(&self) -> bool {
        self.packets.is_empty()
    }

    /// The endpoint that sent a packet that is under way.
    pub fn source_of(&self, packet: PacketId) -> EndpointId {
        EndpointId(self.packets[packet].source)
    }

    /// Sets the `path_down` input for this cycle and the following ones.
    pub fn mark_paths_down(&mut self, paths: u64) {
        self.failover.iter_mut().for_each(|failover| failover.input = paths);
    }

    /// The packets whose last flit a sink's guard threw away in this cycle, each with that sink.
    pub fn discarded(&self) -> &[(EndpointId, PacketId)] {
        &self.sinks.guards.discarded[0]
    }

    /// The `discarded` output of `sink` in this cycle.
    pub fn flags_discard(&self, sink: EndpointId) -> bool {
        self.sinks.guards.discarded[1].iter().any(|(at, _)| *at == sink)
    }

    /// The flits that have entered `link` so far.
    pub fn flits_on(&self, link: LinkId) -> u64 {
        self.links[link.index()].flits
    }
}
