//! The commands that set up a shell and an editor.

use anyhow::Result;
use clap::{CommandFactory, Subcommand};
use clap_complete::Shell;
use serde_json::json;

use super::Cli;
use crate::input::Session;
use crate::output::{Outcome, Text};

#[derive(Subcommand)]
pub enum Command {
    /// Print the script that completes commands and options in a shell
    #[command(after_help = "Example: nocsmith completions bash > nocsmith.bash")]
    Completions {
        #[arg(ignore_case = true)]
        shell: Shell,
    },
    /// Print a JSON Schema of the network file, for editors
    #[command(after_help = "Example: nocsmith schema > nocsmith.schema.json\n\n\
        Then start a network file with the line `#:schema ./nocsmith.schema.json`.")]
    Schema,
}

impl Command {
    pub fn run(self, session: &Session) -> Result<Outcome> {
        let mut text = Text::default();
        match self {
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "nocsmith", &mut script);
                let script = String::from_utf8(script)?;
                text.line(&script);
                Outcome::new(text, &json!({ "script": script }), true)
            }
            Self::Schema => {
                let schema = nocsmith_net::schema::network_file(&session.algorithms);
                text.line(format!("{schema:#}"));
                Outcome::new(text, &schema, true)
            }
        }
    }
}
