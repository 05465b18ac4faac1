use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use nocsmith_net::NodeId;
use nocsmith_net::paths::Paths;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::input::Session;
use crate::output::{Outcome, Text, counted};

/// List the routes of one pair of endpoints
#[derive(Args)]
#[command(after_help = "Example: nocsmith route mesh.toml 0 15 --set routing.algorithm=odd-even")]
pub struct Route {
    /// The network file
    file: PathBuf,
    /// The source's id or name
    source: String,
    /// The destination's id or name
    destination: String,
    /// The most routes to list
    #[arg(long, default_value_t = 20)]
    limit: u16,
}

#[derive(Serialize)]
struct Routes<'a> {
    /// It can be too large for any integer type.
    paths: Box<RawValue>,
    example: Option<&'a Vec<NodeId>>,
    routes: Vec<Vec<&'a str>>,
}

impl Route {
    pub fn run(self, session: &mut Session) -> Result<Outcome> {
        let network = session.network(&self.file)?;
        let topology = &network.topology;
        let source = topology.find_endpoint(&self.source)?;
        let destination = topology.find_endpoint(&self.destination)?;
        let (from, to) = (&topology.endpoint(source).name, &topology.endpoint(destination).name);
        let paths = Paths::find(&network, source, destination)?;
        let listed = paths.list(self.limit.max(1).into());
        let name = |&node: &NodeId| topology.node(node).name.as_str();
        let routes: Vec<Vec<&str>> =
            listed.iter().map(|route| route.iter().map(name).collect()).collect();

        let mut text = Text::default();
        let (count, algorithm) = (counted(paths.count(), "route"), &network.routes.algorithm);
        text.line(format!("{from} to {to}: {count} under {algorithm}"));
        routes.iter().for_each(|route| text.line(format!("  {}", route.join(" -> "))));
        if paths.count() > routes.len().into() {
            text.line(format!("  and {} more; --limit lists more", paths.count() - routes.len()));
        }
        let healthy = topology.healthy();
        let ends = [healthy.entry(source), healthy.exit(destination)];
        if let Some(dead) = ends.iter().flatten().find(|&&node| topology.is_dead(node)) {
            text.line(format!("{} is out of service: a packet is dropped and flagged", name(dead)));
        } else if !network.is_pair(source, destination) {
            text.line(format!("{from} may not address {to}: such a packet is dropped and flagged"));
        }
        let paths = RawValue::from_string(paths.count().to_string())?;
        Outcome::new(text, &Routes { paths, example: listed.first(), routes }, !listed.is_empty())
    }
}
