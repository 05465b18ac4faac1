//! What `sim` does with `[[forward]]` entries.

use anyhow::Result;
use nocsmith_net::Network;
use nocsmith_sim::{Status, forwarding};
use nocsmith_study::report::words;

use crate::output::{Outcome, Text};

/// Runs the entries, if the file has any.
pub fn simulate(network: &Network) -> Result<Option<Outcome>> {
    if network.spec.forwards.is_empty() {
        return Ok(None);
    }
    let report = forwarding::simulate(network)?;
    let mut text = Text::default();
    // The ideal figures know nothing of forwarding.
    let rows = words::run(network, &report).into_iter().filter(|(label, _)| *label != "ideal");
    rows.for_each(|(label, value)| text.row(label, value));
    text.row(
        "forwarding",
        "figures run from a packet's first source to the endpoint that keeps it",
    );
    Outcome::new(text, &report, report.status != Status::Deadlocked).map(Some)
}
