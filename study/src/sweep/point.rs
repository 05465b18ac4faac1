//! The runs of one design and load, summed up over their seeds.

use nocsmith_sim::{Latency, Report, Status};
use serde::Serialize;
use serde_json::{Map, Value};

use super::{Design, Estimate};

/// Means of the runs' own figures, except `max`, which is the worst of all.
#[derive(Clone, Debug, Serialize)]
pub struct Latencies {
    pub mean: f64,
    pub mean_ci95: Option<f64>,
    pub p50: f64,
    pub p99: f64,
    pub max: u64,
}

impl Latencies {
    fn of(runs: &[&Latency]) -> Option<Self> {
        let over = |figure: fn(&Latency) -> f64| Estimate::of(runs.iter().map(|run| figure(run)));
        let Estimate { mean, ci95 } = over(|run| run.mean)?;
        let (p50, p99) = (over(|run| run.p50 as f64)?.mean, over(|run| run.p99 as f64)?.mean);
        Some(Self { mean, mean_ci95: ci95, p50, p99, max: runs.iter().map(|run| run.max).max()? })
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Point {
    pub design: String,
    /// The varied keys.
    pub settings: Map<String, Value>,
    /// The worst of the runs'.
    pub status: Status,
    pub runs: usize,
    pub steady_runs: usize,
    pub offered_load: f64,
    pub accepted_load: f64,
    pub accepted_load_ci95: Option<f64>,
    pub mean_hops: Option<f64>,
    /// Only if every run is steady.
    pub latency: Option<Latencies>,
    pub queueing_latency: Option<f64>,
    pub network_latency: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub round_trip: Option<Latencies>,
}

impl Point {
    /// `runs` is not empty.
    pub(super) fn new(design: &Design, runs: &[&Report]) -> Self {
        let status = runs.iter().map(|run| run.status).fold(Status::Steady, Status::max);
        let steady = if status == Status::Steady { runs } else { &[] };
        let mean = |runs: &[&Report], figure: fn(&Report) -> Option<f64>| {
            Estimate::of(runs.iter().filter_map(|run| figure(run))).map(|estimate| estimate.mean)
        };
        let latencies = |figure: fn(&Report) -> Option<&Latency>| {
            Latencies::of(&steady.iter().filter_map(|run| figure(run)).collect::<Vec<_>>())
        };
        let accepted = Estimate::of(runs.iter().map(|run| run.accepted_load));
        Self {
            design: design.label.clone(),
            settings: design.typed_choices(),
            status,
            runs: runs.len(),
            steady_runs: runs.iter().filter(|run| run.status == Status::Steady).count(),
            offered_load: runs[0].offered_load,
            accepted_load: accepted.map_or(0.0, |accepted| accepted.mean),
            accepted_load_ci95: accepted.and_then(|accepted| accepted.ci95),
            mean_hops: mean(runs, |run| run.mean_hops),
            latency: latencies(|run| run.latency.as_ref()),
            queueing_latency: mean(steady, |run| run.queueing_latency),
            network_latency: mean(steady, |run| run.network_latency),
            round_trip: latencies(|run| run.round_trip.as_ref()),
        }
    }
}
