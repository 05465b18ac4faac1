//! Endpoints on clocks of their own.
