//! The research commands.
