//! The topologies of large machines: concentrated, indirect and hierarchical ones.

pub(super) mod concentrated;
pub(super) mod dragonfly;
pub(super) mod multistage;

use super::Builder;

pub(super) const KINDS: &[(&str, Builder)] = &[
    ("concentrated-mesh", concentrated::mesh),
    ("flattened-butterfly", concentrated::flattened_butterfly),
    ("fat-tree", multistage::fat_tree),
    ("butterfly", multistage::butterfly),
    ("dragonfly", dragonfly::build),
];
