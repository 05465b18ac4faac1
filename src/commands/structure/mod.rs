//! The commands that show a network's structure and routes.

mod route;

use anyhow::Result;
use clap::Subcommand;

use crate::input::Session;
use crate::output::Outcome;

#[derive(Subcommand)]
pub enum Command {
    Route(route::Route),
}

impl Command {
    pub fn run(self, session: &mut Session) -> Result<Outcome> {
        match self {
            Self::Route(command) => command.run(session),
        }
    }
}
