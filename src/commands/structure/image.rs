//! What `tables` writes for programmable routers.

use std::path::Path;

use anyhow::Result;
use nocsmith_net::Network;
use nocsmith_net::proof::prove;
use nocsmith_net::routing::programmable::ConfigPort;
use serde_json::json;

use crate::output::{Outcome, Text, counted, write_file};

/// Proves the routes on the circuit as it was built, and writes the words that load them.
pub fn write(network: &Network, output: Option<&Path>) -> Result<Outcome> {
    let (loaded, proof, mut text) = (network.loaded()?, prove(network)?, Text::default());
    if !proof.is_sound() || !prove(&loaded)?.is_sound() {
        let reason = "these routes may deadlock or strand packets, so no image was written";
        text.row("REFUSED", reason);
        text.more("`nocsmith check` shows why");
        let json = json!({ "refused": reason, "deadlock": proof.verdict.word() });
        return Outcome::new(text, &json, false);
    }
    let port @ ConfigPort { address_bits, data_bits, .. } = &ConfigPort::new(network);
    let (writes, algorithm) = (port.writes(&loaded), &network.routes.algorithm);
    let (image, count) = (port.memory_file(network, &writes), counted(writes.len(), "word"));
    let unreachable = proof.reach.unreachable_pairs;
    let mut json = json!({
        "algorithm": algorithm,
        "deadlock": proof.verdict.word(),
        "unreachable_pairs": unreachable,
        "words": writes.len(),
        "address_bits": address_bits,
        "data_bits": data_bits,
    });
    let Some(path) = output else {
        text.line(&image);
        json["writes"] = json!(writes);
        return Outcome::new(text, &json, true);
    };
    write_file(path, image.as_bytes())?;
    json["files"] = json!([path]);
    text.line(format!("wrote {count} of {algorithm} to {}", path.display()));
    let vcs = counted(loaded.routes.vcs, "virtual channel");
    text.line(format!("proved free of deadlock on the circuit as built, with {vcs}"));
    if unreachable > 0 {
        text.line(format!(
            "{} cannot be reached; `check` lists them",
            counted(unreachable, "pair")
        ));
    }
    Outcome::new(text, &json, true)
}
