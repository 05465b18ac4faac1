//! A network as a block of a rust-hdl design.
