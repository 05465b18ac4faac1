//! What the algorithms for grids share: a header that holds the destination's coordinates.

use std::cmp::Ordering;

use crate::routing::{Arrival, Choices, Field, Layout, Routing, Term, View};
use crate::topology::{Grid, Heading};
use crate::{NodeId, Result};

/// A rule of minimal routing for a grid. It sees a packet only until it reaches its destination.
pub trait GridRule {
    fn route(&self, at: &GridArrival, choices: &mut Choices);

    /// By default a rule knows in which direction the destination lies in every dimension.
    fn view(&self, axes: &[Field]) -> View {
        View::of(axes.iter().copied().map(Term::compare))
    }

    fn classes(&self) -> u32 {
        1
    }
}

/// A packet at a router of a grid.
pub struct GridArrival<'a> {
    pub arrival: &'a Arrival<'a>,
    axes: &'a [Field],
    here: u32,
}

impl GridArrival<'_> {
    /// This router's coordinate.
    pub fn here(&self, dimension: usize) -> u32 {
        self.axes[dimension].get(self.here)
    }

    /// The destination's coordinate, as far as the rule's view tells it.
    pub fn target(&self, dimension: usize) -> u32 {
        self.axes[dimension].get(self.arrival.header)
    }

    /// The direction in `dimension` that leads closer on a mesh, unless that one is finished.
    pub fn toward(&self, dimension: usize) -> Option<Heading> {
        self.axes.get(dimension)?;
        let order = self.target(dimension).cmp(&self.here(dimension));
        let heading = Heading { dimension: dimension as u8, positive: order == Ordering::Greater };
        order.is_ne().then_some(heading)
    }

    /// Every direction that leads closer on a mesh, lowest dimension first.
    pub fn productive(&self) -> impl Iterator<Item = Heading> {
        (0..self.axes.len()).filter_map(|dimension| self.toward(dimension))
    }

    pub fn offer(&self, choices: &mut Choices, heading: Heading, class: u32) {
        choices.offer(self.arrival.link_heading(heading), class);
    }
}

struct OnGrid<R> {
    rule: R,
    layout: Layout,
    axes: Vec<Field>,
    addresses: Vec<u32>,
}

/// Makes a routing relation of `rule`.
pub fn on_grid(grid: &Grid, rule: impl GridRule + 'static) -> Result<Box<dyn Routing>> {
    let mut layout = Layout::default();
    let mut axes = Vec::new();
    for (dimension, &side) in grid.size.iter().enumerate() {
        let name = ["x", "y", "z"].get(dimension).map(|&name| name.to_owned());
        axes.push(layout.add(name.unwrap_or_else(|| format!("d{dimension}")), side)?);
    }
    let address = |node| grid.coordinates(node).zip(&axes).map(|(at, axis)| axis.put(at)).sum();
    let addresses = (0..grid.size.iter().product()).map(NodeId).map(address).collect();
    Ok(Box::new(OnGrid { rule, layout, axes, addresses }))
}

impl<R: GridRule> Routing for OnGrid<R> {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn here(&self, node: NodeId) -> u32 {
        self.addresses[node.index()]
    }

    fn view(&self, _node: NodeId) -> View {
        self.rule.view(&self.axes)
    }

    fn is_minimal(&self) -> bool {
        true
    }

    fn classes(&self) -> u32 {
        self.rule.classes()
    }

    fn route(&self, arrival: &Arrival, choices: &mut Choices) {
        let at = GridArrival { arrival, axes: &self.axes, here: self.here(arrival.node) };
        if at.productive().next().is_none() {
            choices.deliver();
        } else {
            self.rule.route(&at, choices);
        }
    }
}
