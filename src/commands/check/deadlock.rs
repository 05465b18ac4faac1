//! What `check` says of deadlock and of pairs that cannot reach each other.

use nocsmith_net::Network;
use nocsmith_net::proof::{ASSUMPTIONS, Channel, Proof, Reason, Verdict};
use serde_json::json;

use super::Findings;
use crate::output::counted;

pub fn report(network: &Network, proof: &Proof, findings: &mut Findings) {
    findings.set("channels", proof.channels);
    findings.set("dependencies", proof.dependencies);
    findings.set("deadlock", proof.verdict.word());
    findings.set("unreachable_pairs", proof.reach.unreachable_pairs);
    findings.failed |= !proof.verdict.is_free() || proof.reach.unreachable_pairs > 0;
    let graph =
        format!("{} in use, with {} dependencies among them", proof.channels, proof.dependencies);
    findings.text.row("channels", graph);
    verdict(network, &proof.verdict, findings);
    unreachable(network, proof, findings);
}

fn verdict(network: &Network, verdict: &Verdict, findings: &mut Findings) {
    let name = |channel: &Channel| network.channel_name(channel.link, channel.vc);
    let names = |channels: &[Channel]| channels.iter().map(name).collect::<Vec<_>>();
    let text = &mut findings.text;
    match verdict {
        Verdict::Free(reason) => {
            let reason = match reason {
                Reason::Acyclic => "the dependencies have no cycle".to_owned(),
                Reason::EscapeChannels { count } => format!(
                    "every packet can fall back on {count} escape channels that have no cycle (Duato)"
                ),
            };
            text.row("deadlock", format!("free: {reason}"));
            text.row("assuming", ASSUMPTIONS);
        }
        Verdict::Possible { packets, cycle } => {
            text.row(
                "deadlock",
                format!(
                    "POSSIBLE: these {} packets can wait for each other for ever",
                    packets.len()
                ),
            );
            let mut witness = Vec::new();
            for packet in packets {
                let [from, to] = [packet.source, packet.destination]
                    .map(|id| &network.topology.endpoint(id).name);
                let (holds, waits_for) = (names(&packet.holds), names(&packet.waits_for));
                text.more(format!(
                    "{from} to {to} holds {} and waits for {}",
                    holds.join(", "),
                    waits_for.join(" or ")
                ));
                witness.push(json!({ "source": from, "destination": to, "holds": holds, "waits_for": waits_for }));
            }
            let cycle: Vec<String> =
                packets[..*cycle].iter().flat_map(|packet| names(&packet.holds)).collect();
            findings.set("cycle", cycle);
            findings.set("witness", witness);
        }
        Verdict::Unknown { cycle, obstacle } => {
            text.row(
                "deadlock",
                format!("UNKNOWN: {obstacle}, and these channels wait on each other"),
            );
            names(cycle).iter().for_each(|channel| text.more(channel));
            findings.set("cycle", names(cycle));
        }
    }
}

fn unreachable(network: &Network, proof: &Proof, findings: &mut Findings) {
    let (topology, reach) = (&network.topology, &proof.reach);
    if reach.unreachable_pairs == 0 {
        return;
    }
    findings
        .text
        .row("UNREACHABLE", format!("{}, such as", counted(reach.unreachable_pairs, "pair")));
    for pair in reach.stranded.iter().chain(&reach.refused) {
        let [from, to] = [pair.source, pair.destination].map(|id| &topology.endpoint(id).name);
        let fate = match pair.at {
            Some(node) => format!("has no way on from {}", topology.node(node).name),
            None => "has no route, and is dropped at the source".to_owned(),
        };
        findings.text.more(format!("{from} to {to} {fate}"));
    }
}
