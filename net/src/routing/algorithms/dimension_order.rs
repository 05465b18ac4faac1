//! `xy`: finish each dimension before the next.

use super::Context;
use super::coordinates::{GridArrival, GridRule, on_grid};
use crate::Result;
use crate::routing::{Choices, Field, Routing, Term, View};

struct DimensionOrder;

impl GridRule for DimensionOrder {
    fn view(&self, axes: &[Field]) -> View {
        View::first_of(axes.iter().copied().map(Term::compare))
    }

    fn route(&self, at: &GridArrival, choices: &mut Choices) {
        if let Some(heading) = at.productive().next() {
            at.offer(choices, heading, 0);
        }
    }
}

pub(super) fn build(context: &Context) -> Result<Box<dyn Routing>> {
    context.no_options()?;
    on_grid(context.mesh()?, DimensionOrder)
}
