//! The commands that fit the circuit to a device.

mod progress;
mod synth;

use anyhow::Result;
use clap::Subcommand;

use crate::input::Session;
use crate::output::Outcome;

#[derive(Subcommand)]
pub enum Command {
    Synth(synth::Synth),
}

impl Command {
    pub fn run(self, session: &mut Session) -> Result<Outcome> {
        match self {
            Self::Synth(command) => command.run(session),
        }
    }
}
