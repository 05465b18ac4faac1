//! The commands that simulate.

mod sim;

use anyhow::Result;
use clap::Subcommand;

use crate::input::Session;
use crate::output::Outcome;

#[derive(Subcommand)]
pub enum Command {
    Sim(sim::Sim),
}

impl Command {
    pub fn run(self, session: &mut Session) -> Result<Outcome> {
        match self {
            Self::Sim(command) => command.run(session),
        }
    }
}
