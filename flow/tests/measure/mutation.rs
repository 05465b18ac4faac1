//! `verify` against planted faults. `make bench` plants more, and accounts for each survivor.

use std::collections::BTreeSet;

use nocsmith_flow::verify::mutation::{Fault, NETWORKS, Subject};
use nocsmith_flow::verify::{Plan, builtin};
use nocsmith_hw::netlist::{Cell, Op};

/// Repairs alone leave many of these turns unused.
#[test]
fn the_loss_of_any_one_turn_of_a_programmable_router_is_caught() {
    let (_, file) =
        NETWORKS.into_iter().find(|(name, _)| name.starts_with("programmable")).unwrap();
    let (subject, mut planted) = (Subject::new(file).unwrap(), 0);
    for (id, module) in subject.design.modules.iter().enumerate() {
        for (cell, Cell { op, name, .. }) in module.cells.iter().enumerate() {
            let Op::Table { index, rows } = op else { continue };
            for row in 0..rows.len() {
                let (mut design, mut rows) = (subject.design.clone(), rows.clone());
                let comment = rows.remove(row).comment;
                design.modules[id].cells[cell].op = Op::Table { index: *index, rows };
                let run = subject.verify(&mut builtin(&design).unwrap(), Plan::DEFAULT_CYCLES);
                assert!(run.mismatches > 0, "{}, {name:?}, {comment}", module.name);
                planted += 1;
            }
        }
    }
    assert_eq!(planted, 4 * 3 * 3);
}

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
