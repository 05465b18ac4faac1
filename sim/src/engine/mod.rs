//! The cycle engine. Its ports are those of the generated Verilog, cycle for cycle.
//!
//! It has no loop over routers. Each step of a cycle is one pass over a flat list of the channels
//! that need it, written without branches, so idle parts cost nothing and busy ones pipeline well.

mod deadlock;
mod fabric;
mod failover;
mod guard;
mod hold;
mod lists;
mod lookup;
mod packets;
mod router;
mod sink;
mod source;
mod table;

use nocsmith_net::{EndpointId, LinkId, Network};

use packets::Packets;
pub use packets::{Flit, PacketId};
pub use source::Taken;

pub struct Engine<'a> {
    network: &'a Network,
    /// Counts from 1, so that a zero is older than any cycle.
    now: u64,
    fabric: fabric::Fabric,
    lookup: lookup::Lookup<'a>,
    packets: Packets,
    routers: router::Routers,
    sources: source::Sources,
    sinks: sink::Sinks,
    failover: Option<failover::Failover<'a>>,
    hold: hold::Hold,
}

impl<'a> Engine<'a> {
    /// The network just after a reset.
    pub fn new(network: &'a Network) -> Self {
        let fabric = fabric::Fabric::new(network);
        Self {
            network,
            now: 0,
            lookup: lookup::Lookup::new(network, fabric.vc_bits),
            packets: Packets::default(),
            routers: router::Routers::new(fabric.channels.len()),
            sources: source::Sources::new(network, fabric.vc_bits),
            sinks: sink::Sinks::new(network),
            failover: failover::Failover::new(network),
            hold: hold::Hold::default(),
            fabric,
        }
    }

    /// Starts the next cycle. `accept` sees each flit that an endpoint is shown, with the links
    /// between nodes that it has crossed, and answers with `tready`. After this,
    /// [`offer`](Self::offer) the beats that sources send in the same cycle.
    #[inline]
    pub fn step(&mut self, accept: impl FnMut(EndpointId, Flit, u32) -> bool) {
        self.now += 1;
        self.hold.clock(self.packets.is_empty());
        self.fabric.wheel.turn();
        if let Some(failover) = &mut self.failover {
            failover.clock(self.now, &mut self.sources);
        }
        // A plain register passes its `ready` back within the cycle, so credits come after each side.
        self.run_sinks(accept);
        self.fabric.receive_credits();
        self.run_routers();
        self.fabric.receive_credits();
        self.watch_sources();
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
        let vc_bits = self.fabric.vc_bits;
        let channels = &self.fabric.channels[link.index() << vc_bits..][..1 << vc_bits];
        channels.iter().map(|channel| channel.written).sum()
    }
}
