//! The control commands.
