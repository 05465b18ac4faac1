//! The commands that make and check hardware.

mod generate;
mod progress;
mod prove;
mod refusal;
mod synth;
mod verify;
mod waveform;

use anyhow::Result;
use clap::Subcommand;

use crate::input::Session;
use crate::output::Outcome;

#[derive(Subcommand)]
pub enum Command {
    Gen(generate::Gen),
    Verify(verify::Verify),
    Prove(prove::Prove),
    Synth(synth::Synth),
}

impl Command {
    pub fn run(self, session: &mut Session) -> Result<Outcome> {
        match self {
            Self::Gen(command) => command.run(session),
            Self::Verify(command) => command.run(session),
            Self::Prove(command) => command.run(session),
            Self::Synth(command) => command.run(session),
        }
    }
}
