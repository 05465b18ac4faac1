use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::Args;
use nocsmith_net::Network;
use nocsmith_net::draw::Picture;
use nocsmith_net::proof::prove;
use serde_json::json;

use crate::input::Session;
use crate::output::{Outcome, Text, write_file};

/// Draw the topology, a pair's routes or a deadlock, as SVG or DOT
#[derive(Args)]
#[command(after_help = "Example: nocsmith draw mesh.toml --route 0 15 -o routes.svg")]
pub struct Draw {
    /// The network file
    file: PathBuf,
    /// The file to write: .svg, .dot or .gv [default: the network's name with .svg]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Mark every link that this pair's packets can take
    #[arg(long, num_args = 2, value_names = ["SRC", "DST"])]
    route: Option<Vec<String>>,
    /// Mark the packets that can block each other
    #[arg(long, conflicts_with = "route")]
    deadlock: bool,
}

impl Draw {
    pub fn run(self, session: &mut Session) -> Result<Outcome> {
        let spec = session.spec(&self.file)?;
        let path = self.output.clone().unwrap_or_else(|| format!("{}.svg", spec.name).into());
        session.protect_inputs([&path])?;
        if self.route.is_none() && !self.deadlock {
            let title = format!("{} ({})", spec.name, spec.topology.kind);
            return save(&Picture::new(&Network::topology_of(&spec)?, title), &path);
        }
        let network = Network::build_with(spec, &session.algorithms)?;
        let Some([from, to]) = self.route.as_deref() else {
            return save(&Picture::of_verdict(&network, &prove(&network)?.verdict), &path);
        };
        let (from, to) =
            (network.topology.find_endpoint(from)?, network.topology.find_endpoint(to)?);
        ensure!(network.is_pair(from, to), "that source may not address that destination");
        save(&Picture::of_routes(&network, from, to)?, &path)
    }
}

fn save(picture: &Picture, path: &Path) -> Result<Outcome> {
    let contents = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("svg") => picture.svg(),
        Some("dot" | "gv") => picture.dot(),
        _ => bail!("cannot tell the format of {}; end its name with .svg or .dot", path.display()),
    };
    write_file(path, contents.as_bytes())?;
    let mut text = Text::default();
    text.line(format!("wrote {}: {}", path.display(), picture.title()));
    Outcome::new(text, &json!({ "files": [path], "title": picture.title() }), true)
}
