//! The commands that show a network's structure and routes.

mod draw;
mod image;
mod init;
mod route;
mod tables;

use anyhow::Result;
use clap::Subcommand;

use crate::input::Session;
use crate::output::Outcome;

#[derive(Subcommand)]
pub enum Command {
    Init(init::Init),
    Route(route::Route),
    Draw(draw::Draw),
    Tables(tables::Tables),
}

impl Command {
    pub fn run(self, session: &mut Session) -> Result<Outcome> {
        match self {
            Self::Init(command) => command.run(session),
            Self::Route(command) => command.run(session),
            Self::Draw(command) => command.run(session),
            Self::Tables(command) => command.run(session),
        }
    }
}
