//! What `sim` does with `[[flow]]` entries.

use anyhow::Result;
use nocsmith_net::Network;

use crate::output::Outcome;

/// Runs the entries, if the file has any.
pub fn simulate(_network: &Network) -> Result<Option<Outcome>> {
    Ok(None)
}
