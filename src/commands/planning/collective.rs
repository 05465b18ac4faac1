use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use nocsmith_net::spec::read_text;
use nocsmith_net::topology::Directory;
use nocsmith_net::{Error, Network, Topology};
use nocsmith_plan::collective::{
    self as plan, ALL_PORTS, Call, Method, Plan, Replay, Rules, Schedule,
};
use serde::Serialize;
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

use crate::input::Session;
use crate::output::{Outcome, Text, counted, write_file};

const STEPS_SHOWN: usize = 24;
const CALLS_SHOWN: usize = 12;

/// Schedule a broadcast, gather, scatter, gossip or multicast
#[derive(Args)]
#[command(after_help = "Example: nocsmith collective mesh.toml broadcast --root 5 --simulate")]
pub struct Collective {
    /// The network file
    file: PathBuf,
    kind: Kind,
    /// The id or name of the endpoint that sends or gathers [default: the first]
    #[arg(long)]
    root: Option<String>,
    /// The endpoints that take part, such as 3,5,9; the others may relay [default: all]
    #[arg(long, visible_alias = "to", value_delimiter = ',', required_if_eq("kind", "multicast"))]
    members: Vec<String>,
    /// The links that an endpoint may use in one step: a number, or `all`
    #[arg(long, default_value = "1", value_parser = ports)]
    ports: usize,
    /// Whether a link carries both directions in one step
    #[arg(long, default_value = "full")]
    duplex: Duplex,
    /// Send one message in each call of a scatter or gather, not any number
    #[arg(long)]
    single_message: bool,
    /// Use Wu's broadcast for a hypercube with faulty links, even if a shorter one exists
    #[arg(long, conflicts_with = "check")]
    wu: bool,
    /// Judge the schedule in FILE, in place of making one
    #[arg(long, value_name = "FILE")]
    check: Option<PathBuf>,
    /// A multiple of the work spent in search of a shorter schedule
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(0..=1000))]
    effort: u32,
    /// Replay the schedule on the cycle engine
    #[arg(long)]
    simulate: bool,
    /// The length of each message in the replay [default: traffic.packet_flits]
    #[arg(long, requires = "simulate")]
    flits: Option<u32>,
    /// Write the whole schedule to FILE, one step a line
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// One message from the root to all
    Broadcast,
    /// A message from each to the root
    Gather,
    /// A different message from the root to each
    Scatter,
    /// A message from each to all
    Gossip,
    /// One message from the root to the --members
    Multicast,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Duplex {
    Full,
    Half,
}

fn ports(text: &str) -> Result<usize, &'static str> {
    let ports = if text == "all" { Some(ALL_PORTS) } else { text.parse().ok() };
    ports.filter(|&ports| ports > 0).ok_or("write a number from 1 up, or `all`")
}

#[derive(Serialize)]
struct Report {
    steps: usize,
    lower_bound: usize,
    optimal: bool,
    valid: bool,
    method: Method,
    calls: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    simulation: Option<Replay>,
    /// On one line, since it can hold millions of calls.
    schedule: Box<RawValue>,
}

impl Collective {
    pub fn run(self, session: &mut Session) -> Result<Outcome> {
        let spec = session.spec(&self.file)?;
        session.note_inputs(&self.check);
        session.protect_inputs(&self.output)?;
        let topology = Network::topology_of(&spec)?;
        let directory = Directory::new(&topology);
        let collective = self.describe(&topology, &directory)?;
        if let Some(pair) = collective.severed_pair() {
            let [from, to] = <[usize; 2]>::from(pair).map(|id| &topology.endpoints[id].name);
            return failure(format!("no path leads from {from} to {to}; --members leaves it out"));
        }
        let mut plan = collective.plan(self.effort, spec.run.seed)?;
        if let Some(file) = &self.check {
            plan =
                Plan { schedule: read_schedule(file, &directory)?, method: Method::Given, ..plan };
        } else if self.wu {
            plan = Plan { schedule: plan::wu::schedule(&collective)?, method: Method::Wu, ..plan };
        }
        if let Err(flaw) = plan::check(&collective, &plan.schedule) {
            return failure(flaw.to_string());
        }
        let flits = self.flits.unwrap_or(spec.traffic.mean_flits().round() as u32);
        let replay = || {
            let network = Network::build_with(spec.clone(), &session.algorithms)?;
            plan::replay(&network, &collective, &plan.schedule, flits)
        };
        let simulation = self.simulate.then(replay).transpose()?;
        if let Some(path) = &self.output {
            write_file(path, plan.schedule.to_string().as_bytes())?;
        }

        let mut text = Text::default();
        show_plan(&mut text, &plan);
        simulation.iter().for_each(|replay| show_replay(&mut text, replay, flits));
        let passed = simulation.as_ref().is_none_or(|replay| replay.cycles.is_some());
        let report = Report {
            steps: plan.schedule.len(),
            lower_bound: plan.lower_bound,
            optimal: plan.is_optimal(),
            valid: true,
            method: plan.method,
            calls: plan.schedule.calls().count(),
            simulation,
            schedule: to_raw_value(&plan.schedule)?,
        };
        Outcome::new(text, &report, passed)
    }

    fn describe(&self, topology: &Topology, directory: &Directory) -> Result<plan::Collective> {
        let kind = match self.kind {
            Kind::Broadcast | Kind::Multicast => plan::Kind::Broadcast,
            Kind::Gather => plan::Kind::Gather,
            Kind::Scatter => plan::Kind::Scatter,
            Kind::Gossip if self.root.is_some() => bail!("gossip has no root; leave out --root"),
            Kind::Gossip => plan::Kind::Gossip,
        };
        let mut collective = plan::Collective::on(topology, kind)?;
        let find = |name: &String| directory.endpoint(name.trim()).map(|id| id.index());
        if let Some(root) = &self.root {
            collective.root = find(root)?;
        }
        if !self.members.is_empty() {
            collective.members = self.members.iter().map(find).collect::<Result<_, _>>()?;
            collective.members.sort_unstable();
            collective.members.dedup();
        }
        let (half_duplex, single_message) = (self.duplex == Duplex::Half, self.single_message);
        collective.rules = Rules { ports: self.ports, half_duplex, single_message };
        Ok(collective)
    }
}

fn read_schedule(file: &Path, directory: &Directory) -> Result<Schedule, Error> {
    let schedule = Schedule::parse(&read_text(file)?, |name| Ok(directory.endpoint(name)?.index()));
    schedule.map_err(|error| Error {
        message: format!("{}, {}", file.display(), error.message),
        ..error
    })
}

fn failure(problem: String) -> Result<Outcome> {
    let mut text = Text::default();
    text.row("not valid", &problem);
    let mut json = json!({ "valid": false, "problem": problem });
    for key in ["steps", "lower_bound", "optimal", "schedule"] {
        json[key] = serde_json::Value::Null;
    }
    Outcome::new(text, &json, false)
}

fn show_plan(text: &mut Text, plan: &Plan) {
    let (steps, bound) = (plan.schedule.len(), plan.lower_bound);
    text.row(
        "steps",
        match plan.is_optimal() {
            true => format!("{steps}, which is optimal"),
            false => format!("{steps}, not proved optimal: the lower bound is {bound}"),
        },
    );
    let method = match plan.method {
        Method::Tree => "a spanning tree, timed optimally",
        Method::Construction => "a known construction",
        Method::Wu => "Wu's broadcast",
        Method::Heuristic => "a heuristic",
        Method::Search => "a complete search",
        Method::Given => "the given file",
    };
    text.row(
        "schedule",
        format!("{}, valid, from {method}", counted(plan.schedule.calls().count(), "call")),
    );
    for (number, step) in (1..).zip(&plan.schedule.steps).take(STEPS_SHOWN) {
        let mut calls: Vec<String> = step.iter().take(CALLS_SHOWN).map(Call::to_string).collect();
        calls.extend(
            (step.len() > CALLS_SHOWN).then(|| format!("and {} more", step.len() - CALLS_SHOWN)),
        );
        text.row(&format!("  step {number}"), calls.join(" "));
    }
    if steps > STEPS_SHOWN {
        text.more(format!(
            "and {}; -o FILE writes them all",
            counted(steps - STEPS_SHOWN, "more step")
        ));
    }
}

fn show_replay(text: &mut Text, replay: &Replay, flits: u32) {
    let Replay { model_cycles, beta, tau, .. } = replay;
    text.row(
        "simulated",
        match replay.cycles {
            Some(cycles) => format!("{cycles} cycles, with messages of {}", counted(flits, "flit")),
            None => "deadlocked; `nocsmith check` shows why".to_owned(),
        },
    );
    text.row(
        "linear model",
        format!("{model_cycles:.0} cycles, at {beta:.1} a step and {tau:.2} a flit"),
    );
}
