//! The cost model and disjoint paths.

use nocsmith_net::NodeId;
use nocsmith_net::analysis::{CostModel, Pipelined, disjoint_paths};

use crate::support::*;

#[test]
fn the_cost_model_gives_the_known_latencies() {
    let model = CostModel { start_up: 12.0, per_hop: 4.0, per_unit: 1.0 };
    assert_eq!((model.wormhole(5, 1024.0), model.store_and_forward(5, 1024.0)), (1056.0, 5200.0));
    assert_eq!(model.best_pipelined(5, 1024.0), Pipelined { packet: 64.0, time: 1600.0 });
    assert_eq!((model.wormhole(7, 256.0), model.store_and_forward(7, 256.0)), (296.0, 1904.0));
    assert!((model.ideal_pipelined(7, 256.0).time - 665.53).abs() < 0.005);
    assert_eq!(model.best_pipelined(7, 256.0).packet, 25.6);
    assert_eq!(model.best_pipelined(1, 1024.0).packet, 1024.0, "one hop wants one packet");
}

#[test]
fn disjoint_paths_are_as_many_and_as_short_as_can_be() {
    let lengths = |topology, from, to| {
        let mut sets =
            disjoint_paths(&network(topology, "shortest").topology, NodeId(from), NodeId(to));
        let mut lengths: Vec<usize> = sets.pop().unwrap().iter().map(Vec::len).collect();
        lengths.sort_unstable();
        lengths
    };
    assert_eq!(lengths(CUBE_4, 0, 3), [2, 2, 4, 4]);
    assert_eq!(lengths(MESH, 0, 15), [6, 6]);
    // The shortest path, 0 1 2 3, blocks both others and must be given up.
    let trap =
        "kind = 'graph', arcs = [[0,1], [1,2], [2,3], [1,4], [4,5], [5,3], [0,6], [6,7], [7,2]]";
    assert_eq!(lengths(trap, 0, 3), [4, 4]);
}
