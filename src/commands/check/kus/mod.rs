//! What `check` says of a KUS, and of the deadlines of any network.

mod choices;
mod deadlines;
mod guarantees;
mod wiring;

use anyhow::Result;
use nocsmith_net::Network;
use nocsmith_net::topology::kus::{Cost, Kus, Usage};
use serde_json::json;

use super::Findings;
use crate::input::Session;

const NAMES_SHOWN: usize = 4;

pub fn report(_session: &Session, network: &Network, findings: &mut Findings) -> Result<()> {
    if let Some(kus) = Kus::of(&network.topology) {
        let cost = Cost::of(&network.topology);
        let Cost { actives, passives, switches, crosspoints, wired_crosspoints, .. } = cost;
        let (text, form) = (&mut findings.text, kus.form.name());
        let size = format!("{actives} active units, {passives} passive, {switches} switches");
        text.row("kus", format!("{form} form, m = {}: {size}", kus.m));
        let channels = format!("{} simplex channels", cost.simplex_channels);
        text.row(
            "cost",
            format!("{crosspoints} crosspoints ({wired_crosspoints} wired), {channels}"),
        );
        let mut json = json!(cost);
        (json["form"], json["m"]) = (form.into(), kus.m.into());
        choices::report(network, kus, cost, text, &mut json)?;
        let usage = Usage::of(network);
        guarantees::report(network, &usage, text, &mut json);
        wiring::report(network, kus, &usage, text, &mut json);
        findings.set("kus", json);
    }
    deadlines::report(network, findings)
}

/// `a, b, c, d and 3 more`.
fn first_few(names: &[impl AsRef<str>]) -> String {
    let shown: Vec<&str> = names.iter().take(NAMES_SHOWN).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

fn yes_or_no(yes: bool) -> String {
    if yes { "yes" } else { "no" }.to_owned()
}
