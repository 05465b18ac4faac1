//! Shows which outside tool is at work.

use std::io::Write;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A running clock on a terminal, and a line for each step in a log.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn start() -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed_precise} {msg}");
        let spinner = ProgressBar::new_spinner()
            .with_style(style.expect("the template is valid"))
            .with_finish(ProgressFinish::AndClear);
        spinner.enable_steady_tick(Duration::from_millis(200));
        Self(spinner)
    }

    pub fn step(&self, step: String) {
        if self.0.is_hidden() {
            _ = writeln!(std::io::stderr(), "[{} s] {step}", self.0.elapsed().as_secs());
        }
        self.0.set_message(step);
    }
}
