//! `verify` against planted faults. `make bench` plants more, and accounts for each survivor.

use std::collections::BTreeSet;

use nocsmith_flow::verify::mutation::{Fault, NETWORKS, Subject};
use nocsmith_flow::verify::{Plan, builtin};

#[test]
fn nine_in_ten_planted_faults_are_caught_and_every_kind_is() {
    let mut planted = 0;
    let (mut faults, mut circuits, mut survivors) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    for (seed, (name, file)) in (0..).zip(NETWORKS) {
        let subject = Subject::new(file).unwrap();
        let fails = |design: &_| {
            subject.verify(&mut builtin(design).unwrap(), Plan::DEFAULT_CYCLES).mismatches > 0
        };
        assert!(!fails(&subject.design), "{name} fails with no fault");
        for mutant in subject.mutants(seed, 20) {
            planted += 1;
            if fails(&mutant.design) {
                faults.insert(mutant.fault);
                circuits.insert(mutant.circuit);
            } else {
                survivors.push(format!("{name}: {mutant}"));
            }
        }
    }
    assert!(10 * survivors.len() <= planted, "{survivors:#?}");
    assert_eq!(faults, Fault::ALL.into());
    for circuit in ["arbiter", "buffer", "credits", "link", "queue", "router", "sink", "source"] {
        assert!(circuits.contains(circuit), "no {circuit} in {circuits:?}");
    }
}
