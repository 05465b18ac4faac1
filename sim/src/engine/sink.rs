//! An endpoint's receiving side: it shows one packet at a time, taking its VCs in turn.

use std::hint::select_unpredictable;

use nocsmith_net::spec::Switching;
use nocsmith_net::{EndpointId, Network};

use super::fabric::round_robin;
use super::guard::SinkGuards;
use super::lists::{Event, List};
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
    /// For each ejection link, its endpoint.
    endpoint_of: Vec<u32>,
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
            endpoint_of: network
                .topology
                .links
                .iter()
                .map(|link| link.to.endpoint().map_or(0, |id| id.0))
                .collect(),
            occupied: List::new(endpoints.len()),
            guards: SinkGuards::new(network),
        }
    }
}

impl Engine<'_> {
    #[inline]
    pub(super) fn run_sinks(&mut self, mut accept: impl FnMut(EndpointId, Flit, u32) -> bool) {
        let Self { network, fabric, packets, sources, failover, .. } = self;
        let Sinks { states, occupied, endpoint_of, guards } = &mut self.sinks;
        let (now, vc_bits) = (self.now, fabric.vc_bits);
        let mut newly_occupied = occupied.appender();
        for &id in fabric.wheel.take(Event::SinkFlit) {
            let endpoint = endpoint_of[(id >> vc_bits) as usize];
            let sink = &mut states[endpoint as usize];
            newly_occupied.push_if(sink.occupied == 0, endpoint);
            sink.occupied |= 1 << (id - (sink.link << vc_bits));
            fabric.channels[id as usize].count += 1;
        }
        drop(newly_occupied);
        guards.show_held(now, packets, &mut accept);
        let (probes, mut mover) = (network.router.switching == Switching::Circuit, fabric.mover());
        occupied.retain(|&mut endpoint| {
            let sink = &mut states[endpoint as usize];
            let is_probe = probes && !sink.in_packet;
            let last_vc = &mut mover.arbiters[sink.link].last_vc;
            let vc = select_unpredictable(
                sink.in_packet,
                *last_vc,
                round_robin(sink.occupied, *last_vc),
            );
            *last_vc = vc;
            if sink.occupied >> vc & 1 == 0 {
                return true;
            }
            sink.in_packet = true;
            let id = sink.link << vc_bits | u32::from(vc);
            let flit = mover.peek(id, 0);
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
            mover.pop(id);
            sink.occupied &= !(u32::from(mover.channels[id].count == 0) << vc);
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
