//! The keys of `[topology]` that each kind has, for the [schema](crate::schema).

use serde_json::Value;

use super::families::{self, concentrated, dragonfly, multistage};
use super::{KINDS, crossbar, graph, grid, kus, shapes};
use crate::schema::{no_keys, of};

pub(crate) fn by_kind() -> impl Iterator<Item = (&'static str, Value)> {
    KINDS.iter().chain(families::KINDS).map(|&(kind, _)| {
        let keys = match kind {
            "mesh" | "torus" => of::<grid::MeshOptions>(),
            "ring" => of::<grid::RingOptions>(),
            "hypercube" => of::<grid::HypercubeOptions>(),
            "star" | "complete" => of::<shapes::NodesOptions>(),
            "tree" => of::<shapes::TreeOptions>(),
            "crossbar" => of::<crossbar::CrossbarOptions>(),
            "kus" => of::<kus::KusOptions>(),
            "graph" => of::<graph::GraphOptions>(),
            "concentrated-mesh" => of::<concentrated::MeshOptions>(),
            "flattened-butterfly" => of::<concentrated::FlattenedOptions>(),
            "fat-tree" => of::<multistage::FatTreeOptions>(),
            "butterfly" => of::<multistage::ButterflyOptions>(),
            "dragonfly" => of::<dragonfly::DragonflyOptions>(),
            _ => no_keys(),
        };
        (kind, keys)
    })
}
