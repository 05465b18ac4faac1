//! The commands that prove the circuit.

mod prove;

use anyhow::Result;
use clap::Subcommand;

use crate::input::Session;
use crate::output::Outcome;

#[derive(Subcommand)]
pub enum Command {
    Prove(prove::Prove),
}

impl Command {
    pub fn run(self, session: &mut Session) -> Result<Outcome> {
        match self {
            Self::Prove(command) => command.run(session),
        }
    }
}
