//! The routing algorithms, by the names that a network file uses.

mod by_destination;
mod context;
pub mod coordinates;
mod dimension_order;
mod dimension_reversal;
mod double_y;
mod escape;
mod extended_e_cube;
mod high_low;
mod hop_classes;
pub mod interval;
pub(crate) mod keys;
mod layers;
mod minimal;
mod odd_even;
mod origin_based;
mod planar_adaptive;
mod self_routing;
mod shortest;
mod sink_trees;
pub(super) mod table;
mod tolerant;
mod turn_model;
mod up_down;
mod xy_yx;

pub use context::Context;

use super::Routing;
use crate::topology::Family;
use crate::topology::kus::Form;
use crate::{Error, Result, Spec, Topology, forwarding, limits};

/// Makes a relation for a topology, or says why the two do not suit each other.
pub type Factory = fn(&Context) -> Result<Box<dyn Routing>>;

/// The most virtual channels that a graph is given without the user's asking.
const MOST_DEFAULT_VCS: u32 = 4;

const BUILT_IN: &[(&str, Factory)] = &[
    ("xy", dimension_order::build),
    ("west-first", turn_model::west_first),
    ("north-last", turn_model::north_last),
    ("negative-first", turn_model::negative_first),
    ("positive-first", turn_model::positive_first),
    ("turn-model", turn_model::custom),
    ("odd-even", odd_even::build),
    ("minimal", minimal::build),
    ("escape", escape::build),
    ("xy-yx", xy_yx::build),
    ("double-y", double_y::build),
    ("hop-count", hop_classes::hop_count),
    ("negative-hop", hop_classes::negative_hop),
    ("dimension-reversal", dimension_reversal::build),
    ("planar-adaptive", planar_adaptive::build),
    ("origin-based", origin_based::build),
    ("high-low", high_low::build),
    ("e-cube", dimension_order::build),
    ("extended-e-cube", extended_e_cube::build),
    ("p-cube", turn_model::p_cube),
    ("interval", interval::build),
    ("table", table::build),
    ("shortest", shortest::build),
    ("up-down", up_down::build),
    ("self-routing", self_routing::build),
    ("block-detour", tolerant::block_detour::build),
    ("minimal-region", tolerant::minimal_region::build),
    ("chen-shin", tolerant::chen_shin::build),
    ("safety-level", tolerant::safety::by_level),
    ("safety-vector", tolerant::safety::by_vector),
    ("disjoint-paths", tolerant::disjoint_paths::build),
];

/// The algorithms that `routing.algorithm` may name: the built-in ones, and any registered.
#[derive(Clone)]
pub struct Algorithms(Vec<(&'static str, Factory)>);

impl Default for Algorithms {
    fn default() -> Self {
        Self(BUILT_IN.to_vec())
    }
}

impl Algorithms {
    #[must_use]
    pub fn with(mut self, name: &'static str, factory: Factory) -> Self {
        self.0.insert(0, (name, factory));
        self
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().map(|(name, _)| *name)
    }

    /// The algorithm that `spec` asks for, with its name.
    pub(crate) fn choose(&self, spec: &Spec, net: &Topology) -> Result<(String, Box<dyn Routing>)> {
        let (name, routing) = self.named_or_default(spec, net).map_err(|e| self.hint(e))?;
        let routing = forwarding::separate(spec, net, self, &name, routing)?;
        Ok((name, routing))
    }

    /// A key such as `table` is of no use until the algorithm of that name is chosen.
    fn hint(&self, error: Error) -> Error {
        let key = error.unknown_option().map(|option| option.key);
        match self.names().find(|&name| Some(name) == key) {
            Some(name) => error.help(format!("set `algorithm = \"{name}\"` as well, or remove it")),
            None => error,
        }
    }

    fn named_or_default(&self, spec: &Spec, net: &Topology) -> Result<(String, Box<dyn Routing>)> {
        let build = |context: Context| Ok((context.name.to_owned(), context.build()?));
        let named = |name| Context::new(spec, net, self, name);
        let name = spec.routing.algorithm.as_deref().unwrap_or(default_for(net));
        if spec.routing.algorithm.is_some() || name != "shortest" {
            return build(named(name));
        }
        if by_destination::check_table_size(net).is_err() {
            return build(named("interval"));
        }
        // Shortest paths, unless they cost too many virtual channels.
        let mut frugal = named(name);
        frugal.most_classes = spec.router.vcs.unwrap_or(MOST_DEFAULT_VCS).min(limits::VCS);
        build(frugal).or_else(|error: Error| match error.key.as_str() {
            "routing.algorithm" => build(named("up-down")),
            _ => Err(error),
        })
    }
}

/// The topology's safe deterministic algorithm.
pub fn default_for(topology: &Topology) -> &'static str {
    match &topology.family {
        // Its sources steer round faults themselves.
        Family::Kus(kus) if kus.form == Form::FaultTolerant => "self-routing",
        _ if topology.damage.is_some() => "shortest",
        Family::Grid(_) => "xy",
        Family::Graph => "shortest",
        Family::Crossbar | Family::Kus(_) => "self-routing",
    }
}
