//! What `check` says of a KUS.

use anyhow::Result;
use nocsmith_net::Network;
use nocsmith_net::topology::Family;
use serde_json::json;

use super::Findings;
use crate::input::Session;

pub fn report(_session: &Session, network: &Network, findings: &mut Findings) -> Result<()> {
    if let Family::Kus(_) = &network.topology.family {
        let passives = network.topology.endpoints.iter().filter(|unit| unit.passive).count();
        let actives = network.topology.endpoints.len() - passives;
        findings.set("kus", json!({ "actives": actives, "passives": passives }));
    }
    Ok(())
}
