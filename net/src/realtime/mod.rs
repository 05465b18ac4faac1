//! Periodic flows and their worst-case latencies. `docs/deadlines.md` gives the argument.

mod blocking;
mod bounds;
mod coverage;
mod schedule;
mod streams;
pub(crate) mod units;

pub use bounds::{Bound, bounds, missed_deadlines};
pub use coverage::{NoBound, Trust};
pub use schedule::{Flow, Schedule};
