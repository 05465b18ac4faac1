//! Runs a circuit and the software reference side by side.
//!
//! Lockstep compares every output in every cycle. A scoreboard, which knows only the circuit's
//! ports, checks the packets, so that a fault shared by both models still shows.

mod pins;
mod reference;
mod reload;
mod scoreboard;
mod stimulus;
mod verilator;
mod waveform;

use std::time::{Duration, Instant};

use nocsmith_hw::Design;
use nocsmith_hw::netlist::Simulator;
use nocsmith_net::Network;
use nocsmith_sim::Workload;
use serde::Serialize;

pub use pins::{Pins, Values};
pub use verilator::{Verilated, read_rtl};

use crate::{Error, Result};
use reference::Reference;
use reload::Reloads;
use scoreboard::Scoreboard;
use stimulus::Stimulus;
use waveform::Waveform;

/// A simulation of the circuit.
pub trait Model {
    /// Applies the inputs, reads the outputs and gives a clock edge. An error says how the circuit
    /// broke down.
    fn cycle(
        &mut self,
        reset: bool,
        inputs: &[u64],
        outputs: &mut [u64],
    ) -> std::result::Result<(), String>;
}

impl Model for Simulator<'_> {
    fn cycle(
        &mut self,
        reset: bool,
        inputs: &[u64],
        outputs: &mut [u64],
    ) -> std::result::Result<(), String> {
        Simulator::cycle(self, reset, inputs, outputs)
            .map_or(Ok(()), |name| Err(format!("the assertion {name} fails")))
    }
}

/// The netlist simulator, which needs no outside tool.
pub fn builtin(design: &Design) -> Result<Simulator<'_>> {
    Simulator::new(design).map_err(|error| Error::Other(error.to_string()))
}

pub struct Plan<'a> {
    /// Cycles of traffic. The network is then drained.
    pub cycles: u64,
    pub seed: u64,
    /// The packets to send, in place of hostile random ones.
    pub workload: Option<&'a mut dyn Workload>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Verification {
    pub cycles: u64,
    /// Flits and packets that the circuit delivered.
    pub flits: u64,
    pub packets: u64,
    /// Packets that it rightly refused or cut short.
    pub dropped: u64,
    pub resets: u64,
    /// The times that programmable routes were held, drained, loaded and resumed.
    pub reloads: u64,
    /// Verification stops in the first cycle that has any.
    pub mismatches: usize,
    pub failures: Vec<Failure>,
    /// The share of the time that the circuit's model took.
    #[serde(skip)]
    pub model_share: f64,
    /// After a failure, a VCD file of the cycles before it.
    #[serde(skip)]
    pub waveform: Option<Vec<u8>>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Failure {
    Lockstep {
        cycle: u64,
        signal: String,
        expected: String,
        actual: String,
    },
    /// The packets are wrong, whatever the reference says, or the circuit broke down.
    Scoreboard {
        cycle: u64,
        problem: String,
    },
}

pub fn verify(
    network: &Network,
    design: &Design,
    model: &mut dyn Model,
    plan: Plan,
) -> Verification {
    let (start, mut in_model) = (Instant::now(), Duration::ZERO);
    let images = reload::images(network, plan.seed);
    let network = network.as_built();
    let pins = Pins::new(network, design);
    let mut reloads = Reloads::new(&images, &pins, &plan);
    let (mut inputs, mut expected, mut actual) =
        (pins.input_values(), pins.output_values(), pins.output_values());
    let mut stimulus = Stimulus::new(network, &pins, plan);
    let mut reference = Reference::new(network, &pins);
    let mut scoreboard = Scoreboard::new(network, &pins);
    let mut waveform = Waveform::default();
    let mut report = Verification::default();
    // State is unknown until the first reset has acted.
    let mut broken = model.cycle(true, &inputs.0, &mut actual.0).err();
    while report.failures.is_empty() && !(stimulus.has_ended() && reference.is_quiet()) {
        let cycle = report.cycles;
        let reset = stimulus.drive(cycle - reloads.paused, !reloads.is_busy(), &mut inputs);
        reloads.drive(&mut inputs);
        reference.cycle(&inputs, &mut expected, |delivery| stimulus.delivered(delivery));
        let before = Instant::now();
        broken = broken.or(model.cycle(reset, &inputs.0, &mut actual.0).err());
        in_model += before.elapsed();
        waveform.record(reset, &inputs, &expected, &actual);
        report.failures.extend(pins.differences(&expected, &actual).map(|pin| {
            let (expected, actual) = (expected.hex(pin), actual.hex(pin));
            Failure::Lockstep { cycle, signal: pins.name(pin).to_owned(), expected, actual }
        }));
        let problem = broken.take().or_else(|| scoreboard.observe(&inputs, &actual).err());
        report.failures.extend(problem.map(|problem| Failure::Scoreboard { cycle, problem }));
        stimulus.observe(&inputs, &expected);
        if let Some(loaded) = reloads.observe(cycle, &expected) {
            reference.load(loaded);
            scoreboard.load(loaded);
            report.reloads += 1;
        }
        if reset {
            reference.reset(&inputs);
            scoreboard.reset();
            report.resets += 1;
        }
        report.cycles += 1;
        let waits = stimulus.is_draining() || reloads.is_busy();
        if waits && reference.quiet_cycles() > network.patience() + reloads.most_writes() {
            break;
        }
    }
    if report.failures.is_empty() {
        let cycle = report.cycles;
        report.failures.extend(
            scoreboard
                .finish(stimulus.has_ended())
                .err()
                .map(|problem| Failure::Scoreboard { cycle, problem }),
        );
    }
    report.mismatches = report.failures.len();
    report.waveform = (report.mismatches > 0).then(|| waveform.to_vcd(&pins, report.cycles));
    (report.flits, report.packets, report.dropped) =
        (scoreboard.flits, scoreboard.packets, scoreboard.dropped);
    report.model_share = in_model.as_secs_f64() / start.elapsed().as_secs_f64();
    report
}
