//! The circuit against the engine, on the built-in netlist simulator.

mod guarantees;
mod random_file;

use nocsmith_flow::verify::{Plan, Verification, builtin, verify};
use nocsmith_net::Network;
use nocsmith_net::proof::prove;

/// `None` if the network is not proved sound, and so may rightly hang.
fn lockstep(network: &Network, cycles: u64, seed: u64) -> Option<Verification> {
    let proof = prove(network).unwrap();
    let design = proof.is_sound().then(|| nocsmith_hw::build(network, &proof.reach))?;
    assert_eq!(design.combinational_outputs().unwrap(), [""; 0]);
    Some(verify(
        network,
        &design,
        &mut builtin(&design).unwrap(),
        Plan { cycles, seed, workload: None },
    ))
}

/// The same network, routed by the CSV table that its algorithm exports, if it has one.
fn through_a_table(network: &Network) -> Option<Network> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, nocsmith_net::routing::csv::routes(network, false).ok()?).unwrap();
    let mut spec = network.spec.clone().routed_by(Some("table"));
    spec.routing.options.insert("table".to_owned(), file.path().to_str().unwrap().into());
    Network::build(spec).ok()
}

/// `NETWORKS=5000` makes this the soak test, and `FIRST=n` starts it at a failing seed.
#[test]
fn random_networks() {
    let setting =
        |name, default| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let (wanted, first) = (setting("NETWORKS", 600), setting("FIRST", 0));
    let (mut checked, mut flits, mut dropped, mut forwarding) = (0, 0, 0, 0);
    let mut algorithms = std::collections::BTreeSet::new();
    for seed in first.. {
        let file = random_file::network(seed);
        // Some draws ask for too few virtual channels or the like, and are refused.
        let Ok(network) = Network::from_toml(&file) else { continue };
        let tabled = seed.is_multiple_of(12).then(|| through_a_table(&network)).flatten();
        let network = tabled.unwrap_or(network);
        let run = std::panic::catch_unwind(|| lockstep(&network, 600, seed));
        let Some(run) = run.unwrap_or_else(|_| panic!("seed {seed}\n{file}")) else { continue };
        assert!(run.failures.is_empty(), "seed {seed}\n{file}\n{:#?}", run.failures);
        forwarding += network.spec.forwards.len();
        algorithms.insert(network.routes.algorithm);
        (checked, flits, dropped) = (checked + 1, flits + run.flits, dropped + run.dropped);
        if checked == wanted {
            break;
        }
    }
    println!("{checked} networks, {flits} flits, {dropped} packets refused, {algorithms:?}");
    assert!(flits > 200 * wanted && dropped > wanted && (forwarding > 0 || wanted < 600));
    let missing: Vec<_> = random_file::algorithms()
        .chain(["table"])
        .filter(|name| !algorithms.contains(*name))
        .collect();
    assert!(missing.is_empty() || wanted < 600, "never drawn: {missing:?}");
}
