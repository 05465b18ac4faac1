//! Routing: the relation that an algorithm states, and the tables that it is compiled to.

pub mod algorithms;
mod books;
mod compile;
mod deal;
mod failover;
mod header;
mod pool;
pub mod programmable;
mod relation;
mod routes;
mod tabulate;
mod view;

pub use algorithms::table::write as csv;
pub use algorithms::{Algorithms, Context};
pub(crate) use compile::compile;
pub use failover::Failover;
pub use header::{Field, Layout};
pub(crate) use relation::same_headers;
pub use relation::{Arrival, Choices, Hop, Rewrite, Routing};
pub use routes::{Candidate, Decision, DecisionId, Routes};
pub use view::{Term, View};
