//! Means with their confidence intervals.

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
