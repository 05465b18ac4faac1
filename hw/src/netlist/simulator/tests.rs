use crate::netlist::{Library, Simulator};

#[test]
fn a_combinational_loop_is_reported_with_its_signals_alone() {
    let design = Library::new("top").design("", |m| {
        let back = m.wire("back", 1);
        back.drive((back.get() ^ m.port_in("in", 1)).named("forth"));
        m.port_out("out", (!back.get()).named("outside"));
    });
    assert_eq!(Simulator::new(&design).err().unwrap().0, ["top.back", "top.forth"]);
}

#[test]
fn an_assertion_fails_in_every_cycle_outside_reset_though_nothing_changes() {
    let design = Library::new("top").design("", |m| m.assert("is_set", m.port_in("in", 1)));
    let mut simulator = Simulator::new(&design).unwrap();
    let cycles = [(true, 0), (false, 0), (false, 0), (false, 1), (false, 1), (false, 0), (true, 0)];
    let failed = cycles.map(|(reset, input)| simulator.cycle(reset, &[input], &mut []).is_some());
    assert_eq!(failed, [false, true, true, false, false, true, false]);
}

#[test]
fn a_register_takes_a_steady_input_again_after_a_reset_and_only_at_an_edge() {
    let design =
        Library::new("top").design("", |m| m.port_out("out", m.port_in("in", 4).delayed("late")));
    let (mut simulator, mut out) = (Simulator::new(&design).unwrap(), [0]);
    simulator.cycle(true, &[9], &mut out);
    let steps = [(true, false), (true, true), (false, false), (true, false), (true, false)];
    let seen = steps.map(|(edge, reset)| {
        simulator.step(edge, reset, &[9], &mut out);
        out[0]
    });
    assert_eq!(seen, [0, 9, 0, 0, 9]);
}
