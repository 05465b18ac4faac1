//! Pictures of a network.
