//! Conflict freedom, disjoint paths and single points of failure.

use nocsmith_net::Network;
use nocsmith_net::topology::kus::{Redundancy, Usage, redundancy};
use serde_json::{Value, json};

use crate::commands::check::few_names;
use crate::output::{Text, counted};

const CONFLICTS_SHOWN: usize = 3;

pub fn report(network: &Network, usage: &Usage, text: &mut Text, json: &mut Value) {
    conflicts(network, usage, text, json);
    let classes = redundancy(&network.topology);
    let labels = std::iter::once("paths").chain(std::iter::repeat(""));
    let each = classes.iter().zip(labels).map(|(class, label)| paths(network, class, label, text));
    json["paths"] = each.collect();
}

fn conflicts(network: &Network, usage: &Usage, text: &mut Text, json: &mut Value) {
    let topology = &network.topology;
    let found = usage.conflicts();
    let verdict = match found.len() {
        0 => "conflict-free: transfers with distinct sources and destinations share no channel"
            .into(),
        count => format!(
            "not conflict-free: distinct transfers can meet on {}",
            counted(count, "channel")
        ),
    };
    text.row("conflicts", verdict);
    json["conflict_free"] = found.is_empty().into();
    let each = found.iter().enumerate().map(|(index, conflict)| {
        let channel = topology.link_name(conflict.link);
        let transfers =
            conflict.transfers.map(|(from, to)| [from, to].map(|id| &topology.endpoint(id).name));
        if index < CONFLICTS_SHOWN {
            let [[a, b], [c, d]] = transfers;
            text.more(format!("{a} to {b} and {c} to {d} collide on {channel}"));
        }
        json!({ "channel": channel, "transfers": transfers })
    });
    json["conflicts"] = each.collect();
}

fn paths(network: &Network, found: &Redundancy, label: &str, text: &mut Text) -> Value {
    let topology = &network.topology;
    let nodes: Vec<&str> =
        found.critical_nodes.iter().map(|&id| &*topology.node(id).name).collect();
    let channels: Vec<String> =
        found.critical_channels.iter().map(|&id| topology.link_name(id)).collect();
    let count = match (found.fewest_paths, found.most_paths) {
        (1, 1) => "one path, so one failure can cut a pair".to_owned(),
        (fewest, most) if fewest == most => format!("{most} disjoint paths"),
        (fewest, most) => format!("{fewest} to {most} disjoint paths"),
    };
    text.row(label, format!("{}: {count}", found.class.name()));
    let (parts, wires) = (few_names(&nodes), counted(channels.len(), "channel"));
    text.more(format!("  single points of failure: {wires}; {parts}"));
    json!({
        "class": found.class.name(),
        "pairs": found.pairs,
        "fewest": found.fewest_paths,
        "most": found.most_paths,
        "single_points_of_failure": { "nodes": nodes, "channels": channels },
    })
}
