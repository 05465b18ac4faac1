//! The prover's verdicts against what happens in simulation.

mod forwarding;
mod hostile;
