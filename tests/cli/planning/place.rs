use serde_json::json;

use crate::support::Project;

const CHAIN: &str = include_str!("../../../examples/tasks/chain.toml");
const CAMERA: &str = include_str!("../../../examples/tasks/camera.txt");

fn small_host() -> Project {
    let project = Project::example("resources.toml");
    project.write("tasks.toml", CHAIN);
    project
}

#[test]
fn the_map_without_slack() {
    let project = small_host();
    let report = project.json("place net.toml tasks.toml --objective node-slack --count");
    assert_eq!((&report["cost"], &report["optimal"]), (&json!(0.0), &json!(true)));
    assert_eq!(report["map"], json!([4, 3, 0]));
    assert_eq!(report["graphs"][0]["maps"], json!({ "feasible": 8, "optimal": 1 }));
    assert_eq!(project.json("place net.toml tasks.toml --objective nodes --colocate")["cost"], 2.0);
}

#[test]
fn the_simulator_sees_the_hops_that_the_cost_counts() {
    let project = Project::new("topology = { kind = 'mesh', size = [13] }");
    project.write("camera.txt", CAMERA);
    let placed = project.json("place net.toml camera.txt --flows flows.csv --time-limit 600");
    assert_eq!(placed["optimal"], true);
    let demands =
        CAMERA.lines().filter_map(|line| line.split(' ').next_back()?.parse::<f64>().ok());
    let expected = placed["cost"].as_f64().unwrap() / demands.sum::<f64>();
    let run = project.json("sim net.toml --set traffic.pattern=flows --set traffic.file=flows.csv");
    assert_eq!(run["status"], "steady");
    assert!(
        expected > 1.05 && (run["mean_hops"].as_f64().unwrap() - expected).abs() < 0.02,
        "{run}"
    );
}

#[test]
fn names_stay_text_in_the_picture() {
    let project = small_host();
    project.write("tasks.csv", "Source;Destination;Bandwidth\n<b>&;out;1,5\n");
    assert_eq!(project.json("place net.toml tasks.csv --draw map.svg")["cost"], 1.5);
    assert!(project.read("map.svg").contains("&lt;b&gt;&amp;"));
}

#[test]
fn a_second_file_gets_the_rest_and_its_obstacle_is_named() {
    let project = small_host();
    project.write("more.toml", "names = ['x', 'y']\nedges = [['x', 'y', 2]]");
    let report = project.json("place net.toml tasks.toml more.toml");
    let mut sites: Vec<u64> = serde_json::from_value(report["map"].clone()).unwrap();
    sites.sort_unstable();
    sites.dedup();
    assert_eq!((sites.len(), &report["optimal"]), (5, &json!(false)));
    assert_eq!(project.json("place net.toml tasks.toml more.toml --together")["optimal"], true);

    project.write("more.toml", "names = ['x', 'y']\nedges = [['x', 'y', 8]]");
    let run = project.run("place net.toml tasks.toml more.toml --flows flows.csv").expect(1);
    assert!(run.stdout.contains("edge x -- y (demand 8) cannot be carried"), "{}", run.stdout);
    assert!(!project.path("flows.csv").exists());
}

#[test]
fn bad_input_is_shown_in_the_file_that_holds_it() {
    let project = small_host();
    project.write("bad.toml", "load = [1, 1]\nedges = [[0, 7, 1]]");
    for (arguments, expected) in [
        ("bad.toml", "bad.toml:2"),
        ("tasks.toml --set resources.capacity=[1]", "1 capacities for 6 endpoints"),
        ("tasks.toml --set resources.bandwidth=[[0,5,1]]", "no link joins routers 0 and 5"),
        ("tasks.toml --objective link-slack --set resources.bandwidth=[]", "default_bandwidth"),
        ("tasks.toml --flows tasks.toml", "write to another file"),
        ("tasks.toml --time-limit 0", "--time-limit"),
    ] {
        let stderr = project.run(&format!("place net.toml {arguments}")).expect(2).stderr;
        assert!(stderr.contains(expected), "{stderr}");
    }
}
