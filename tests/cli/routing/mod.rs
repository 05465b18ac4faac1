//! The routing commands.
