//! The circuits of a network, described in Rust, and the netlist that they build.
//!
//! This crate never imports the simulator. The two are written apart, so that their agreement in
//! lockstep means something.

pub mod clocking;
pub mod endpoint;
pub mod link;
pub mod netlist;
pub mod network;
pub mod parts;
pub mod ports;
pub mod router;
pub mod standalone;
pub mod usage;

pub use netlist::Design;
pub use network::build;
