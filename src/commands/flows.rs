//! What `sim` does with `[[flow]]` entries, and how it and `check` list them.

use anyhow::Result;
use nocsmith_net::Network;
use nocsmith_net::realtime::{Flow, Schedule, bounds};
use nocsmith_sim::Status;
use serde_json::{Value, json};

use crate::output::{Outcome, Text, counted};

/// Runs the entries, if the file has any.
pub fn simulate(network: &Network) -> Result<Option<Outcome>> {
    let schedule = Schedule::read(&network.spec, &network.topology)?;
    if schedule.flows.is_empty() {
        return Ok(None);
    }
    let report = nocsmith_sim::flows::simulate(network, &schedule);
    let bounds = bounds(network, &schedule).ok();
    let bound = |flow: usize| bounds.as_ref().and_then(|bounds| bounds[flow].worst);
    let missed: u64 = report.flows.iter().map(|result| result.missed()).sum();

    let mut text = Text::default();
    let meaning = match report.status {
        Status::Steady => "the network keeps up with the flows",
        Status::Saturated => "the flows ask for more than the network or a sink can take",
        Status::Deadlocked => "some flits can never move again; `nocsmith check` shows why",
    };
    text.row("status", format!("{}: {meaning}", report.status.name()));
    let (flows, packets) = (counted(report.flows.len(), "flow"), counted(report.packets, "packet"));
    text.row("simulated", format!("{} cycles: {packets} of {flows}", report.cycles));
    text.row("deadlines", format!("{} late or undelivered", counted(missed, "packet")));
    let slowness = |flow: usize| (report.flows[flow].missed(), report.flows[flow].most);
    let rows = worst_of_each_entry(network, &schedule, slowness).map(|(index, label)| {
        let result = &report.flows[index];
        let mean = result.mean().map(|mean| format!("{mean:.1}"));
        let deadline = schedule.flows[index].deadline.to_string();
        let (least, most) = (or_dash(result.least), or_dash(result.most));
        let [released, missed] = [result.released, result.missed()].map(|count| count.to_string());
        [label, released, least, or_dash(mean), most, or_dash(bound(index)), deadline, missed]
    });
    let headings = ["flow", "packets", "least", "mean", "most", "bound", "deadline", "missed"];
    table(&mut text, headings, rows, 1);

    let each =
        schedule.flows.iter().zip(&report.flows).enumerate().map(|(index, (flow, result))| {
            let latency = json!({ "min": result.least, "mean": result.mean(), "max": result.most });
            let found = json!({
                "released": result.released,
                "delivered": result.delivered,
                "missed": result.missed(),
                "latency": latency,
                "bound": bound(index),
            });
            flow_json(network, flow, found)
        });
    let mut json = serde_json::to_value(&report)?;
    json["missed"] = missed.into();
    json["flows"] = each.collect();
    Outcome::new(text, &json, missed == 0 && report.status != Status::Deadlocked).map(Some)
}

/// What the file says of `flow`, followed by the keys of `found`.
pub fn flow_json(network: &Network, flow: &Flow, found: Value) -> Value {
    let mut json = json!({
        "name": network.spec.flows[flow.entry].name,
        "source": network.topology.endpoint(flow.source).name,
        "destination": network.topology.endpoint(flow.destination).name,
        "flits": flow.flits,
        "period": flow.period,
        "jitter": flow.jitter,
        "deadline": flow.deadline,
    });
    for (key, value) in found.as_object().into_iter().flatten() {
        json[key] = value.clone();
    }
    json
}

/// For each `[[flow]]` entry, the index of its flow with the greatest `badness`, and a label.
pub fn worst_of_each_entry<'a, Badness: Ord>(
    network: &'a Network,
    schedule: &'a Schedule,
    badness: impl Fn(usize) -> Badness + 'a,
) -> impl Iterator<Item = (usize, String)> + 'a {
    let mut start = 0;
    schedule.flows.chunk_by(|a, b| a.entry == b.entry).map(move |flows| {
        let indices = start..start + flows.len();
        start = indices.end;
        let index = indices.rev().max_by_key(|&flow| badness(flow)).expect("a chunk has a flow");
        let flow = &schedule.flows[index];
        let [from, to] = [flow.source, flow.destination].map(|id| network.topology.endpoint(id));
        let name = network.spec.flows[flow.entry].name.as_ref();
        let name = name.map(|name| format!("{}: ", name.escape_debug())).unwrap_or_default();
        let among = (flows.len() > 1).then(|| format!(" (worst of {})", flows.len()));
        (index, format!("{name}{} -> {}{}", from.name, to.name, among.unwrap_or_default()))
    })
}

pub fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".to_owned(), |value| value.to_string())
}

/// Continues a row with aligned columns. The first `words` are set left, and the numbers right.
pub fn table<const N: usize>(
    text: &mut Text,
    headings: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
    words: usize,
) {
    let rows: Vec<[String; N]> = std::iter::once(headings.map(str::to_owned)).chain(rows).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
    });
    for row in &rows {
        let cells = row.iter().zip(widths).enumerate().map(|(column, (cell, width))| {
            if column < words { format!("{cell:width$}") } else { format!("{cell:>width$}") }
        });
        text.more(cells.collect::<Vec<_>>().join("  "));
    }
}
