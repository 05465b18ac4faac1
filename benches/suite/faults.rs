//! How long it takes to route round faults.

use crate::harness::Bench;

pub fn run(bench: &mut Bench) {
    bench.write("mesh16.toml", "topology = { kind = 'mesh', size = [16, 16] }");
    let survey = "check mesh16.toml --survey 1";
    let report = bench.within("survey all single faults of a 16x16 mesh", survey, 30.0);
    assert_eq!(report["survey"]["sets"], 480);

    let faults = "faults = { links = [[100, 101], [700, 732]], routers = [300, 528] }";
    bench.write(
        "faulty32.toml",
        &format!("topology = {{ kind = 'mesh', size = [32, 32] }}\n{faults}"),
    );
    bench.within("route, prove and cost a 32x32 mesh with faults", "check faulty32.toml", 10.0);
}
