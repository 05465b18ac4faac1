//! The routing algorithms, by the names that a network file uses.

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
mod next_hops;
mod odd_even;
mod origin_based;
mod planar_adaptive;
mod self_routing;
mod shortest;
pub(super) mod table;
mod tolerant;
mod turn_model;
mod up_down;
mod xy_yx;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Routing;
use crate::spec::{Spec, read_section};
use crate::topology::{Family, Grid};
use crate::{Error, Result, Topology, forwarding};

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
        let (name, routing) = self.named_or_default(spec, net)?;
        let routing = forwarding::separate(spec, net, self, &name, routing)?;
        Ok((name, routing))
    }

    fn named_or_default(&self, spec: &Spec, net: &Topology) -> Result<(String, Box<dyn Routing>)> {
        let name = spec.routing.algorithm.as_deref().unwrap_or(default_for(net));
        let options = &spec.routing.options;
        let context =
            Context { spec, topology: net, name, options, algorithms: self, wrapped: false };
        if spec.routing.algorithm.is_some() || name != "shortest" {
            return Ok((name.to_owned(), context.build()?));
        }
        if next_hops::check_table_size(net).is_err() {
            return Ok(("interval".to_owned(), Context { name: "interval", ..context }.build()?));
        }
        // Shortest paths, unless they cost too many virtual channels.
        let shortest = context.build()?;
        if shortest.classes() <= spec.router.vcs.unwrap_or(MOST_DEFAULT_VCS) {
            return Ok((name.to_owned(), shortest));
        }
        Ok(("up-down".to_owned(), Context { name: "up-down", ..context }.build()?))
    }
}

/// The topology's safe deterministic algorithm.
pub fn default_for(topology: &Topology) -> &'static str {
    match topology.family {
        _ if topology.damage.is_some() => "shortest",
        Family::Grid(_) => "xy",
        Family::Graph => "shortest",
        Family::Crossbar | Family::Kus(_) => "self-routing",
    }
}

/// What a [`Factory`] is given.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub spec: &'a Spec,
    pub topology: &'a Topology,
    /// The name under which the algorithm was asked for.
    pub name: &'a str,
    options: &'a toml::Table,
    algorithms: &'a Algorithms,
    wrapped: bool,
}

impl<'a> Context<'a> {
    fn build(&self) -> Result<Box<dyn Routing>> {
        let found = self.algorithms.0.iter().find(|(name, _)| *name == self.name);
        let (_, factory) = found.ok_or_else(|| {
            Error::unknown("routing.algorithm", "algorithm", self.name, self.algorithms.names())
        })?;
        factory(self)
    }

    /// Builds another algorithm, with its default options, for this one to wrap.
    pub fn inner(&self, name: &str) -> Result<Box<dyn Routing>> {
        Context { name, options: &toml::Table::new(), wrapped: true, ..*self }.build()
    }

    /// Whether another algorithm wraps this one, so that packets may join it in mid-route.
    pub fn is_wrapped(&self) -> bool {
        self.wrapped
    }

    /// The virtual channels that the user has given, if they are all this algorithm's.
    pub fn vcs(&self) -> Option<u32> {
        let shared = |vcs| vcs > 1 && !self.spec.forwards.is_empty();
        self.spec.router.vcs.filter(|&vcs| !self.wrapped && !shared(vcs))
    }

    /// Reads the algorithm's own keys of `[routing]`. `T` should deny unknown fields.
    pub fn options<T: DeserializeOwned>(&self) -> Result<T> {
        read_section("routing", self.options).map_err(|error| {
            let common = ["algorithm", "ordered", "selection", "programmable", "repair"];
            let key = error.key.strip_prefix("routing.").filter(|_| error.message.contains("key"));
            let misspelt = key.map(|key| Error::unknown(&error.key, "key", key, common));
            misspelt.filter(|e| e.to_string().contains("did you mean")).unwrap_or(error)
        })
    }

    /// Refuses any key of `[routing]` that belongs to another algorithm.
    pub fn no_options(&self) -> Result<()> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct None {}
        self.options().map(|None {}| ())
    }

    /// The error for a topology that is not the `needed` kind.
    pub fn unsuited(&self, needed: &str) -> Error {
        Error::at("routing.algorithm", format!("`{}` needs {needed}", self.name)).help(format!(
            "use `{}`, which is the default for this topology",
            default_for(self.topology)
        ))
    }

    /// A mesh, torus, ring or hypercube.
    pub fn grid(&self) -> Result<&'a Grid> {
        self.topology.grid().ok_or_else(|| self.unsuited("a mesh, torus, ring or hypercube"))
    }

    pub fn mesh(&self) -> Result<&'a Grid> {
        self.topology.grid().filter(|grid| !grid.wraps).ok_or_else(|| self.unsuited("a mesh"))
    }

    pub fn hypercube(&self) -> Result<&'a Grid> {
        let cube = self.topology.grid().filter(|_| self.topology.cube_dimensions().is_some());
        cube.ok_or_else(|| self.unsuited("a hypercube"))
    }

    /// A mesh of two dimensions, or a line.
    pub fn flat_mesh(&self) -> Result<&'a Grid> {
        let flat = self.mesh().ok().filter(|grid| grid.dimensions() <= 2);
        flat.ok_or_else(|| self.unsuited("a mesh of two dimensions"))
    }
}
