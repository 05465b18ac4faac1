//! Reads nextpnr's report: the clock rate, and the path that limits it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::mapped::Netlist;

#[derive(Deserialize)]
pub(super) struct Routed {
    fmax: BTreeMap<String, Rate>,
    pub utilization: BTreeMap<String, Usage>,
    critical_paths: Vec<ReportedPath>,
}

#[derive(Deserialize)]
struct Rate {
    achieved: f64,
}

#[derive(Deserialize)]
pub(super) struct Usage {
    pub used: u64,
}

#[derive(Deserialize)]
struct ReportedPath {
    from: String,
    to: String,
    path: Vec<Segment>,
}

#[derive(Deserialize)]
struct Segment {
    #[serde(rename = "type")]
    kind: String,
    delay: f64,
    to: Pin,
    net: Option<String>,
}

#[derive(Deserialize)]
struct Pin {
    cell: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct CriticalPath {
    pub logic_ns: f64,
    pub routing_ns: f64,
    /// The nets from the register that starts the path, and then the register that ends it.
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Step {
    /// `None` for a net that only synthesis knows.
    pub name: Option<String>,
    /// When the signal leaves its cell, or has settled in the last register.
    pub at_ns: f64,
}

/// The port that the clock net `net` comes from. nextpnr adds to its name on both sides of `$`.
fn clock_port(net: &str) -> &str {
    let net = net.rsplit(' ').next().unwrap_or(net);
    net.trim_start_matches("$glbnet$").split('$').next().unwrap_or(net)
}

impl Routed {
    /// The highest rate in MHz of each clock, by the name of its port.
    pub fn rates(&self) -> BTreeMap<String, f64> {
        let rates = self.fmax.iter();
        rates.map(|(net, rate)| (clock_port(net).to_owned(), rounded(rate.achieved))).collect()
    }

    pub fn critical_path(&self, clock: &str, netlist: &Netlist) -> Option<CriticalPath> {
        let within = |path: &&ReportedPath| path.from == path.to && clock_port(&path.to) == clock;
        let segments = &self.critical_paths.iter().find(within)?.path;
        let (mut steps, mut total, mut routing) = (Vec::new(), 0.0, 0.0);
        for segment in segments {
            if segment.kind == "routing" {
                let name = segment.net.as_deref().and_then(|net| netlist.net_name(net));
                steps.push(Step { name, at_ns: rounded(total) });
                routing += segment.delay;
            }
            total += segment.delay;
        }
        let name = netlist.storage_name(&segments.last()?.to.cell);
        steps.push(Step { name, at_ns: rounded(total) });
        Some(CriticalPath {
            logic_ns: rounded(total - routing),
            routing_ns: rounded(routing),
            steps,
        })
    }
}

fn rounded(value: f64) -> f64 {
    (value * 100.0).round() / 100.0
}
