//! The commands that simulate.

mod import;
mod sim;
mod sweep;

use std::path::Path;

use anyhow::{Context, Result};
use clap::Subcommand;
use nocsmith_study::report::{Files, PAGE};

use crate::input::Session;
use crate::output::{Outcome, Text, counted, write_file};

#[derive(Subcommand)]
pub enum Command {
    Sim(sim::Sim),
    Sweep(sweep::Sweep),
    /// Turn another tool's file into a network file
    #[command(subcommand)]
    Import(import::Import),
}

impl Command {
    pub fn run(self, session: &mut Session) -> Result<Outcome> {
        match self {
            Self::Sim(command) => command.run(session),
            Self::Sweep(command) => command.run(session),
            Self::Import(command) => command.run(session),
        }
    }
}

fn write_report(folder: &Path, files: &Files, text: &mut Text) -> Result<()> {
    std::fs::create_dir_all(folder)
        .with_context(|| format!("cannot create {}", folder.display()))?;
    for (name, contents) in files {
        write_file(&folder.join(name), contents.as_bytes())?;
    }
    let others = counted(files.len() - 1, "SVG and CSV file");
    text.row("report", format!("{}, with {others}", folder.join(PAGE).display()));
    Ok(())
}
