use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use nocsmith_flow::formal::{Finding, Property, Prover, Verdict};
use nocsmith_flow::read_rtl;
use nocsmith_hw::formal::{Harness, Harnesses, harnesses};
use nocsmith_net::Error;
use nocsmith_net::proof::prove;
use rayon::prelude::*;
use serde::Serialize;

use super::refusal::refusal;
use super::waveform::keep_waveform;
use crate::input::Session;
use crate::output::{Outcome, Text, counted};

/// Prove the invariants of each distinct router, source and sink with Yosys, for all time
#[derive(Args)]
#[command(after_help = "Example: nocsmith prove mesh.toml --only r1_1")]
pub struct Prove {
    /// The network file
    file: PathBuf,
    /// Prove only the circuit of this instance, such as r1_1, ep0_source or ep0_sink
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Prove the files that `gen` wrote into this folder, as they are now
    #[arg(long, value_name = "DIR")]
    rtl: Option<PathBuf>,
    /// Where the induction fails, look this many cycles from the reset for a counterexample
    #[arg(long, default_value_t = 12, value_parser = clap::value_parser!(u32).range(1..=200))]
    cycles: u32,
}

#[derive(Default, Serialize)]
struct Report {
    /// Assertions. One counts as proved only if all in its circuit are.
    proved: usize,
    failed: usize,
    properties: BTreeMap<Property, usize>,
    circuits: Vec<Circuit>,
}

#[derive(Serialize)]
struct Circuit {
    module: String,
    instances: Vec<String>,
    assertions: usize,
    verdict: Status,
    failures: Vec<Failure>,
    cycle: Option<u32>,
    waveform: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Proved,
    Broken,
    Unproved,
    Vacuous,
}

#[derive(Serialize)]
struct Failure {
    assertion: String,
    property: Property,
}

impl Prove {
    pub fn run(self, session: &mut Session) -> Result<Outcome> {
        let network = session.network(&self.file)?;
        let proof = prove(&network)?;
        // None of the properties depends on freedom from deadlock.
        if let Some(refusal) = refusal(&network, &proof, true, &["proved", "failed"])? {
            return Ok(refusal);
        }
        let Harnesses { design, harnesses } = harnesses(&network, &proof.reach)?;
        let chosen = self.choose(harnesses)?;
        let rtl = self.rtl.as_deref().map(read_rtl).transpose()?;
        let prover = Prover::new(&design, rtl.as_deref(), self.cycles)?;
        let progress = indicatif::ProgressBar::new(chosen.len() as u64);
        progress.tick();
        let findings = chosen
            .par_iter()
            .with_max_len(1)
            .map(|harness| prover.prove(harness).inspect(|_| progress.inc(1)));
        let findings: Result<Vec<Finding>, _> = findings.collect();
        progress.finish_and_clear();
        let mut report = Report::default();
        for (harness, finding) in chosen.into_iter().zip(findings?) {
            report.add(&design.modules[harness.subject].name, harness.instances, finding)?;
        }
        Outcome::new(self.describe(&report), &report, report.failed == 0)
    }

    fn choose(&self, mut all: Vec<Harness>) -> Result<Vec<Harness>> {
        let names = || all.iter().flat_map(|harness| &harness.instances).map(String::as_str);
        if let Some(unknown) = self.only.iter().find(|name| names().all(|known| known != *name)) {
            return Err(Error::unknown("", "instance", unknown, names()).into());
        }
        let wanted = |name: &String| self.only.is_empty() || self.only.contains(name);
        all.retain(|harness| harness.instances.iter().any(wanted));
        Ok(all)
    }

    fn describe(&self, report: &Report) -> Text {
        let mut text = Text::default();
        for circuit in report.circuits.iter().filter(|circuit| circuit.verdict != Status::Proved) {
            let what = match (circuit.verdict, circuit.cycle) {
                (_, Some(cycle)) => format!("fails {} after the reset", counted(cycle, "cycle")),
                (Status::Vacuous, _) => {
                    "can pass no traffic, so a proof would mean nothing".to_owned()
                }
                _ => format!(
                    "holds for {} cycles, but not by induction; --cycles looks further",
                    self.cycles
                ),
            };
            text.row(
                "FAILED",
                format!("{} (as in {}) {what}", circuit.module, circuit.instances[0]),
            );
            for Failure { assertion, property } in &circuit.failures {
                text.more(format!("{assertion}, part of \"{}\"", property.claim()));
            }
            circuit.waveform.iter().for_each(|path| text.row("waveform", path.display()));
        }
        let proved = || report.circuits.iter().filter(|circuit| circuit.verdict == Status::Proved);
        if report.proved > 0 {
            let instances: usize = proved().map(|circuit| circuit.instances.len()).sum();
            text.row(
                "proved",
                format!(
                    "{} for all time, in {} with {}",
                    counted(report.proved, "assertion"),
                    counted(proved().count(), "distinct circuit"),
                    counted(instances, "instance"),
                ),
            );
        }
        if report.failed == 0 {
            for (property, count) in &report.properties {
                text.more(format!("{count:>5}  {}", property.claim()));
            }
            text.row(
                "assumptions",
                "satisfiable: in each circuit every input takes a packet, and one leaves",
            );
        }
        text
    }
}

impl Report {
    fn add(&mut self, module: &str, instances: Vec<String>, finding: Finding) -> Result<()> {
        let (verdict, failed, cycle, waveform) = match finding.verdict {
            Verdict::Proved => (Status::Proved, Vec::new(), None, None),
            Verdict::Vacuous => (Status::Vacuous, Vec::new(), None, None),
            Verdict::Unproved { assertions } => (Status::Unproved, assertions, None, None),
            Verdict::Broken { assertions, cycle, waveform } => {
                (Status::Broken, assertions, Some(cycle), Some(keep_waveform(module, &waveform)?))
            }
        };
        let assertions = finding.assertions.len();
        if verdict == Status::Proved {
            self.proved += assertions;
            for assertion in &finding.assertions {
                *self.properties.entry(Property::of(assertion)).or_default() += 1;
            }
        } else {
            self.failed += failed.len().max(1);
        }
        let failure = |assertion: String| Failure { property: Property::of(&assertion), assertion };
        let (module, failures) = (module.to_owned(), failed.into_iter().map(failure).collect());
        let circuit = Circuit { module, instances, assertions, verdict, failures, cycle, waveform };
        self.circuits.push(circuit);
        Ok(())
    }
}
