//! An endpoint's receiving side: it shows one packet at a time, taking its VCs in turn.

use nocsmith_net::spec::Switching;
use nocsmith_net::{EndpointId, Network};

use super::guard::SinkGuards;
use super::lists::{List, Wheel};
use super::state::{round_robin, slot};
use super::{Engine, Flit};

#[derive(Clone, Default)]
struct Sink {
    link: u32,
    /// The VCs that hold flits.
    occupied: u32,
    /// Whether the packet on the link's `last_vc` has been shown and has not ended.
    in_packet: bool,
    guarded: bool,
}

pub(super) struct Sinks {
    states: Vec<Sink>,
    occupied: List,
    pub guards: SinkGuards,
}

impl Sinks {
    pub fn new(network: &Network) -> Self {
        let endpoints = &network.topology.endpoints;
        let states = endpoints.iter().map(|endpoint| Sink {
            link: endpoint.ejection.map_or(0, |link| link.0),
            guarded: endpoint.guard.stall_cycles.is_some(),
            ..Sink::default()
        });
        Self {
            states: states.collect(),
            occupied: List::new(endpoints.len()),
            guards: SinkGuards::new(network),
        }
    }
}

impl Engine<'_> {
    /// `accept` is also told how many links between nodes the packet has crossed.
    #[inline]
    pub(super) fn run_sinks(&mut self, mut accept: impl FnMut(EndpointId, Flit, u32) -> bool) {
        let Self { network, wheel, channels, links, rings, packets, sources, failover, .. } = self;
        let Sinks { states, occupied, guards } = &mut self.sinks;
        let (now, vc_bits, ring_bits) = (self.now, self.vc_bits, self.ring_bits);
        for &id in wheel.take(Wheel::SINK_FLITS, now) {
            let channel = &mut channels[id as usize];
            let endpoint = links[(id >> vc_bits) as usize].target;
            let sink = &mut states[endpoint as usize];
            occupied.push_if(sink.occupied == 0, endpoint);
            sink.occupied |= 1 << channel.vc;
            channel.count += 1;
        }
        guards.show_held(now, packets, &mut accept);
        let probes = network.router.switching == Switching::Circuit;
        occupied.retain(|endpoint| {
            let sink = &mut states[endpoint as usize];
            let link = &mut links[sink.link as usize];
            let is_probe = probes && !sink.in_packet;
            let next_vc = round_robin(sink.occupied, link.last_vc);
            link.last_vc = std::hint::select_unpredictable(sink.in_packet, link.last_vc, next_vc);
            let id = sink.link << vc_bits | u32::from(link.last_vc);
            let channel = &mut channels[id as usize];
            if channel.count == 0 {
                return true;
            }
            sink.in_packet = true;
            let flit = rings[slot(id, channel.read, ring_bits)];
            let packet = packets[flit.packet()];
            let mut show = || accept(EndpointId(endpoint), flit, packet.nodes - 1);
            if is_probe {
                // The acknowledgement passes a register in the sink, in each node and in each stage.
                sources
                    .acknowledge(packet.source, now + u64::from(1 + packet.nodes + packet.stages));
            } else if !(if sink.guarded {
                guards.takes(EndpointId(endpoint), flit, now, show)
            } else {
                show()
            }) {
                return true;
            }
            channel.read = channel.read.wrapping_add(1);
            channel.count -= 1;
            wheel.push(Wheel::CREDITS, now + u64::from(link.credit_delay), id);
            sink.occupied &= !(u32::from(channel.count == 0) << channel.vc);
            if flit.last() {
                sink.in_packet = false;
                if let Some(failover) = failover {
                    failover.packet_ended(EndpointId(packet.source), EndpointId(endpoint));
                }
                if !(sink.guarded && guards.holds(EndpointId(endpoint), flit.packet())) {
                    packets.release(flit.packet());
                }
            }
            sink.occupied != 0
        });
    }
}
