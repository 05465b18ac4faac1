use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use nocsmith_gen::{FILE_LIST, folder, generate};
use nocsmith_net::proof::prove;
use serde_json::json;

use crate::input::Session;
use crate::output::{Outcome, Text, counted};

/// Write the network as Verilog, with a testbench and headers
#[derive(Args)]
#[command(after_help = "Example: nocsmith gen mesh.toml -o build/mesh")]
pub struct Gen {
    /// The network file
    file: PathBuf,
    /// The folder to write into
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Build a network that is not proved free of deadlock
    #[arg(long)]
    allow_deadlock: bool,
    /// Replace files that nocsmith did not write, or that were edited since
    #[arg(long)]
    force: bool,
}

impl Gen {
    pub fn run(self, session: &mut Session) -> Result<Outcome> {
        let network = session.network(&self.file)?;
        let proof = prove(&network)?;
        if let Some(refusal) = super::refusal(&network, &proof, self.allow_deadlock)? {
            return Ok(refusal);
        }
        let design = nocsmith_hw::build(&network, &proof.reach);
        let files = generate(&network, &design);
        folder::write(&self.output, &files, self.force)?;

        let (mut text, name) = (Text::default(), &network.spec.name);
        text.row(
            "wrote",
            format!("{} into {}", counted(files.len(), "file"), self.output.display()),
        );
        text.row(
            "design",
            format!(
                "rtl/{name}.v is the top of {}; {FILE_LIST} lists them",
                counted(design.modules.len(), "module")
            ),
        );
        text.row(
            "testbench",
            format!("iverilog -g2005 -o tb.vvp -c {FILE_LIST} tb/{name}_tb.v && vvp tb.vvp"),
        );
        let paths: Vec<&str> = files.iter().map(|file| file.path.as_str()).collect();
        Outcome::new(text, &json!({ "files": paths, "top": name }), true)
    }
}
