//! The planning commands.
