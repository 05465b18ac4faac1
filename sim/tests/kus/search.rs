//! A seeded search for a latency above its bound, over random flow sets and hostile phasings.
//!
//! `NOCSMITH_FLOW_SETS=500 cargo test -p nocsmith-sim --test kus search -- --nocapture` searches
//! further, and prints how tight the bounds are.

use std::fmt::Write;

use nocsmith_net::{EndpointId, Network};
use nocsmith_sim::traffic::{Random, random};
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::Case;
use crate::hostile::{Refusal, Send, play};

const TOPOLOGIES: [&str; 12] = [
    "kind = 'crossbar', ports = 3",
    "kind = 'crossbar', ports = 8",
    "kind = 'kus', m = 3",
    "kind = 'kus', m = 4, actives = 2",
    "kind = 'kus', m = 3, tiers = 1",
    "kind = 'kus', m = 2, tiers = 2",
    "kind = 'kus', m = 3, actives = 2, expand = 3",
    "kind = 'kus', m = 3, form = 'digraph'",
    "kind = 'kus', m = 3, form = 'fault-tolerant'",
    "kind = 'kus', m = 2, form = 'fault-tolerant', tiers = 1",
    "kind = 'kus', m = 3, form = 'design', actives = 3",
    "kind = 'kus', m = 4, form = 'design', sigma = 2",
];
const ROUTERS: [&str; 6] = ["", "", "", "hop_cycles = 2", "buffer_flits = 8", "link_stages = 1"];
const TRIES_FOR_EACH_FLOW: usize = 100;
/// The cycle around which the first packets are released.
const START: u64 = 16;
/// Longer bounds, which come from overload, are checked only this far.
const LONGEST_WAIT: u64 = 1500;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Guards {
    None,
    /// Three endpoints in ten have limits on length, stalls and rate.
    Full,
    /// As many have limits on length and stalls, and may send without a break.
    WithoutRate,
}

fn pick<T: Copy>(items: &[T], random: &mut Random) -> T {
    *items.choose(random).unwrap()
}

fn random_file(random: &mut Random, guards: Guards) -> String {
    let (topology, router) = (pick(&TOPOLOGIES, random), pick(&ROUTERS, random));
    let mut text = format!("topology = {{ {topology} }}\nrouter = {{ {router} }}\n");
    let network = Network::from_toml(&text).unwrap();
    let ids = || network.topology.endpoint_ids();
    let (longest, slowest) = (pick(&[1, 4, 12], random), pick(&[0, 0, 3, 10], random));
    let shortest_period = pick(&[4, 16, 64], random) * (longest + slowest);
    for id in ids() {
        let service = random.random_range(0..=slowest);
        write!(text, "[[endpoint]]\nname = 'e{}'\nservice = {service}\n", id.0).unwrap();
        if guards != Guards::None && random.random_bool(0.3) {
            let stall = service + random.random_range(1..=4);
            let rate = format!(", min_interval = {}", shortest_period / pick(&[1, 2, 4], random));
            let rate = if guards == Guards::Full { &rate } else { "" };
            let limits = format!("max_packet_flits = {longest}, stall_cycles = {stall}{rate}");
            writeln!(text, "guard = {{ {limits} }}").unwrap();
        }
    }
    let pairs = ids().flat_map(|from| ids().map(move |to| (from, to)));
    let pairs: Vec<_> = pairs.filter(|&(from, to)| network.is_pair(from, to)).collect();
    for _ in 0..random.random_range(2..=16) {
        let (EndpointId(from), EndpointId(to)) = pick(&pairs, random);
        let period = shortest_period * random.random_range(4..=16) / 4;
        let jitter = pick(&[0, 0, period / 8, period / 2, period], random);
        let size = random.random_range(1..=longest);
        let timing = format!("size = {size}\nperiod = {period}\njitter = {jitter}");
        write!(text, "[[flow]]\nsource = {from}\ndestination = {to}\n{timing}\n").unwrap();
    }
    text
}

fn wait(case: &Case, victim: usize) -> u64 {
    case.bounds[victim].worst.unwrap_or(LONGEST_WAIT).min(LONGEST_WAIT)
}

fn babblers(case: &Case, victim: usize) -> Vec<EndpointId> {
    let ids = case.network.topology.endpoint_ids();
    let guarded = ids.filter(|&id| case.network.guard(id).stall_cycles.is_some());
    guarded.filter(|&id| id != case.schedule.flows[victim].source).collect()
}

/// The choices of an adversary.
#[derive(Clone)]
struct Attack {
    /// For each flow, its first release, which is as late as its jitter allows. The others are
    /// as early.
    starts: Vec<u64>,
    /// For each flow, whether its packets have one flit in place of their full size.
    short: Vec<bool>,
    sinks: Vec<Refusal>,
    /// For each endpoint, when it starts to babble and at whom, if it does.
    babble: Vec<Option<(u64, EndpointId)>>,
}

impl Attack {
    /// Everything starts together. Guarded endpoints stall all that they may, and those that are
    /// not the source of `victim` babble at its destination.
    fn new(case: &Case, victim: usize) -> Self {
        let (network, flows) = (&case.network, &case.schedule.flows);
        let sink = |id: EndpointId| {
            let allowed = network.guard(id).stall_cycles.map(|limit| u64::from(limit - 1));
            Refusal { cycles: allowed.unwrap_or(case.schedule.service[id.index()]), at_last: true }
        };
        let mut attack = Self {
            starts: vec![START; flows.len()],
            short: vec![false; flows.len()],
            sinks: network.topology.endpoint_ids().map(sink).collect(),
            babble: vec![None; case.schedule.service.len()],
        };
        for id in babblers(case, victim) {
            let aim = flows[victim].destination;
            attack.babble[id.index()] = network.is_pair(id, aim).then_some((START - 2, aim));
        }
        attack
    }

    /// Changes one choice.
    fn mutate(&mut self, case: &Case, victim: usize, random: &mut Random) {
        let flow = random.random_range(0..self.starts.len());
        let endpoint = random.random_range(0..self.sinks.len());
        let near = (self.starts[victim] + random.random_range(0..8)).saturating_sub(5);
        let far = random.random_range(0..=START + wait(case, victim));
        let start = pick(&[near, near, far], random);
        let babbler = babblers(case, victim).choose(random).copied();
        match (random.random_range(0..12), babbler) {
            (0..3, _) => self.starts[victim] += pick(&[1, 1, 2, 7], random),
            (3, _) => self.short[flow] ^= true,
            (4, _) => self.sinks[endpoint].at_last ^= true,
            (5..9, Some(id)) => {
                let aim = case.schedule.flows[pick(&[victim, flow], random)].destination;
                let aim = pick(&[aim, aim, EndpointId::new(endpoint)], random);
                self.babble[id.index()] = case.network.is_pair(id, aim).then_some((start, aim));
            }
            _ => self.starts[flow] = start,
        }
    }

    fn worst_latencies(&self, case: &Case, victim: usize) -> Vec<u64> {
        let wait = wait(case, victim);
        let last_release = self.starts[victim] + wait;
        let mut script = Vec::new();
        for (index, flow) in case.schedule.flows.iter().enumerate() {
            if self.babble[flow.source.index()].is_some() {
                continue;
            }
            let (start, source, destination) = (self.starts[index], flow.source, flow.destination);
            let flits = if self.short[index] { 1 } else { flow.flits };
            let releases = (0..).map(|k| start + (k * flow.period).saturating_sub(flow.jitter));
            for release in releases.take_while(|&release| release <= last_release) {
                script.push(Send {
                    release,
                    source,
                    destination,
                    flits,
                    pause: 0,
                    flow: Some(index),
                });
            }
        }
        for (source, babble) in case.network.topology.endpoint_ids().zip(&self.babble) {
            let (Some((release, destination)), guard) = (*babble, case.network.guard(source))
            else {
                continue;
            };
            let (flits, pause) =
                (guard.max_packet_flits.unwrap(), guard.stall_cycles.unwrap().into());
            let count = 2 + wait / u64::from(guard.min_interval.unwrap_or(flits));
            let send = Send { release, source, destination, flits, pause, flow: None };
            script.extend(std::iter::repeat_n(send, count as usize));
        }
        play(case, script, &self.sinks, last_release + wait + 1)
    }
}

/// Climbs towards the worst latency of each flow in turn. Returns each finite bound over the worst
/// latency seen.
fn search(seed: u64, guards: Guards) -> Vec<Option<f64>> {
    let random = &mut random(seed, guards as u64);
    let text = random_file(random, guards);
    let case = Case::new(&text);
    let mut seen = vec![0; case.bounds.len()];
    for victim in (0..seen.len()).filter(|&flow| case.bounds[flow].worst.is_some()) {
        let (mut best, mut record) = (Attack::new(&case, victim), 0);
        for _ in 0..TRIES_FOR_EACH_FLOW {
            let mut attack = best.clone();
            (0..random.random_range(1..=3)).for_each(|_| attack.mutate(&case, victim, random));
            let latencies = attack.worst_latencies(&case, victim);
            for (flow, (&latency, bound)) in latencies.iter().zip(&case.bounds).enumerate() {
                let bound = bound.worst.unwrap_or(u64::MAX);
                assert!(latency <= bound, "seed {seed}, flow {flow}: {latency} > {bound}\n{text}");
                seen[flow] = seen[flow].max(latency);
            }
            if latencies[victim] >= record {
                (best, record) = (attack, latencies[victim]);
            }
        }
    }
    case.bounds
        .iter()
        .zip(seen)
        .map(|(bound, seen)| Some(bound.worst? as f64 / seen as f64))
        .collect()
}

/// The median of bound over worst latency seen: among the flows that have a finite bound, and
/// among all, where the others count as infinite.
fn median_ratios(guards: Guards, sets: u64) -> [f64; 2] {
    let sets = std::env::var("NOCSMITH_FLOW_SETS").map_or(sets, |sets| sets.parse().unwrap());
    let ratios: Vec<Option<f64>> = (0..sets).flat_map(|seed| search(seed, guards)).collect();
    let mut finite: Vec<f64> = ratios.iter().flatten().copied().collect();
    finite.sort_by(f64::total_cmp);
    let [median, of_all, ninetieth] = [finite.len() / 2, ratios.len() / 2, finite.len() * 9 / 10]
        .map(|rank| finite.get(rank).copied().unwrap_or(f64::INFINITY));
    println!(
        "guards {guards:?}: {} flows, {} with a finite bound, {} reach it; bound over worst seen: \
         median {median:.2} ({of_all:.2} among all), 90th percentile {ninetieth:.2}",
        ratios.len(),
        finite.len(),
        finite.iter().filter(|&&ratio| ratio == 1.0).count(),
    );
    [median, of_all]
}

#[test]
fn no_phasing_exceeds_a_bound_and_the_median_is_within_twice_the_worst_seen() {
    let [_, of_all] = median_ratios(Guards::None, 100);
    assert!(of_all <= 2.0);
}

/// These guards let a babbler take up to a whole link, so many flows have no finite bound.
#[test]
fn nor_does_any_babbling_or_stalling_of_guarded_endpoints() {
    for guards in [Guards::Full, Guards::WithoutRate] {
        let [median, _] = median_ratios(guards, 40);
        assert!(median <= 2.0);
    }
}
