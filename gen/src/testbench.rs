//! A self-checking testbench that needs only a Verilog simulator.
//!
//! The checks are the same for every network, and stand in `testbench.v`. This adds the sizes, each
//! source's destinations and the connections.

use std::collections::HashSet;

use nocsmith_hw::Design;
use nocsmith_hw::clocking::{clock_port, reset_port};
use nocsmith_hw::netlist::Direction;
use nocsmith_hw::ports::{Carried, carried, carried_bits, flag, master, slave};
use nocsmith_net::spec::Polarity;
use nocsmith_net::{EndpointId, Network};

use crate::template::fill;
use crate::{File, banner};

const TEMPLATE: &str = include_str!("testbench.v");
/// Destinations that each source sends to. The testbench keeps a record for each.
const TARGETS: usize = 16;
const LONGEST_PACKET: u32 = 9;
/// The testbench runs the network at this rate, and other clocks at their ratio to `clock_mhz`.
const MHZ: f64 = 100.0;
/// Greater ratios would only make the run long.
const GREATEST_RATIO: f64 = 20.0;

pub(crate) fn write(network: &Network, design: &Design) -> File {
    let (topology, name) = (&network.topology, &network.spec.name);
    let mut setup = String::new();
    let hardware = &network.spec.hardware;
    let invert = if hardware.reset_active == Polarity::Low { "!" } else { "" };
    let reset = format!(".{}({invert}rst)", hardware.reset_style().port());
    let mut connections = vec![".clk(clk)".to_owned(), reset];
    let (mut half_periods, mut slowest) = (Vec::new(), 1.0f64);
    for (id, endpoint) in topology.endpoint_ids().zip(&topology.endpoints) {
        let (index, guard) = (id.index(), network.guard(id));
        if let Some(mhz) = hardware.clocks.get(&endpoint.name) {
            let ratio = network.spec.clock_mhz.unwrap_or(MHZ) / mhz;
            // A guard would rightly take a slow endpoint for a stuck one.
            let greatest = if guard.stall_cycles.is_some() { 1.0 } else { GREATEST_RATIO };
            let ratio = ratio.clamp(1.0 / GREATEST_RATIO, greatest);
            slowest = slowest.max(ratio);
            half_periods.push(format!("id == {index} ? {:.3} : ", 500.0 / MHZ * ratio));
            connections.push(format!(".{}(endpoint[{index}].clock)", clock_port(endpoint)));
            let port = reset_port(network, endpoint);
            connections.push(format!(".{port}({invert}endpoint[{index}].reset)"));
        }
        let targets = targets(network, id);
        let ids = targets.iter().rev().map(|target| format!("{}'d{}", network.id_bits(), target.0));
        let padding = format!("{}'d0", (TARGETS + 1 - targets.len()) as u32 * network.id_bits());
        setup += &format!(
            "    plan({index}, {}, {}, 1'b{}, {{{}}});  // {}\n",
            targets.len(),
            guard.max_packet_flits.unwrap_or(u32::MAX).min(LONGEST_PACKET),
            u8::from(guard.stall_cycles.is_none()),
            [padding].into_iter().chain(ids).collect::<Vec<_>>().join(", "),
            endpoint.name,
        );
        let sides = [
            ("s", "tdest", slave as fn(_, _) -> String, endpoint.injection),
            ("m", "tid", master, endpoint.ejection),
        ];
        for (side, address, port, _) in sides.into_iter().filter(|(.., link)| link.is_some()) {
            for signal in ["tvalid", "tready", "tlast", address] {
                connections.push(format!(
                    ".{}(endpoint[{index}].{side}_{signal})",
                    port(endpoint, signal)
                ));
            }
            for Carried { signal, offset, width } in carried(network) {
                connections.push(format!(
                    ".{}(endpoint[{index}].{side}_data[{offset} +: {width}])",
                    port(endpoint, signal)
                ));
            }
        }
        connections.extend(
            endpoint
                .injection
                .map(|_| format!(".{}(endpoint[{index}].dropped)", flag(endpoint, "dropped"))),
        );
    }
    // All other inputs are tied low, and all other outputs left open.
    let joined: HashSet<&str> =
        connections.iter().filter_map(|text| Some(text[1..].split_once('(')?.0)).collect();
    let rest = design.top().ports.iter().filter(|port| !joined.contains(port.name.as_str()));
    let rest = rest.map(|port| match port.direction {
        Direction::Input => format!(".{}({}'d0)", port.name, design.top().cell(port.cell).width),
        Direction::Output => format!(".{}()", port.name),
    });
    connections.extend(rest.collect::<Vec<_>>());
    let bits = |has: fn(&nocsmith_net::topology::Endpoint) -> bool| {
        let digits: String = topology
            .endpoints
            .iter()
            .rev()
            .map(|endpoint| if has(endpoint) { '1' } else { '0' })
            .collect();
        let chunks: Vec<String> = digits
            .as_bytes()
            .chunks(64)
            .map(|chunk| format!("{}'b{}", chunk.len(), String::from_utf8_lossy(chunk)))
            .collect();
        format!("{{{}}}", chunks.join(", "))
    };
    let fields = [
        ("BANNER", banner(network)),
        ("ENDPOINTS", topology.endpoints.len().to_string()),
        ("DATA_BITS", carried_bits(network).to_string()),
        ("ID_BITS", network.id_bits().to_string()),
        ("ORDERED", u8::from(network.routes.ordered).to_string()),
        ("TARGETS", TARGETS.to_string()),
        ("PATIENCE", (network.patience() * slowest.ceil() as u64).min(i32::MAX as u64).to_string()),
        (
            "RESET_CYCLES",
            if half_periods.is_empty() { 1.0 } else { 4.0 * slowest.ceil() }.to_string(),
        ),
        ("HALF_PERIODS", half_periods.concat()),
        ("SENDS", bits(|endpoint| endpoint.injection.is_some())),
        ("RECEIVES", bits(|endpoint| endpoint.ejection.is_some())),
        ("SETUP", setup.trim_end().to_owned()),
        ("CONNECTIONS", connections.join(",\n    ")),
        ("NAME", name.clone()),
    ];
    let text = fill(TEMPLATE, &fields, &[]);
    File { path: format!("tb/{name}_tb.v"), text }
}

/// Destinations of `source`, spread over all ids.
fn targets(network: &Network, source: EndpointId) -> Vec<EndpointId> {
    let count = network.topology.endpoints.len();
    let start_of = |part: usize| source.index() + part * count / TARGETS;
    let first_in = |part: usize| {
        (start_of(part)..start_of(part + 1))
            .map(|id| EndpointId::new(id % count))
            .find(|&to| network.header(source, to).is_some())
    };
    (0..TARGETS).filter_map(first_in).collect()
}
