//! Routers on a rectangular grid of any dimension.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Family, Role, Topology, check_size};
use crate::error::within;
use crate::spec::{Spec, read_section};
use crate::{Error, LinkId, NodeId, Result, limits};

const MOST_DIMENSIONS: usize = 16;

/// A direction of travel. East is positive in dimension 0, and north in dimension 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Heading {
    pub dimension: u8,
    pub positive: bool,
}

impl Heading {
    pub const EAST: Self = Self { dimension: 0, positive: true };
    pub const WEST: Self = Self { dimension: 0, positive: false };
    pub const NORTH: Self = Self { dimension: 1, positive: true };
    pub const SOUTH: Self = Self { dimension: 1, positive: false };

    #[must_use]
    pub fn opposite(self) -> Self {
        Self { positive: !self.positive, ..self }
    }

    pub fn name(self) -> String {
        const COMPASS: [[&str; 2]; 3] = [["west", "east"], ["south", "north"], ["down", "up"]];
        match COMPASS.get(usize::from(self.dimension)) {
            Some(names) => names[usize::from(self.positive)].to_owned(),
            None => format!("d{}{}", self.dimension, if self.positive { "plus" } else { "minus" }),
        }
    }
}

/// Router `x + width * y + ...` stands at `(x, y, ...)`.
#[derive(Clone, Debug)]
pub struct Grid {
    pub size: Vec<u32>,
    /// Whether the last router of each row is linked to the first.
    pub wraps: bool,
}

impl Grid {
    pub fn dimensions(&self) -> usize {
        self.size.len()
    }

    /// The difference in id between neighbours in `dimension`.
    pub fn stride(&self, dimension: usize) -> u32 {
        self.size[..dimension].iter().product()
    }

    pub fn coordinate(&self, node: NodeId, dimension: usize) -> u32 {
        node.0 / self.stride(dimension) % self.size[dimension]
    }

    pub fn coordinates(&self, node: NodeId) -> impl Iterator<Item = u32> {
        (0..self.dimensions()).map(move |dimension| self.coordinate(node, dimension))
    }

    fn neighbour(&self, node: NodeId, heading: Heading) -> Option<NodeId> {
        let dimension = usize::from(heading.dimension);
        let (at, stride) = (self.coordinate(node, dimension), self.stride(dimension));
        let next = at.checked_add_signed(if heading.positive { 1 } else { -1 })?;
        (next < self.size[dimension]).then(|| NodeId(node.0 - at * stride + next * stride))
    }
}

impl Topology {
    /// The link that leaves `node` in the direction `heading`.
    pub fn link_heading(&self, node: NodeId, heading: Heading) -> Option<LinkId> {
        let mut outputs = self.node(node).outputs.iter().copied();
        outputs.find(|&link| self.link(link).heading == Some(heading))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct MeshOptions {
    /// Routers along each dimension, such as `[4, 4]`.
    size: Vec<u32>,
}

pub(super) fn mesh(spec: &Spec) -> Result<Topology> {
    let MeshOptions { size } = read_section("topology", &spec.topology.options)?;
    if !(1..=MOST_DIMENSIONS).contains(&size.len()) {
        return Err(Error::at("topology.size", format!("the size has {} dimensions", size.len()))
            .help(format!("give 1 to {MOST_DIMENSIONS} numbers, such as `size = [4, 4]`")));
    }
    for &side in &size {
        within("topology.size", side, 1..=limits::ROUTERS)?;
    }
    let routers = size.iter().fold(1u64, |product, &side| product.saturating_mul(side.into()));
    check_size("topology.size", routers, routers)?;
    Ok(build(Grid { size, wraps: false }))
}

fn build(grid: Grid) -> Topology {
    let mut topology = Topology::new(Family::Grid(grid.clone()));
    for node in (0..grid.size.iter().product()).map(NodeId) {
        let place: Vec<String> = grid.coordinates(node).map(|at| at.to_string()).collect();
        topology.add_node(format!("r{}", place.join("_")), Role::Router);
    }
    // Direction by direction, so that every router numbers its ports in the same order.
    for dimension in 0..grid.dimensions() as u8 {
        for positive in [true, false] {
            let heading = Heading { dimension, positive };
            for node in topology.node_ids() {
                if let Some(next) = grid.neighbour(node, heading) {
                    topology.connect(node, next).heading = Some(heading);
                }
            }
        }
    }
    for node in topology.node_ids() {
        topology.attach_endpoint(node);
    }
    topology
}
