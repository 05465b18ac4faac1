//! The incidence table and the headers, laid out as in the paper.

use nocsmith_net::topology::kus::{Kus, Peer, SwitchRow, Usage, incidence, ports, routes_itself};
use nocsmith_net::{EndpointId, Network};
use serde_json::{Value, json};

use crate::output::Text;

const SWITCHES_SHOWN: usize = 64;
const HEADERS_SHOWN: usize = 4;

pub fn report(network: &Network, kus: &Kus, usage: &Usage, text: &mut Text, json: &mut Value) {
    if routes_itself(network) {
        headers(network, kus, text, json);
    }
    let rows = incidence(&network.topology, usage);
    let mut peers = rows.iter().flat_map(|row| row.inputs.iter().chain(&row.outputs));
    let has_trees = peers.any(|peer| matches!(peer, Peer::Tree(_)));
    let trees = if has_trees { "; + marks a tree, by its first unit" } else { "" };
    text.row("incidence", format!("unit n is endpoint n - 1{trees}"));
    let cells = |row: &SwitchRow| {
        let [inputs, outputs, used] =
            [&row.inputs, &row.outputs, &row.used_outputs].map(|peers| words(peers).join(" "));
        [row.name.clone(), inputs, outputs, used]
    };
    let shown = rows.iter().take(SWITCHES_SHOWN).map(cells);
    if kus.design().is_some() && rows.iter().all(|row| row.inputs == row.outputs) {
        text.table(["switch", "units"], shown.map(|[name, units, ..]| [name, units]), 2);
    } else if rows.iter().all(|row| row.used_outputs == row.outputs) {
        let shown = shown.map(|[name, inputs, outputs, _]| [name, inputs, outputs]);
        text.table(["switch", "inputs", "outputs"], shown, 3);
    } else {
        text.table(["switch", "inputs", "outputs", "used outputs"], shown, 4);
    }
    text.omitted(rows.len().saturating_sub(SWITCHES_SHOWN));
    let row_json = |row: &SwitchRow| {
        let [inputs, outputs, used] =
            [&row.inputs, &row.outputs, &row.used_outputs].map(|peers| words(peers));
        json!({ "switch": row.name, "inputs": inputs, "outputs": outputs, "used_outputs": used })
    };
    json["incidence"] = rows.iter().map(row_json).collect();
}

/// The headers of the first source of each kind. Other sources of a kind write the same ones, or
/// in a design the same ones for the same difference of unit numbers.
fn headers(network: &Network, kus: &Kus, text: &mut Text, json: &mut Value) {
    let topology = &network.topology;
    let fields = &network.routes.layout.fields[..kus.fields.len()];
    let bits: u32 = fields.iter().map(|(_, field)| field.width()).sum();
    text.row("header", format!("{bits} bits ({}), read as these ports:", kus.fields.join(", ")));
    let mut senders: Vec<EndpointId> =
        topology.endpoint_ids().filter(|&id| topology.entry(id).is_some()).collect();
    // Passive units of row 0 answer through a stage more than the others.
    let in_first_row = |id| kus.design().is_none() && kus.header(id, id)[1] == 0;
    let kind = |&id: &EndpointId| topology.endpoint(id).passive.then(|| !in_first_row(id));
    senders.sort_by_key(kind);
    senders.dedup_by_key(|id| kind(id));
    let name = |id| &topology.endpoint(id).name;
    let mut all = Vec::new();
    for source in senders {
        let book = topology.endpoint_ids().filter_map(|to| Some((to, ports(network, source, to)?)));
        let book: Vec<(EndpointId, Vec<u32>)> = book.collect();
        // Spread over the book, so that both active and passive destinations show.
        let shown = book.iter().step_by(book.len().div_ceil(HEADERS_SHOWN).max(1));
        let shown = shown.map(|(to, ports)| format!("{} ({})", name(*to), words(ports).join(" ")));
        let rest = if book.len() > HEADERS_SHOWN { ", ..." } else { "" };
        text.more(format!("{} to {}{rest}", name(source), shown.collect::<Vec<_>>().join(", ")));
        all.extend(book.iter().map(|(to, ports)| {
            json!({ "source": name(source), "destination": name(*to), "ports": ports })
        }));
    }
    json["header_fields"] = json!(kus.fields);
    json["header_bits"] = bits.into();
    json["headers"] = all.into();
}

fn words(items: &[impl ToString]) -> Vec<String> {
    items.iter().map(ToString::to_string).collect()
}
