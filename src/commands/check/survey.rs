//! `check --survey`: what more dead links would do.

use std::io::Write;

use anyhow::{Context, Result, ensure};
use clap::{Args, value_parser};
use nocsmith_net::analysis::ideal_load;
use nocsmith_net::faults::{Finding, Sample, Survey};
use nocsmith_net::words::first_few;
use nocsmith_net::{Network, NodeId};
use serde_json::{Value, json};

use super::{Findings, ITEMS_SHOWN, MOST_ENDPOINTS_FOR_WALKS};
use crate::output::{Text, counted, progress_bar};

/// Without a terminal, a line is logged this many times in a long survey.
const LOGGED_STEPS: u64 = 10;

#[derive(Args)]
#[command(next_help_heading = "Survey of faults")]
pub struct Request {
    /// Try every set of up to this many dead links, each under the default routing
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=64))]
    survey: Option<u32>,
    /// The most sets of each size; where there are more, a sample is drawn with run.seed
    #[arg(long, value_name = "SETS", default_value_t = 2000, requires = "survey", value_parser = value_parser!(u32).range(1..=100_000))]
    samples: u32,
}

impl Request {
    pub fn report(&self, network: &Network, findings: &mut Findings) -> Result<()> {
        let Some(most_links) = self.survey else { return Ok(()) };
        ensure!(
            network.topology.endpoints.len() <= MOST_ENDPOINTS_FOR_WALKS,
            "a survey routes all pairs for each set, so its limit is {MOST_ENDPOINTS_FOR_WALKS} endpoints"
        );
        let load = ideal_load(network).context("routes can loop; mend that before a survey")?;
        let survey = Survey::plan(network, most_links as usize, self.samples as usize);
        let total = survey.samples.iter().map(|sample| sample.sets.len() as u64).sum();
        let bar = progress_bar(total, "of {len} sets")?;
        let progress = || {
            bar.inc(1);
            let done = bar.position();
            let is_due = done.is_multiple_of(total.div_ceil(LOGGED_STEPS));
            if bar.is_hidden() && is_due && bar.elapsed().as_secs() > 0 {
                _ = writeln!(std::io::stderr(), "surveyed {done} of {total} sets");
            }
        };
        let (text, mut sizes) = (&mut findings.text, Vec::new());
        text.row("survey", format!("against an ideal uniform load of {load:.3} flits a cycle"));
        if total == 0 {
            text.more("no link joins two routers, so there is nothing to try");
        }
        for sample in &survey.samples {
            sizes.push(describe(network, load, sample, &survey.run(sample, progress)?, text));
        }
        findings.set("survey", json!({ "ideal_load": load, "sets": total, "sizes": sizes }));
        Ok(())
    }
}

fn describe(
    network: &Network,
    load: f64,
    sample: &Sample,
    found: &[Finding],
    text: &mut Text,
) -> Value {
    let name = |finding: &Finding| {
        let node = |id: NodeId| network.topology.node(id).name.as_str();
        let links: Vec<String> =
            finding.links.iter().map(|ends| ends.map(node).join("-")).collect();
        format!("[{}]", links.join(" "))
    };
    let tried = match sample.is_complete() {
        true => format!("all {}", counted(found.len(), "set")),
        false if sample.possible < 1e15 => {
            format!("a sample of {} of the {} sets", found.len(), sample.possible)
        }
        false => format!("a sample of {} of the {:.2e} sets", found.len(), sample.possible),
    };
    let (cuts, whole): (Vec<&Finding>, Vec<&Finding>) =
        found.iter().partition(|finding| finding.cut_off_pairs > 0);
    let label = counted(sample.size, "link");
    text.row(&label, format!("of {tried}, {} would disconnect the network", cuts.len()));
    if !cuts.is_empty() {
        text.more(first_few(cuts.iter().map(|cut| name(cut)), ITEMS_SHOWN, cuts.len()));
    }
    let most_vcs = found.iter().map(|finding| finding.vcs).max();
    let worst = whole.into_iter().min_by(|a, b| a.ideal_load.total_cmp(&b.ideal_load));
    let worst = worst.map(|worst| {
        let (left, loss) = (worst.ideal_load, 1.0 - worst.ideal_load / load);
        let vcs = counted(most_vcs.unwrap_or(0), "VC");
        text.more(format!(
            "the worst of the rest, {}, loses {:.0}% of the load ({left:.3}); none takes over {vcs}",
            name(worst),
            100.0 * loss,
        ));
        json!({ "links": worst.links, "ideal_load": left, "loss": loss })
    });
    let cut = |cut: &&Finding| json!({ "links": cut.links, "cut_off_pairs": cut.cut_off_pairs });
    json!({
        "links": sample.size,
        "possible": sample.possible,
        "tried": found.len(),
        "sampled": !sample.is_complete(),
        "disconnecting": cuts.iter().map(cut).collect::<Vec<_>>(),
        "worst": worst,
        "most_vcs": most_vcs,
    })
}
