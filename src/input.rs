//! Loads the network that a command is given, and shows errors at their place in its file.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use nocsmith_net::routing::Algorithms;
use nocsmith_net::{Error, Network, Source, Spec};

/// What all commands share.
pub struct Session {
    pub algorithms: Algorithms,
    /// The `--set` arguments.
    pub overrides: Vec<String>,
    source: Option<Source>,
    /// The files that the command reads.
    inputs: Vec<PathBuf>,
}

impl Session {
    pub fn new(algorithms: Algorithms, overrides: Vec<String>) -> Self {
        Self { algorithms, overrides, source: None, inputs: Vec::new() }
    }

    /// Reads a network file. Later errors that name a key are shown in this file.
    pub fn source(&mut self, file: &Path) -> Result<Source> {
        let source = Source { overrides: self.overrides.clone(), ..Source::read(file)? };
        self.note_inputs([file]);
        Ok(self.source.insert(source).clone())
    }

    pub fn spec(&mut self, file: &Path) -> Result<Spec> {
        let spec = self.source(file)?.parse()?;
        let graph = spec.topology.options.get("file").and_then(|file| file.as_str());
        self.note_inputs(graph.map(|file| spec.folder.join(file)));
        Ok(spec)
    }

    pub fn network(&mut self, file: &Path) -> Result<Network> {
        Ok(Network::build_with(self.spec(file)?, &self.algorithms)?)
    }

    pub fn note_inputs(&mut self, files: impl IntoIterator<Item = impl AsRef<Path>>) {
        self.inputs.extend(files.into_iter().filter_map(|file| file.as_ref().canonicalize().ok()));
    }

    /// Refuses `outputs` that would replace a file that has been read or noted.
    pub fn protect_inputs(
        &self,
        outputs: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<()> {
        outputs.into_iter().try_for_each(|output| {
            let output = output.as_ref();
            let is_input = output.canonicalize().is_ok_and(|output| self.inputs.contains(&output));
            ensure!(!is_input, "{} is one of the inputs; write to another file", output.display());
            Ok(())
        })
    }

    pub fn render(&self, error: &anyhow::Error) -> String {
        match (error.downcast_ref::<Error>(), &self.source) {
            (Some(error), Some(source)) => source.render(error),
            _ => format!("error: {error:#}"),
        }
    }
}
