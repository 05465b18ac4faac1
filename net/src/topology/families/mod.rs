//! The topologies of large machines: concentrated, indirect and hierarchical ones.

mod concentrated;
mod dragonfly;
mod multistage;

use super::Builder;

pub(super) const KINDS: &[(&str, Builder)] = &[
    ("concentrated-mesh", concentrated::mesh),
    ("flattened-butterfly", concentrated::flattened_butterfly),
    ("fat-tree", multistage::fat_tree),
    ("butterfly", multistage::butterfly),
    ("dragonfly", dragonfly::build),
];
