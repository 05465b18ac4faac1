//! What `check` says of a KUS.

use serde_json::json;

use crate::support::Project;

fn kus(keys: &str) -> Project {
    Project::new(&format!("topology = {{ kind = 'kus', {keys} }}"))
}

#[test]
fn the_json_has_costs_conflicts_paths_and_headers() {
    let found = &kus("m = 3, form = 'fault-tolerant', expand = 1").json("check net.toml")["kus"];
    let counts = ["actives", "passives", "switches", "crosspoints", "simplex_channels"];
    assert_eq!(counts.map(|key| found[key].as_u64().unwrap()), [3, 8, 6, 78, 39]);
    assert_eq!(found["conflict_free"], false);
    assert_eq!(found["conflicts"][0]["channel"], "sw1 -> tier1_demux3");
    assert_eq!([0, 1, 2].map(|class| &found["paths"][class]["fewest"]), [3, 1, 1]);
    assert_eq!(found["paths"][0]["single_points_of_failure"]["channels"], json!([]));
    assert_eq!(
        found["headers"][10],
        json!({ "source": "ep0", "destination": "ep10", "ports": [0, 1, 2] })
    );
}

#[test]
fn sizing_shows_the_runners_up_and_a_crossbar() {
    let found = &kus("actives = 4, passives = 40").json("check net.toml")["kus"];
    let candidates = found["candidates"].as_array().unwrap().iter();
    let shown: Vec<_> = candidates
        .map(|c| json!([c["m"], c["crosspoints"], c["conflict_free"], c["chosen"]]))
        .collect();
    let expected = json!([
        [4, 224, false, true],
        [5, 319, false, false],
        [6, 476, false, false],
        [7, 705, true, false]
    ]);
    assert_eq!(json!(shown), expected);
    assert_eq!(found["crossbar"]["crosspoints"], 44 * 44);
}

#[test]
fn a_design_is_offered_the_actives_that_need_fewest_switches() {
    let project = kus("form = 'design', m = 6, actives = 4");
    let offer = &project.json("check net.toml")["kus"]["fewest_switches"];
    let taken = format!("check net.toml --set topology.actives={}", offer["actives"]);
    assert_eq!(project.json(&taken)["kus"]["switches"], 18);
    assert!(project.run("check net.toml").expect(0).stdout.contains("needs 18 switches"));
}

#[test]
fn names_reach_the_ports_and_one_way_endpoints_have_half_of_them() {
    let project = Project::example("kus_one_way.toml");
    project.run("gen net.toml -o out").expect(0);
    let top = project.read("out/rtl/kus_one_way.v");
    assert!(top.contains("s_axis_sensor5_tvalid") && !top.contains("m_axis_sensor5"));
    assert!(top.contains("m_axis_valve0_tvalid") && !top.contains("s_axis_valve0"));
}

#[test]
fn another_algorithm_has_no_port_headers() {
    let found =
        &kus("m = 3, tiers = 1").json("check net.toml --set routing.algorithm=shortest")["kus"];
    assert!(found["headers"].is_null() && found["conflict_free"] == false);
}
