//! The runs of one design and load, summed up over their seeds.

use nocsmith_sim::bounds::Bounds;
use nocsmith_sim::{Latency, Report, Status};
use serde::Serialize;
use serde_json::{Map, Value};

use super::{Design, Sample};
use crate::significant;

/// A mean over independent runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub mean: f64,
    /// Half the width of the 95% confidence interval. One run gives none.
    pub ci95: Option<f64>,
}

impl Estimate {
    /// `None` if there are no values.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let values: Vec<f64> = values.into_iter().collect();
        let (count, freedom) = (values.len() as f64, values.len().checked_sub(1)?);
        let mean = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        let error = (squares / (count - 1.0) / count).sqrt();
        Some(Self { mean, ci95: (freedom > 0).then(|| student(freedom) * error) })
    }
}

/// The 97.5th percentile of Student's t: a table, and then Fisher's expansion.
fn student(freedom: usize) -> f64 {
    const FIRST: [f64; 9] = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262];
    let inverse = 1.0 / freedom as f64;
    let expansion = 1.959_964 + inverse * (2.372_272 + inverse * (2.822_499 + inverse * 2.555_850));
    FIRST.get(freedom - 1).copied().unwrap_or(expansion)
}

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
    fn new(design: &Design, runs: &[&Report]) -> Self {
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
            settings: typed_choices(design),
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

/// Numbers as numbers, and lists as lists.
fn typed_choices(design: &Design) -> Map<String, Value> {
    let typed =
        |text: &str| text.parse::<toml::Value>().map_or(text.into(), |v| serde_json::json!(v));
    design.choices.iter().map(|(key, value)| (key.clone(), typed(value))).collect()
}

/// The points of one design, in order of load.
#[derive(Clone, Debug, Serialize)]
pub struct Curve {
    pub design: String,
    pub settings: Map<String, Value>,
    /// The highest offered load at which every run is steady.
    pub saturation_load: Option<f64>,
    /// The next load tried.
    pub first_unsteady_load: Option<f64>,
    /// The mean over the seeds of each one's highest steady load.
    pub saturation_mean: Option<f64>,
    pub saturation_mean_ci95: Option<f64>,
    #[serde(flatten)]
    pub bounds: Bounds,
    /// The loads at which every seed was run.
    #[serde(skip)]
    pub points: Vec<Point>,
}

impl Curve {
    /// `samples` are in order of load, and not empty.
    pub(super) fn new(design: &Design, seeds: &[u64], samples: &[Sample]) -> Self {
        let whole =
            samples.chunk_by(|a, b| a.load == b.load).filter(|runs| runs.len() == seeds.len());
        let point = |runs: &[Sample]| {
            Point::new(design, &runs.iter().map(|run| &run.report).collect::<Vec<_>>())
        };
        let points: Vec<Point> = whole.map(point).collect();
        let last = points.iter().rposition(|point| point.status == Status::Steady);
        let load =
            |index: usize| Some(points.get(index).filter(|_| design.saturates())?.offered_load);
        let saturation_load = last.and_then(load);
        let limit = |&seed: &u64| {
            samples
                .iter()
                .rfind(|run| run.seed == seed && run.report.status == Status::Steady)?
                .load
        };
        let limits = saturation_load.and(Estimate::of(seeds.iter().filter_map(limit)));
        Self {
            design: design.label.clone(),
            settings: typed_choices(design),
            saturation_load,
            first_unsteady_load: load(last.map_or(0, |last| last + 1)),
            saturation_mean: limits.map(|limits| significant(limits.mean, 6)),
            saturation_mean_ci95: limits.and_then(|limits| limits.ci95),
            bounds: samples[0].report.bounds.clone(),
            points,
        }
    }

    /// The saturation in words.
    pub fn saturation(&self) -> String {
        let spread =
            self.saturation_mean.zip(self.saturation_mean_ci95).filter(|(_, half)| *half > 1e-9);
        let spread = spread.map_or(String::new(), |(mean, half)| {
            format!("; seed by seed {} ± {}", significant(mean, 3), significant(half, 1))
        });
        match (self.saturation_load, self.first_unsteady_load) {
            (Some(steady), Some(next)) => format!("{steady} (not steady at {next}{spread})"),
            (Some(steady), None) => format!("{steady} (the highest load tried)"),
            (None, Some(first)) => format!("below {first} (the lowest load tried)"),
            (None, None) => "none: the traffic sets its own pace".to_owned(),
        }
    }
}
