//! Figures of a network that need no simulation.

mod disjoint;
mod stretch;
mod switching;

pub use disjoint::disjoint_paths;
pub use stretch::Stretch;
pub use switching::{CostModel, Pipelined};
