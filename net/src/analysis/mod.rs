//! Figures of a network that need no simulation.

mod disjoint;
mod stretch;
mod switching;
mod throughput;

pub use disjoint::disjoint_paths;
pub use stretch::Stretch;
pub use switching::{CostModel, Pipelined};
pub use throughput::ideal_load;
