//! What `check` says of a KUS.

mod choices;
mod guarantees;
mod wiring;

use anyhow::Result;
use nocsmith_net::Network;
use nocsmith_net::topology::kus::{Cost, Kus, Usage};
use serde_json::json;

use super::Findings;

pub fn report(network: &Network, findings: &mut Findings) -> Result<()> {
    let Some(kus) = Kus::of(&network.topology) else { return Ok(()) };
    let cost = Cost::of(&network.topology);
    let Cost { actives, passives, switches, crosspoints, wired_crosspoints, .. } = cost;
    let (text, form) = (&mut findings.text, kus.form.name());
    let size = format!("{actives} active units, {passives} passive, {switches} switches");
    text.row("kus", format!("{form} form, m = {}: {size}", kus.m));
    let channels = format!("{} simplex channels", cost.simplex_channels);
    text.row("cost", format!("{crosspoints} crosspoints ({wired_crosspoints} wired), {channels}"));
    let mut json = json!(cost);
    (json["form"], json["m"]) = (form.into(), kus.m.into());
    choices::report(network, kus, cost, text, &mut json)?;
    let usage = Usage::of(network);
    guarantees::report(network, &usage, text, &mut json);
    wiring::report(network, kus, &usage, text, &mut json);
    findings.set("kus", json);
    Ok(())
}
