//! The commands that prove the circuit.

use anyhow::Result;
use clap::Subcommand;

use crate::input::Session;
use crate::output::Outcome;

#[derive(Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _session: &mut Session) -> Result<Outcome> {
        match self {}
    }
}
