//! The whole network: nodes, links and endpoints under one top module.

mod route_ram;
mod switch_over;

pub use route_ram::RouteRam;

use std::hash::Hash;

use nocsmith_net::proof::Reach;
use nocsmith_net::topology::Endpoint;
use nocsmith_net::topology::kus::{Form, Kus};
use nocsmith_net::{EndpointId, LinkId, Network, NodeId};
use rustc_hash::FxHashMap;

use crate::clocking::CUT;
use crate::endpoint::{FailoverShape, SinkShape, SourceShape};
use crate::link::{LinkShape, STAGES_CONTRACT, pack};
use crate::netlist::{Builder, Design, Library, ModuleId, Signal, Wire};
use crate::ports::{self, PATH_DOWN, carried, flag, master, slave};
use crate::router::{RouterShape, input_name, output_name, router};
use crate::usage::Usage;
use switch_over::SwitchOver;

const CONTRACT: &str = "\
A network-on-chip with an AXI4-Stream interface at each endpoint E.
  s_axis_E_*  into the network; tdest is read on a packet's first beat, and tlast ends it
  m_axis_E_*  out of it; tid is the source, and packets never interleave
  E_dropped   high for the cycle after the last beat of a packet that was refused
No combinational path leads from an input to an output.";

/// Builds the circuit of `network`. `reach` comes from its proof.
pub fn build(network: &Network, reach: &Reach) -> Design {
    let network = network.as_built();
    let programmable = network.spec.routing.programmable;
    let (library, usage) =
        (Library::fitted(&network.spec.name, network), Usage::new(network, reach));
    let m = library
        .module("top", &[CONTRACT, if programmable { switch_over::CONTRACT } else { "" }].concat());
    let mut top = Top {
        m: &m,
        network,
        usage: &usage,
        wires: FxHashMap::default(),
        modules: Modules::default(),
        switch_over: programmable.then(|| SwitchOver::new(&m, network)),
    };
    let topology = &network.topology;
    let failover = network
        .routes
        .failover
        .as_ref()
        .map(|failover| FailoverWires::new(&m, network, failover.field.radix));
    // Routes round stated faults replace failover, but the port stays.
    let is_rerouted = topology.damage.is_some() && network.spec.routing.algorithm.is_none();
    if let Some(kus) =
        Kus::of(topology).filter(|kus| is_rerouted && kus.form == Form::FaultTolerant)
    {
        m.port_in(PATH_DOWN, kus.m);
    }
    for endpoint in topology.endpoint_ids() {
        top.source(endpoint, failover.as_ref());
        top.sink(endpoint, failover.as_ref());
    }
    topology.node_ids().for_each(|node| top.node(node));
    topology.link_ids().for_each(|link| top.stages(link));
    top.switch_over.into_iter().for_each(SwitchOver::finish);
    let top = m.finish();
    drop(m);
    library.into_design(top)
}

/// The flits that all buffers together hold.
fn slots(network: &Network) -> u32 {
    let transports = network.topology.link_ids().map(|link| network.transport(link));
    transports.map(|link| link.vcs * link.depth).sum()
}

/// The modules made so far, by shape.
#[derive(Default)]
struct Modules<'a> {
    routers: FxHashMap<RouterShape<'a>, ModuleId>,
    sources: FxHashMap<SourceShape, ModuleId>,
    sinks: FxHashMap<SinkShape, ModuleId>,
    stages: FxHashMap<LinkShape, ModuleId>,
}

fn shared<S: Hash + Eq>(
    known: &mut FxHashMap<S, ModuleId>,
    shape: S,
    build: impl FnOnce(&S) -> ModuleId,
) -> ModuleId {
    *known.entry(shape).or_insert_with_key(build)
}

/// The wires by which sources learn of faults, and of the arrival of their packets.
struct FailoverWires<'m> {
    down: Signal<'m>,
    /// For each sink that is not passive, whether a packet has ended there, and its source.
    arrivals: Vec<(EndpointId, Wire<'m>, Wire<'m>)>,
}

impl<'m> FailoverWires<'m> {
    fn new(m: &'m Builder, network: &Network, paths: u32) -> Self {
        let topology = &network.topology;
        let sinks = topology
            .endpoint_ids()
            .filter(|&id| !topology.endpoint(id).passive && topology.exit(id).is_some());
        let wires = |id| {
            let name = &topology.endpoint(id).name;
            (
                id,
                m.wire(&format!("{name}_arrived"), 1),
                m.wire(&format!("{name}_arrived_from"), network.id_bits()),
            )
        };
        Self {
            down: m.port_in(PATH_DOWN, paths).delayed(PATH_DOWN),
            arrivals: sinks.map(wires).collect(),
        }
    }
}

/// One end of a link. The two are the same wires unless the link has stages.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum End {
    Sender(LinkId),
    Receiver(LinkId),
}

struct Top<'m> {
    m: &'m Builder<'m>,
    network: &'m Network,
    usage: &'m Usage,
    /// By link end and the signal's own name, such as `valid`.
    wires: FxHashMap<(End, String), Wire<'m>>,
    modules: Modules<'m>,
    switch_over: Option<SwitchOver<'m>>,
}

impl<'m> Top<'m> {
    /// The wire of `end` for a module's port whose name, less its prefix, is `signal`.
    fn wire(&mut self, end: End, signal: &str) -> Wire<'m> {
        let (End::Sender(link) | End::Receiver(link)) = end;
        let shape = self.usage.link(link).expect("only used links have ports");
        let end = if shape.transport.stages == 0 { End::Sender(link) } else { end };
        let (m, topology) = (self.m, &self.network.topology);
        *self.wires.entry((end, signal.to_owned())).or_insert_with(|| {
            let [from, to] = [topology.link(link).from, topology.link(link).to]
                .map(|end| topology.terminal_name(end));
            let staged = if matches!(end, End::Receiver(_)) { "_staged" } else { "" };
            m.wire(&format!("{from}_to_{to}{staged}_{signal}"), shape.width_of(signal))
        })
    }

    /// Places `module` and wires up the `links`, each known by its ports' prefix. `other` gives the
    /// remaining inputs. Returns the remaining outputs.
    fn place(
        &mut self,
        name: &str,
        module: ModuleId,
        links: &[(String, End)],
        other: impl Fn(&str) -> Signal<'m>,
    ) -> FxHashMap<String, Signal<'m>> {
        let m = self.m;
        let mut link_wire = |port: &str| {
            let (prefix, signal) = port[..port.len() - "_i".len()].rsplit_once('_')?;
            links.iter().find(|(known, _)| known == prefix).map(|&(_, end)| self.wire(end, signal))
        };
        let mut outputs =
            m.instance(name, module, |port| link_wire(port).map_or_else(|| other(port), Wire::get));
        outputs
            .retain(|port, signal| link_wire(port).inspect(|wire| wire.drive(*signal)).is_none());
        outputs
    }

    fn node(&mut self, id: NodeId) {
        let (m, network, usage) = (self.m, self.network, self.usage);
        let shape = RouterShape::new(network, usage, id);
        if shape.inputs.is_empty() {
            return;
        }
        let here = m.constant(
            pack(network.routes.here(id), shape.here_bits()),
            shape.here_bits().count_ones(),
        );
        let module = shared(&mut self.modules.routers, shape, |shape| router(m.library, shape));
        let node = network.topology.node(id);
        let inputs =
            node.inputs.iter().map(|&link| (input_name(network, link), End::Receiver(link)));
        let outputs =
            node.outputs.iter().map(|&link| (output_name(network, link), End::Sender(link)));
        let tables = self.switch_over.as_ref().map(|ports| ports.of_node(id)).unwrap_or_default();
        let other = |port: &str| tables.get(port).copied().unwrap_or(here);
        self.place(&node.name, module, &inputs.chain(outputs).collect::<Vec<_>>(), other);
    }

    fn stages(&mut self, link: LinkId) {
        let (m, topology) = (self.m, &self.network.topology);
        let Some(shape) = self.usage.link(link).filter(|shape| shape.transport.stages > 0) else {
            return;
        };
        let module = shared(&mut self.modules.stages, shape, |shape| {
            let module = m.library.module("link", STAGES_CONTRACT);
            shape.stages(&module);
            module.finish()
        });
        let ends = [("in".to_owned(), End::Sender(link)), ("out".to_owned(), End::Receiver(link))];
        self.place(&topology.link_name(link).replace(" -> ", "_to_"), module, &ends, |port| {
            unreachable!("a link has no {port}")
        });
    }

    fn source(&mut self, id: EndpointId, failover: Option<&FailoverWires<'m>>) {
        let (m, network) = (self.m, self.network);
        let endpoint: &Endpoint = network.topology.endpoint(id);
        // The endpoint of a dead router keeps its ports, and all its packets are dropped.
        if network.topology.healthy().entry(id).is_none() {
            return;
        }
        let link = endpoint.injection.filter(|&link| self.usage.link(link).is_some());
        let failover = failover.filter(|_| !endpoint.passive);
        let shape = SourceShape {
            link: link.and_then(|link| self.usage.link(link)),
            book: network.routes.book_of(id),
            guard: network.guard(id),
            behind_crossing: network.spec.hardware.has_own_clock(endpoint),
            failover: (network.routes.failover.as_ref().zip(failover)).map(|(paths, wires)| {
                FailoverShape {
                    field: paths.field,
                    sinks: wires.arrivals.len() as u32,
                    most_under_way: slots(network),
                }
            }),
        };
        let module =
            shared(&mut self.modules.sources, shape, |shape| shape.build(m.library, network));
        let input = |signal: &str, width| m.port_in(&slave(endpoint, signal), width);
        let valid = input("tvalid", 1);
        let ready = m.wire(&format!("{}_tready", endpoint.name), 1);
        m.port_out(&slave(endpoint, "tready"), ready.get());
        let data =
            m.concat(carried(network).into_iter().map(|(signal, width)| input(signal, width)));
        let (last, destination) = (input("tlast", 1), input("tdest", network.id_bits()));
        let crosses = network.spec.hardware.has_own_clock(endpoint);
        let cut = m.port_in(&flag(endpoint, CUT), crosses.into());
        let book = self.switch_over.as_ref().map(|ports| ports.of_source(id)).unwrap_or_default();
        let outputs = self.place(
            &format!("{}_source", endpoint.name),
            module,
            link.map(|link| ("out".to_owned(), End::Sender(link))).as_slice(),
            |port| match (port, failover) {
                _ if book.contains_key(port) => book[port],
                ("tvalid_i", _) => valid,
                ("tlast_i", _) => last,
                ("cut_i", _) => cut,
                ("tdest_i", _) => destination,
                ("tdata_i", _) => data,
                ("path_down_i", Some(failover)) => failover.down,
                ("arrived_i", Some(failover)) => m.concat(
                    failover
                        .arrivals
                        .iter()
                        .map(|(_, ended, from)| ended.get() & from.get().is(id.0.into())),
                ),
                _ => m.constant(id.0.into(), network.id_bits()),
            },
        );
        ready.drive(outputs["tready_o"]);
        self.switch_over.iter_mut().for_each(|watch| watch.started.push(outputs["started_o"]));
        m.port_out(&flag(endpoint, "dropped"), outputs["dropped_o"]);
    }

    fn sink(&mut self, id: EndpointId, failover: Option<&FailoverWires<'m>>) {
        let (m, network) = (self.m, self.network);
        let endpoint = network.topology.endpoint(id);
        if network.topology.healthy().exit(id).is_none() {
            return;
        }
        let arrival =
            failover.and_then(|wires| wires.arrivals.iter().find(|(sink, ..)| *sink == id));
        let ready = m.port_in(&master(endpoint, "tready"), 1);
        let used = endpoint.ejection.and_then(|link| Some((link, self.usage.link(link)?)));
        let outputs = used.map(|(link, shape)| {
            let shape = SinkShape {
                link: shape,
                stall_cycles: endpoint.guard.stall_cycles,
                reports_arrivals: arrival.is_some() || self.switch_over.is_some(),
            };
            let module =
                shared(&mut self.modules.sinks, shape, |shape| shape.build(m.library, network));
            self.place(
                &format!("{}_sink", endpoint.name),
                module,
                &[("in".to_owned(), End::Receiver(link))],
                |_| ready,
            )
        });
        // An endpoint that nobody can address keeps its ports, and they stay low.
        let output = |port: &str, width| {
            outputs.as_ref().map_or(m.constant(0, width), |outputs| outputs[port])
        };
        m.port_out(&master(endpoint, "tvalid"), output("tvalid_o", 1));
        let (data, mut offset) = (output("tdata_o", ports::carried_bits(network)), 0);
        for (signal, width) in carried(network) {
            m.port_out(&master(endpoint, signal), data.slice(offset, width));
            offset += width;
        }
        m.port_out(&master(endpoint, "tlast"), output("tlast_o", 1));
        m.port_out(&master(endpoint, "tid"), output("tid_o", network.id_bits()));
        if network.sources_truncate() || endpoint.guard.stall_cycles.is_some() {
            m.port_out(&flag(endpoint, "truncated"), output("truncated_o", 1));
        }
        if endpoint.guard.stall_cycles.is_some() {
            m.port_out(&flag(endpoint, "discarded"), output("discarded_o", 1));
        }
        if let Some(watch) = &mut self.switch_over {
            watch.arrived.push(output("arrived_o", 1));
            watch.shown.push(output("tvalid_o", 1));
        }
        if let Some((_, ended, from)) = arrival {
            ended.drive(output("arrived_o", 1));
            from.drive(output("arrived_from_o", network.id_bits()));
        }
    }
}
