//! The topologies of large machines: concentrated, indirect and hierarchical ones.

use super::Builder;

pub(super) const KINDS: &[(&str, Builder)] = &[];
