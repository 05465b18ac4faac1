//! Circuits that stand without a network around them, or around one: a single node or buffer, the
//! harness that synthesis measures in, and the self-test of a board.

mod buffer;
mod harness;
mod node;
mod selftest;
mod wrapper;

pub use buffer::buffer;
pub use harness::{Loop, harness};
pub use node::{loops, node};
pub use selftest::selftest;
pub use wrapper::own_clocks;
