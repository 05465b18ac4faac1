//! The cycle engine. Its ports are those of the generated Verilog, cycle for cycle.
//!
//! It has no loop over routers. Each step of a cycle is one pass over a flat list of the channels
//! that need it, written without branches, so idle parts cost nothing and busy ones pipeline well.

mod deadlock;
mod lists;
mod router;
mod sink;
mod source;
mod state;

use nocsmith_net::{LinkId, Network};

use lists::Wheel;
pub use source::Taken;
use state::{Channel, Link, Travel};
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
    packets: Vec<Travel>,
    free_packets: Vec<PacketId>,
    /// The channels whose flits, and whose credits, arrive in each coming cycle.
    wheel: Wheel,
    router: router::Lists,
    sources: source::Sources,
    sinks: sink::Sinks,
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
            packets: Vec::new(),
            free_packets: Vec::new(),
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
    pub fn step(&mut self, accept: impl FnMut(nocsmith_net::EndpointId, Flit, u32) -> bool) {
        self.now += 1;
        self.receive_credits();
        self.run_sinks(accept);
        // A plain register passes its `ready` back within the cycle.
        self.receive_credits();
        self.run_routers();
        self.receive_credits();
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
        self.packets.len() == self.free_packets.len()
    }

    /// The flits that have entered `link` so far.
    pub fn flits_on(&self, link: LinkId) -> u64 {
        self.links[link.index()].flits
    }
}
