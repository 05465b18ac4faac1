use super::MESH;
use crate::support::Project;

#[test]
fn a_key_that_no_design_of_a_sweep_has_is_refused() {
    let project = Project::new(MESH);
    for settings in [
        "--vary algorithm=xy,escape --set routing.tabel=own.csv",
        "--vary kind=mesh,torus --set topology.nodes=4",
        "--vary vcs=1,2 --set topology.nodes=4",
    ] {
        let run = project.run(&format!("sweep net.toml {settings}")).expect(2);
        assert!(run.stderr.contains("unknown key"), "{}", run.stderr);
    }
    assert!(!project.path("net-sweep").exists());
}

#[test]
fn another_kind_is_told_how_to_drop_the_old_keys() {
    let run = Project::new(MESH).run("check net.toml --set topology.kind=ring").expect(2);
    assert!(run.stderr.contains("`--set 'topology={ kind = \"ring\" }'`"), "{}", run.stderr);
}
