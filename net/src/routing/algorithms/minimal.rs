//! `minimal`: any hop that leads closer. On its own it can deadlock.

use super::Context;
use super::coordinates::{GridArrival, GridRule, on_grid};
use crate::Result;
use crate::routing::{Choices, Routing};

struct Minimal;

impl GridRule for Minimal {
    fn route(&self, at: &GridArrival, choices: &mut Choices) {
        at.productive().for_each(|heading| at.offer(choices, heading, 0));
    }
}

pub(super) fn build(context: &Context) -> Result<Box<dyn Routing>> {
    context.no_options()?;
    on_grid(context, Minimal)
}
