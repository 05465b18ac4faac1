//! A network as a block of a [rust-hdl](https://crates.io/crates/rust-hdl) design.
//!
//! In a simulation the block runs the network's netlist. In `generate_verilog` it is the same
//! Verilog that `gen` writes, so the design comes out as one file.

mod block;
mod signals;

pub use block::NetworkBlock;
pub use signals::{EndpointPort, OwnClock};
