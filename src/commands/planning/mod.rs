//! The commands that plan work on a network.

mod collective;
mod place;
mod protocol;

use anyhow::Result;
use clap::Subcommand;

pub use protocol::Protocol;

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
