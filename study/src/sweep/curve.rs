//! All points of one design, and where it saturates.

use nocsmith_sim::Status;
use nocsmith_sim::bounds::Bounds;
use serde::Serialize;
use serde_json::{Map, Value};

use super::{Design, Estimate, Point, Sample};
use crate::significant;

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
            settings: design.typed_choices(),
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
