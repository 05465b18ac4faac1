//! The commands that show a network's structure and routes.

mod draw;
mod image;
mod init;
mod route;
mod tables;

use std::path::Path;

use anyhow::{Result, ensure};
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

pub(super) fn refuse_to_replace(input: &Path, output: &Path) -> Result<()> {
    let same = output.canonicalize().is_ok_and(|output| input.canonicalize().ok() == Some(output));
    ensure!(!same, "{} is one of the inputs; write to another file", output.display());
    Ok(())
}
