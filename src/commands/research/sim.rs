use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use nocsmith_sim::{Latency, Status, simulate};

use crate::commands::{flows, forwarding};
use crate::input::Session;
use crate::output::{Outcome, Text, counted};

const CHANNELS_SHOWN: usize = 8;

/// Simulate the network under its traffic, cycle by cycle
#[derive(Args)]
#[command(after_help = "Example: nocsmith sim mesh.toml --set traffic.load=0.3")]
pub struct Sim {
    /// The network file
    file: PathBuf,
}

impl Sim {
    pub fn run(self, session: &mut Session) -> Result<Outcome> {
        let network = session.network(&self.file)?;
        for special in [flows::simulate, forwarding::simulate] {
            if let Some(outcome) = special(&network)? {
                return Ok(outcome);
            }
        }
        let report = simulate(&network)?;
        let mut text = Text::default();
        let status = match report.status {
            Status::Steady => "steady: the network keeps up with the load",
            Status::Saturated => {
                "saturated: the sources' queues keep growing, so latency has no value"
            }
            Status::Deadlocked => "deadlocked: the flits in these channels can never move again",
        };
        text.row("status", status);
        report
            .deadlocked_channels
            .iter()
            .take(CHANNELS_SHOWN)
            .for_each(|channel| text.more(channel));
        if let Some(more @ 1..) = report.deadlocked_channels.len().checked_sub(CHANNELS_SHOWN) {
            text.more(format!("and {more} more; `nocsmith check` shows why"));
        }
        let (offered, accepted) = (report.offered_load, report.accepted_load);
        text.row(
            "load",
            format!("{offered:.3} offered, {accepted:.3} accepted (flits per endpoint per cycle)"),
        );
        report.latency.iter().for_each(|latency| text.row("latency", describe(latency)));
        report.round_trip.iter().for_each(|latency| text.row("round trip", describe(latency)));
        report.mean_hops.iter().for_each(|hops| text.row("hops", format!("{hops:.2} on average")));
        let bounds = &report.bounds;
        let (zero_load, ideal) = (bounds.zero_load_latency, bounds.ideal_load);
        let method = if bounds.sampled { " (from sampled routes)" } else { "" };
        text.row(
            "ideal",
            format!("latency {zero_load:.1} at zero load; load at most {ideal:.3}{method}"),
        );
        text.row(
            "simulated",
            format!("{} cycles, {} measured", report.cycles, counted(report.packets, "packet")),
        );
        Outcome::new(text, &report, report.status != Status::Deadlocked)
    }
}

fn describe(Latency { mean, p50, p99, max }: &Latency) -> String {
    format!("mean {mean:.1}, median {p50}, 99th percentile {p99}, worst {max} (cycles)")
}
