//! Proves the circuit's assertions with Yosys.
