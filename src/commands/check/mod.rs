//! `check`: one report, of which each module here words a part.

mod deadlines;
mod deadlock;
mod faults;
mod kus;
mod structure;
mod survey;
mod switching;

use std::fmt::Display;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use nocsmith_net::proof::prove;
use nocsmith_net::words::first_few;
use serde_json::{Map, Value};

use crate::input::Session;
use crate::output::{Outcome, Text};

/// How many names, and how many longer items, a line lists. The JSON has them all.
const NAMES_SHOWN: usize = 4;
const ITEMS_SHOWN: usize = 12;
/// Stretch and throughput each take one more walk over all pairs.
const MOST_ENDPOINTS_FOR_WALKS: usize = 4096;

/// Show the network's structure and cost, and prove that it cannot deadlock
#[derive(Args)]
#[command(after_help = "Example: nocsmith check mesh.toml --set routing.algorithm=west-first")]
pub struct Check {
    /// The network file
    file: PathBuf,
    #[command(flatten)]
    message: switching::Message,
    #[command(flatten)]
    survey: survey::Request,
}

/// What the sections of the report have found so far.
#[derive(Default)]
pub struct Findings {
    pub text: Text,
    pub json: Map<String, Value>,
    pub failed: bool,
}

impl Findings {
    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.json.insert(key.to_owned(), value.into());
    }
}

impl Check {
    pub fn run(self, session: &mut Session) -> Result<Outcome> {
        let network = session.network(&self.file)?;
        let proof = prove(&network)?;
        let mut findings = Findings::default();
        structure::report(&network, &mut findings);
        deadlock::report(session, &network, &proof, &mut findings);
        faults::report(session, &network, &proof, &mut findings)?;
        self.message.report(&network, &mut findings)?;
        kus::report(&network, &mut findings)?;
        deadlines::report(&network, &mut findings)?;
        self.survey.report(&network, &mut findings)?;
        Outcome::new(findings.text, &findings.json, !findings.failed)
    }
}

fn few_names(names: &[impl Display]) -> String {
    first_few(names.iter(), NAMES_SHOWN, names.len())
}
