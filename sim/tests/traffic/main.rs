//! Traffic, bounds and the verdict of a run.

mod bounds;
mod memory;
mod patterns;
mod replies;
mod sources;
mod status;
mod support;
mod traces;
