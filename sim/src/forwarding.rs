//! Endpoints that pass on what they receive.
