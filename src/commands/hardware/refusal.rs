//! Keeps a network that may hang from becoming hardware.

use anyhow::Result;
use nocsmith_net::Network;
use nocsmith_net::proof::Proof;
use serde_json::{Value, json};

use crate::output::{Outcome, Text, counted};

/// The outcome of a command that will not build a network that may hang, if this one may.
/// The command's usual JSON `keys` are then null.
pub fn refusal(
    network: &Network,
    proof: &Proof,
    allow_deadlock: bool,
    keys: &[&str],
) -> Result<Option<Outcome>> {
    let reason = if let Some(pair) = proof.reach.stranded.first() {
        let [from, to] =
            [pair.source, pair.destination].map(|id| &network.topology.endpoint(id).name);
        format!(
            "the routing strands {}, such as {from} to {to}",
            counted(proof.reach.unreachable_pairs, "pair")
        )
    } else if proof.verdict.is_free() || allow_deadlock {
        return Ok(None);
    } else {
        "the network is not proved free of deadlock; --allow-deadlock builds it all the same"
            .to_owned()
    };
    let mut text = Text::default();
    text.row("REFUSED", &reason);
    text.more("`nocsmith check` shows why");
    let mut json = json!({ "refused": reason, "deadlock": proof.verdict.word() });
    keys.iter().for_each(|&key| json[key] = Value::Null);
    Outcome::new(text, &json, false).map(Some)
}
