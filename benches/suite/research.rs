//! Agreement with BookSim's curves, and the time that sweeps and traces take.

#[path = "../../tests/cli/research/booksim_figures.rs"]
mod booksim_figures;

use serde_json::Value;

use crate::harness::Bench;
use booksim_figures::{CASES, Case};

pub fn run(bench: &mut Bench) {
    for case in &CASES {
        compare(bench, case);
    }
    bench.write("mesh.toml", "topology = { kind = 'mesh', size = [8, 8] }\nrouter.vcs = 4");
    let sweep = "sweep mesh.toml --vary algorithm=xy,escape --vary pattern=uniform,transpose";
    bench.within("sweep of 4 designs on an 8x8 mesh, with its report", sweep, 30.0);
    bench.within("the same sweep again, from its saved runs", sweep, 1.0);

    let row = |packet: u32| format!("{},{},{}\n", packet / 2, packet % 64, packet / 7 % 64);
    let rows: String = (0..1_000_000).map(row).collect();
    bench.write("trace.csv", &format!("cycle,source,destination\n{rows}"));
    let replay = "sim mesh.toml --set traffic.pattern=trace --set traffic.file=trace.csv";
    bench.within("a CSV trace of a million packets", replay, 5.0);
}

fn compare(bench: &mut Bench, case: &Case) {
    bench.write("case.cfg", &case.config());
    bench.nocsmith("import booksim case.cfg -o case.toml");
    let sweep = bench.nocsmith(&format!("sweep case.toml --loads {}", case.loads())).json();
    let number = |value: &Value| value.as_f64().expect("a number");
    let points = sweep["points"].as_array().expect("a list of points");
    let at =
        |load: f64| points.iter().find(|point| point["offered_load"] == load).expect("a point");

    let (mut hops, mut latency) = (0.0, 0.0);
    for (load, their_latency, routers) in case.points {
        let ours = number(&at(load)["latency"]["mean"]) + f64::from(case.stages);
        latency = f64::max(latency, (ours / their_latency - 1.0).abs());
        hops = f64::max(hops, (number(&at(load)["mean_hops"]) / (routers - 1.0) - 1.0).abs());
    }
    let saturation = number(&at(number(&sweep["saturation_load"]))["accepted_load"]);
    let share = saturation / case.saturation;
    let figure = format!(
        "hops within {:.1}%, latency within {:.1}%, saturation {saturation:.3} ({:.0}% of BookSim's)",
        100.0 * hops,
        100.0 * latency,
        100.0 * share
    );
    // A deeper router is mimicked with link stages, which lengthen the credit loop too.
    let comparable = case.stages > 2 || latency <= 0.1 && share >= 0.92;
    bench.score(case.name, &figure, hops <= 0.02 && comparable && saturation <= case.channel_bound);
}
