//! The commands that plan work on a network.

mod collective;
mod place;
mod protocol;

use std::path::Path;

use anyhow::Result;
use clap::Subcommand;

pub use protocol::Protocol;

use super::structure::refuse_to_replace;
use crate::input::Session;
use crate::output::Outcome;

#[derive(Subcommand)]
pub enum Command {
    Place(place::Place),
    Collective(collective::Collective),
}

impl Command {
    pub fn run(self, session: &mut Session) -> Result<Outcome> {
        match self {
            Self::Place(command) => command.run(session),
            Self::Collective(command) => command.run(session),
        }
    }
}

/// Refuses to write any of `outputs` over any of `inputs`.
fn protect(
    inputs: impl Iterator<Item = impl AsRef<Path>> + Clone,
    outputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<()> {
    outputs.into_iter().try_for_each(|output| {
        inputs.clone().try_for_each(|input| refuse_to_replace(input.as_ref(), output.as_ref()))
    })
}
