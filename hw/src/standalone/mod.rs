//! Circuits that stand without a network around them, or around one: a single node or buffer, the
//! harness that synthesis measures in, and the self-test of a board.

mod harness;
mod node;
mod wrapper;

pub use harness::{Loop, harness};
pub use node::{loops, node};
