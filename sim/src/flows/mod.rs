//! Runs the periodic flows of a network file.
