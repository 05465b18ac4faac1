//! A KUS of 3,592 endpoints: m = 8 with two tiers.

use crate::harness::Bench;

const NETWORK: &str = "[topology]\nkind = \"kus\"\nm = 8\ntiers = 2\n";

/// Each of the 8 controllers hears from its 448 sensors.
fn with_flows() -> String {
    let flows = (0..8).map(|controller| {
        let sensors = format!("sensor[{}-{}]", controller * 448, controller * 448 + 447);
        format!(
            "[[flow]]\nsource = \"{sensors}\"\ndestination = {controller}\nsize = 4\nperiod = 100000\n"
        )
    });
    format!("{NETWORK}[[endpoint]]\nname = \"sensor[3584]\"\n{}", flows.collect::<String>())
}

pub fn run(bench: &mut Bench) {
    bench.write("kus.toml", NETWORK);
    let found = bench.within("check a KUS of 3,592 endpoints", "check kus.toml", 2.0);
    assert_eq!(found["endpoints"], 3592);
    bench.within("gen a KUS of 3,592 endpoints", "gen kus.toml -o kus", 10.0);
    bench.write("kus_flows.toml", &with_flows());
    let found = bench.within("check it with 3,584 deadlines", "check kus_flows.toml", 2.0);
    assert_eq!(found["deadlines"]["verdict"], "met");
}
