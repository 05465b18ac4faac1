use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use nocsmith_flow::verify::{
    Failure, Model, Plan, Verification, Verilated, builtin, read_rtl, verify,
};
use nocsmith_net::proof::prove;
use serde::Serialize;

use crate::input::Session;
use crate::output::{Outcome, Text, counted};

const FAILURES_SHOWN: usize = 6;

/// Check the Verilog against the simulator, on every output in every cycle
#[derive(Args)]
#[command(after_help = "Example: nocsmith verify mesh.toml --rtl build/mesh")]
pub struct Verify {
    /// The network file
    file: PathBuf,
    /// What runs the circuit
    #[arg(long, value_enum, default_value_t = Simulator::Verilator)]
    simulator: Simulator,
    /// Check the files that `gen` wrote into this folder, as they are now
    #[arg(long, value_name = "DIR")]
    rtl: Option<PathBuf>,
    /// Cycles of traffic, after which the network is drained
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u64).range(1..=nocsmith_net::limits::CYCLES))]
    cycles: u64,
    /// Send the file's [traffic], in place of hostile random traffic
    #[arg(long)]
    traffic: bool,
    /// Check a network that is not proved free of deadlock
    #[arg(long)]
    allow_deadlock: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
enum Simulator {
    Verilator,
    /// The netlist simulator, which needs no outside tool
    Builtin,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    verification: Verification,
    simulator: Simulator,
    /// Whether Verilator's build was reused.
    cached: bool,
    /// The endpoints whose clock crossings lie outside what was checked.
    own_clocks: Vec<String>,
    model_share: f64,
    waveform: Option<PathBuf>,
    repeat: Option<String>,
}

impl Verify {
    pub fn run(self, session: &mut Session) -> Result<Outcome> {
        if self.rtl.is_some() && self.simulator == Simulator::Builtin {
            bail!(
                "the built-in simulator runs the netlist and cannot read Verilog; remove --rtl or --simulator"
            );
        }
        let network = session.network(&self.file)?;
        let proof = prove(&network)?;
        if let Some(refusal) = super::refusal(&network, &proof, self.allow_deadlock)? {
            return Ok(refusal);
        }
        let design = nocsmith_hw::build_core(&network, &proof.reach);
        let (mut model, cached): (Box<dyn Model>, bool) = match self.simulator {
            Simulator::Builtin => (Box::new(builtin(&design)?), false),
            Simulator::Verilator => {
                let rtl = self
                    .rtl
                    .as_deref()
                    .map_or_else(|| Ok(nocsmith_gen::rtl(&network, &design)), read_rtl)?;
                let announce = || {
                    _ = writeln!(
                        std::io::stderr(),
                        "building with Verilator; later runs reuse the result"
                    )
                };
                let model = Verilated::load(&network, &design, &rtl, announce)?;
                let cached = model.cached;
                (Box::new(model), cached)
            }
        };
        let (cycles, seed) = (self.cycles, network.spec.run.seed);
        let verification = if self.traffic {
            nocsmith_sim::traffic::with_workload(&network, |workload| {
                verify(
                    &network,
                    &design,
                    model.as_mut(),
                    Plan { cycles, seed, workload: Some(workload) },
                )
            })?
        } else {
            verify(&network, &design, model.as_mut(), Plan { cycles, seed, workload: None })
        };
        let model_share = verification.model_share;
        let mut report = Report {
            verification,
            simulator: self.simulator,
            cached,
            own_clocks: network.spec.hardware.clocks.keys().cloned().collect(),
            model_share,
            waveform: None,
            repeat: None,
        };
        if let Some(vcd) = &report.verification.waveform {
            let mut file = tempfile::Builder::new()
                .prefix(&format!("{}-mismatch-", network.spec.name))
                .suffix(".vcd")
                .tempfile()?;
            file.write_all(vcd)?;
            report.waveform = Some(file.keep()?.1);
            let words: Vec<String> =
                std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
            report.repeat = Some(shlex::try_join(words.iter().map(String::as_str))?);
        }
        Outcome::new(describe(&report), &report, report.verification.mismatches == 0)
    }
}

fn describe(report: &Report) -> Text {
    let (mut text, run) = (Text::default(), &report.verification);
    let circuit = match report.simulator {
        Simulator::Verilator => "the Verilog under Verilator",
        Simulator::Builtin => "the netlist",
    };
    if run.mismatches == 0 {
        text.row(
            "verified",
            format!("{circuit} and the simulator agree on every output for {} cycles", run.cycles),
        );
        text.row(
            "traffic",
            format!(
                "{} of {} delivered and checked, {} rightly refused, {}",
                counted(run.packets, "packet"),
                counted(run.flits, "flit"),
                run.dropped,
                counted(run.resets, "reset")
            ),
        );
    }
    if run.reloads > 0 {
        text.row("reloads", format!("{}, each by hold, drain, load and resume", run.reloads));
    }
    if !report.own_clocks.is_empty() {
        text.row("clocks", "this checks the synchronous core: cycle-exact figures stop at the");
        text.more(format!(
            "crossings of {}, which the testbench runs",
            report.own_clocks.join(", ")
        ));
    }
    for failure in run.failures.iter().take(FAILURES_SHOWN) {
        match failure {
            Failure::Lockstep { cycle, signal, expected, actual } => {
                text.row("MISMATCH", format!("cycle {cycle}: {signal} is {actual} in {circuit}, {expected} in the simulator"));
            }
            Failure::Scoreboard { cycle, problem } => {
                text.row("FAILED", format!("cycle {cycle}: {problem}"))
            }
        }
    }
    report.waveform.iter().for_each(|path| text.row("waveform", path.display()));
    report.repeat.iter().for_each(|command| text.row("repeat with", command));
    text
}
