//! The top module's part of failover: how sources learn of faults, and of their packets' arrival.

use nocsmith_net::{EndpointId, Network, routing};

use crate::endpoint::FailoverShape;
use crate::netlist::{Builder, Signal, Wire};
use crate::ports::PATH_DOWN;

pub struct Failover<'m> {
    paths: &'m routing::Failover,
    most_under_way: u32,
    pub down: Signal<'m>,
    /// One for each sink that is not passive.
    arrivals: Vec<Arrival<'m>>,
}

/// Whether a packet has ended at a sink, and its source.
#[derive(Clone, Copy)]
pub struct Arrival<'m> {
    sink: EndpointId,
    pub ended: Wire<'m>,
    pub from: Wire<'m>,
}

impl<'m> Failover<'m> {
    /// Declares `path_down`. `None` if the routes have no redundant paths.
    pub fn new(m: &'m Builder, network: &'m Network) -> Option<Self> {
        let topology = &network.topology;
        let paths = network.routes.failover.as_ref()?;
        let down = m.port_in(PATH_DOWN, paths.field.radix).delayed(PATH_DOWN);
        let sinks = topology
            .endpoint_ids()
            .filter(|&id| !topology.endpoint(id).passive && topology.exit(id).is_some());
        let arrival = |sink| {
            let name = &topology.endpoint(sink).name;
            let ended = m.wire(&format!("{name}_arrived"), 1);
            Arrival {
                sink,
                ended,
                from: m.wire(&format!("{name}_arrived_from"), network.id_bits()),
            }
        };
        let arrivals = sinks.map(arrival).collect();
        Some(Self { paths, most_under_way: super::slots(network), down, arrivals })
    }

    pub fn shape(&self, source: EndpointId) -> FailoverShape {
        FailoverShape {
            field: self.paths.field,
            sinks: self.arrivals.len() as u32,
            most_under_way: self.most_under_way,
            damaged: self.paths.affects(source).then_some(source),
        }
    }

    pub fn arrival_at(&self, sink: EndpointId) -> Option<Arrival<'m>> {
        self.arrivals.iter().find(|arrival| arrival.sink == sink).copied()
    }

    /// For each sink, whether a packet of `source` has ended there.
    pub fn arrivals_from(&self, source: EndpointId) -> Signal<'m> {
        let arrived = |at: &Arrival<'m>| at.ended.get() & at.from.get().is(source.0.into());
        self.down.builder.concat(self.arrivals.iter().map(arrived))
    }
}
