use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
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
        let network = session.network(&self.file)?;
        let (spec, topology) = (&network.spec, &network.topology);
        let path = self.output.unwrap_or_else(|| format!("{}.svg", spec.name).into());
        let write =
            match path.extension().and_then(|end| end.to_str()).map(str::to_lowercase).as_deref() {
                Some("svg") => Picture::svg,
                Some("dot" | "gv") => Picture::dot,
                _ => bail!(
                    "cannot tell the format of {}; end its name with .svg or .dot",
                    path.display()
                ),
            };
        let source = spec.topology.options.get("file").and_then(|file| file.as_str());
        source
            .into_iter()
            .try_for_each(|file| super::refuse_to_replace(&spec.folder.join(file), &path))?;
        let picture = match self.route.as_deref() {
            Some([from, to]) => {
                let (from, to) = (topology.find_endpoint(from)?, topology.find_endpoint(to)?);
                ensure!(network.is_pair(from, to), "that source may not address that destination");
                Picture::of_routes(&network, from, to)?
            }
            _ if self.deadlock => Picture::of_verdict(&network, &prove(&network)?.verdict),
            _ => Picture::new(topology, format!("{} ({})", spec.name, spec.topology.kind)),
        };
        write_file(&path, write(&picture).as_bytes())?;
        let mut text = Text::default();
        text.line(format!("wrote {}: {}", path.display(), picture.title()));
        Outcome::new(text, &json!({ "files": [path], "title": picture.title() }), true)
    }
}
