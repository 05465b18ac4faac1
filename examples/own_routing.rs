//! Your own routing, with the whole command line: proof, simulation and Verilog.
//!
//!     cargo run --example own_routing -- check examples/mesh_xy.toml --set routing.algorithm=east-last

use nocsmith::net::routing::{Algorithms, Arrival, Choices, Context, Field, Layout, Routing};
use nocsmith::net::{NodeId, Result, topology::Heading};

/// Any shortest route on a mesh that makes its eastward hops last.
struct EastLast {
    layout: Layout,
    x: Field,
    y: Field,
}

impl Routing for EastLast {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn here(&self, node: NodeId) -> u32 {
        self.x.put(node.0 % self.x.radix) | self.y.put(node.0 / self.x.radix)
    }

    fn route(&self, at: &Arrival, choices: &mut Choices) {
        let [x, y] = [self.x, self.y].map(|f| f.get(at.header).cmp(&f.get(self.here(at.node))));
        let (east, west) = (x.is_gt() && y.is_eq(), x.is_lt());
        let ways = [(east, Heading::EAST), (west, Heading::WEST)];
        let ways =
            ways.into_iter().chain([(y.is_gt(), Heading::NORTH), (y.is_lt(), Heading::SOUTH)]);
        ways.filter(|way| way.0).for_each(|way| choices.offer(at.link_heading(way.1), 0));
        choices.delivers = x.is_eq() && y.is_eq();
    }

    /// Turn aside only from a buffer that is more than half full.
    fn preference(&self, credits: u32, depth: u32) -> u32 {
        (2 * credits >= depth).into()
    }
}

pub fn build(context: &Context) -> Result<Box<dyn Routing>> {
    let (size, mut layout) = (&context.flat_mesh()?.size, Layout::default());
    let (x, y) = (layout.add("x", size[0])?, layout.add("y", *size.get(1).unwrap_or(&1))?);
    Ok(Box::new(EastLast { layout, x, y }))
}

fn main() -> std::process::ExitCode {
    nocsmith::run(Algorithms::default().with("east-last", build))
}
