//! `double-y`: any minimal route. Westbound packets have Y channels of their own, class 1.

use super::Context;
use super::coordinates::{GridArrival, GridRule, on_grid};
use crate::Result;
use crate::routing::{Choices, Routing};
use crate::topology::Heading;

struct DoubleY;

impl GridRule for DoubleY {
    fn classes(&self) -> u32 {
        2
    }

    fn route(&self, at: &GridArrival, choices: &mut Choices) {
        // In its last column, the channel that a packet came on tells which network it is in.
        let westbound = [at.toward(0), at.arrival.travelling()].contains(&Some(Heading::WEST))
            || at.arrival.class == Some(1);
        for heading in at.productive() {
            at.offer(choices, heading, u32::from(westbound && heading.dimension == 1));
        }
    }
}

pub(super) fn build(context: &Context) -> Result<Box<dyn Routing>> {
    context.no_options()?;
    context.flat_mesh()?;
    on_grid(context, DoubleY)
}
