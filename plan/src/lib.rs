//! Offline algorithms for nocsmith networks: placement, collectives and route-table protocols.

pub mod collective;
pub mod cost;
mod graph;
pub mod place;
pub mod protocol;
pub mod route;

pub use graph::Graph;
