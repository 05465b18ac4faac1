//! The concentrated, indirect and hierarchical topologies.

use super::{assert_near, number};
use crate::support::Project;

#[test]
fn each_family_is_proved_free_and_routed_minimally() {
    // The mean hops of uniform traffic over shortest paths, by counting.
    for (topology, routers, endpoints, hops, ideal) in [
        ("kind = 'concentrated-mesh', size = [4, 4]", 16, 64, 2.5, 0.25),
        ("kind = 'flattened-butterfly', size = [4, 4]", 16, 64, 2.0 * 3.0 / 4.0, 1.0),
        (
            "kind = 'flattened-butterfly', size = [3, 2, 2], concentration = [2, 1, 1]",
            12,
            24,
            5.0 / 3.0,
            1.0,
        ),
        ("kind = 'fat-tree', arity = 4, levels = 3", 48, 64, (2.0 * 12.0 + 4.0 * 48.0) / 64.0, 1.0),
        ("kind = 'butterfly', arity = 3, stages = 3", 27, 27, 2.0, 1.0),
        (
            "kind = 'dragonfly', group_size = 4, global_links = 2, endpoints_per_router = 2",
            36,
            72,
            (3.0 + 32.0 * (1.0 + 2.0 * 0.75)) / 36.0,
            1.0,
        ),
    ] {
        let project = Project::new(&format!("topology = {{ {topology} }}"));
        let check = project.json("check net.toml");
        assert_eq!((&check["routers"], &check["endpoints"]), (&routers.into(), &endpoints.into()));
        assert_eq!((&check["deadlock"], &check["unreachable_pairs"]), (&"free".into(), &0.into()));
        let sim = project.json("sim net.toml --set run.cycles=500");
        assert_near(number(&sim["zero_load_latency"]), 6.0 + 2.0 * hops, 1e-9);
        assert_near(number(&sim["ideal_load"]), ideal, 1e-9);
    }
}

#[test]
fn each_family_reaches_verilog_and_a_circuit_that_agrees_with_the_simulator() {
    for name in ["concentrated_mesh", "flattened_butterfly", "fat_tree", "butterfly", "dragonfly"] {
        let project = Project::example(&format!("{name}.toml"));
        project.run("gen net.toml -o out").expect(0);
        assert!(project.read("out/rtl/noc.v").contains("s_axis_ep7_tdata"));
        let verify = project.json("verify net.toml --simulator builtin --cycles 200");
        assert!(verify["mismatches"] == 0 && number(&verify["flits"]) > 100.0, "{name}: {verify}");
    }
}

#[test]
fn endpoint_ids_of_a_concentrated_grid_count_along_its_rows() {
    let project = Project::example("concentrated_mesh.toml");
    let routers =
        |pair| project.json(&format!("route net.toml {pair}"))["example"].as_array().unwrap().len();
    assert_eq!([routers("0 5"), routers("1 2"), routers("5 10")], [1, 2, 3]);
}

#[test]
fn a_size_past_the_limits_is_refused_at_once() {
    for topology in [
        "kind = 'fat-tree', arity = 32, levels = 16",
        "kind = 'butterfly', arity = 2, stages = 0",
        "kind = 'dragonfly', group_size = 64, global_links = 64",
        "kind = 'flattened-butterfly', size = [9000]",
        "kind = 'concentrated-mesh', size = [4, 4], concentration = [2]",
        "kind = 'concentrated-mesh', size = [2, 2], concentration = [64, 64]",
    ] {
        let run =
            Project::new(&format!("topology = {{ {topology} }}")).run("check net.toml").expect(2);
        assert!(run.stderr.contains("help:"), "{}", run.stderr);
    }
}
