//! An endpoint's sending side: it writes the header, picks a VC, and drops what it must refuse.

use nocsmith_net::spec::Switching;
use nocsmith_net::{EndpointId, Network};

use super::state::{Travel, round_robin, slot};
use super::{Engine, Flit, PacketId};

/// What became of an offered beat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Taken {
    /// `tready` is low.
    No,
    Sent(PacketId),
    /// It was consumed and thrown away.
    Dropped,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Idle,
    Sending,
    Dropping,
}

#[derive(Clone, Default)]
struct Source {
    link: u32,
    phase: Phase,
    packet: PacketId,
    /// Beats of the packet sent so far.
    beats: u32,
    /// Under circuit switching, the first cycle in which data may follow the probe.
    connected_at: u64,
    /// The cycle in which `dropped` is high.
    flag_at: u64,
}

pub(super) struct Sources(Vec<Source>);

impl Sources {
    pub fn new(network: &Network) -> Self {
        let endpoints = network.topology.endpoints.iter();
        let links = endpoints.map(|endpoint| endpoint.injection.map_or(u32::MAX, |link| link.0));
        Self(links.map(|link| Source { link, ..Source::default() }).collect())
    }

    /// The acknowledgement reaches `source` in `cycle`, and a register takes note of it.
    pub fn acknowledge(&mut self, source: u32, cycle: u64) {
        self.0[source as usize].connected_at = cycle + 1;
    }
}

impl Engine<'_> {
    /// The `tready` of `source` in this cycle, before any offer.
    #[inline]
    pub fn is_ready(&self, source: EndpointId) -> bool {
        let state = &self.sources.0[source.index()];
        let link = &self.links[state.link as usize];
        match state.phase {
            Phase::Idle => {
                self.network.router.switching != Switching::Circuit && link.available as u32 != 0
            }
            Phase::Sending => {
                link.available >> link.last_port & 1 == 1 && self.now >= state.connected_at
            }
            Phase::Dropping => true,
        }
    }

    /// The `dropped` output of `source` in this cycle, before any offer.
    pub fn flags_drop(&self, source: EndpointId) -> bool {
        self.sources.0[source.index()].flag_at == self.now
    }

    /// Offers one beat at `source`, at most once a cycle. `destination` may be any number.
    #[inline]
    pub fn offer(&mut self, source: EndpointId, destination: EndpointId, last: bool) -> Taken {
        let ready = self.is_ready(source);
        let state = &self.sources.0[source.index()];
        if state.phase == Phase::Idle && self.links[state.link as usize].available as u32 != 0 {
            self.begin_packet(source, destination);
        }
        let state = &mut self.sources.0[source.index()];
        if !ready {
            return Taken::No;
        }
        if state.phase == Phase::Dropping {
            if last {
                (state.phase, state.flag_at) = (Phase::Idle, self.now + 1);
            }
            return Taken::Dropped;
        }
        state.beats += 1;
        let truncated = !last && Some(state.beats) == self.network.router.max_packet_flits;
        state.phase = match (truncated, last) {
            (true, _) => Phase::Dropping,
            (_, true) => Phase::Idle,
            _ => Phase::Sending,
        };
        let (link, packet) = (state.link, state.packet);
        self.inject(link, Flit::new(packet, last || truncated, truncated));
        Taken::Sent(packet)
    }

    #[inline]
    fn begin_packet(&mut self, source: EndpointId, destination: EndpointId) {
        let state = &mut self.sources.0[source.index()];
        let Some(header) = self.network.header(source, destination) else {
            state.phase = Phase::Dropping;
            return;
        };
        let packet = self.free_packets.pop().unwrap_or_else(|| {
            self.packets.push(Travel::default());
            self.packets.len() as PacketId - 1
        });
        self.packets[packet as usize] = Travel { header, source: source.0, ..Travel::default() };
        (state.phase, state.packet, state.beats) = (Phase::Sending, packet, 0);
        let link = &mut self.links[state.link as usize];
        // The link's one sender has no use for the output arbiter, so it takes turns on the VCs.
        link.last_port = round_robin(link.available as u32, link.last_port);
        if self.network.router.switching == Switching::Circuit {
            state.connected_at = u64::MAX;
            let link = state.link;
            self.inject(link, Flit::new(packet, false, false));
        }
    }

    #[inline]
    fn inject(&mut self, link_id: u32, flit: Flit) {
        let link = &mut self.links[link_id as usize];
        let id = link_id << self.vc_bits | u32::from(link.last_port);
        let channel = &mut self.channels[id as usize];
        self.rings[slot(id, channel.written, self.ring_bits)] = flit;
        link.send(channel, flit);
        self.wheel.push(link.arrival, self.now + u64::from(link.flit_delay), id);
    }
}
