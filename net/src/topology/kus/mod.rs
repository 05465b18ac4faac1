//! Switched control networks (KUS): `m` active units reach each other and `m^2 - m` passive ones
//! through `2m - 1` switches of `m` x `m` ports.
//!
//! Unit `row * m + column` is active if `row` is 0. Up switch `c` takes every active unit and
//! serves column `c`. Down switch `g` takes row `g` and serves the active units.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Family, Role, Topology};
use crate::error::within;
use crate::spec::{Spec, read_section};
use crate::{EndpointId, NodeId, Result, limits};

#[derive(Clone, Debug)]
pub struct Kus {
    /// Ports of each switch.
    pub m: u32,
    /// For each node, the header field that names its output port. Multiplexers read none.
    pub reads: Vec<Option<Digit>>,
}

/// A field of a unit's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Digit {
    Column,
    Row,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct KusOptions {
    /// Ports of each switch.
    m: u32,
    #[serde(default, rename = "form")]
    _form: Form,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Form {
    #[default]
    Reduced,
}

pub(super) fn build(spec: &Spec) -> Result<Topology> {
    let KusOptions { m, .. } = read_section("topology", &spec.topology.options)?;
    within("topology.m", m, 2..=limits::PORTS)?;
    let mut topology = Topology::new(Family::Crossbar);
    let mut reads = Vec::new();
    let mut stage = |prefix: &str, numbers: std::ops::RangeInclusive<u32>, role, digit| {
        let add = |number| {
            reads.push(digit);
            topology.add_node(format!("{prefix}{number}"), role)
        };
        numbers.map(add).collect::<Vec<NodeId>>()
    };
    let up = stage("sw", 1..=m, Role::Switch, Some(Digit::Row));
    let down = stage("sw", m + 1..=2 * m - 1, Role::Switch, Some(Digit::Column));
    let demux = stage("demux", 0..=m - 1, Role::Demultiplexer, Some(Digit::Column));
    let mux = stage("mux", 0..=m - 1, Role::Multiplexer, None);
    let units: Vec<EndpointId> = (0..m * m).map(|_| topology.add_endpoint()).collect();
    let (actives, passives) = units.split_at(m as usize);
    for (column, &active) in actives.iter().enumerate() {
        topology.inject(active, demux[column]);
        for &switch in &up {
            topology.connect(demux[column], switch);
        }
        topology.connect(up[column], mux[column]);
        topology.eject(mux[column], active);
    }
    for (row, &switch) in passives.chunks(m as usize).zip(&down) {
        for (column, &passive) in row.iter().enumerate() {
            topology.endpoints[passive.index()].passive = true;
            topology.eject(up[column], passive);
            topology.inject(passive, switch);
            topology.connect(switch, mux[column]);
        }
    }
    topology.family = Family::Kus(Kus { m, reads });
    Ok(topology)
}
