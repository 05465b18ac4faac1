//! The harness in which a design's area and clock rate are measured.
//!
//! It needs two pins however wide the design is, and leaves synthesis nothing to remove: a shift
//! register feeds every input, and a chain of XOR gates and flip-flops drains every output.

use nocsmith_net::Network;
use rustc_hash::FxHashMap;

use super::wrapper::{pass_clocks, wrap};
use crate::netlist::{Design, Signal};

const CONTRACT: &str = "\
Feeds the inputs of a design from a shift register, and drains its outputs through an XOR chain.";

/// An output port that is wired straight back to an input port, as far as their widths agree.
pub struct Loop {
    pub output: String,
    pub input: String,
}

/// `subject`, as an instance of that name, in the harness.
pub fn harness(network: &Network, subject: &Design, loops: &[Loop]) -> Design {
    let top = subject.top();
    let widths: FxHashMap<&str, u32> =
        top.ports.iter().map(|port| (port.name.as_str(), top.cell(port.cell).width)).collect();
    let width = |port: &str| widths.get(port).copied().unwrap_or(0);
    wrap(network, subject, &format!("{}_harness", top.name), CONTRACT, |m, module| {
        let mut looped = FxHashMap::default();
        for Loop { output, input } in loops {
            let wire = m.wire(&format!("{output}_loop"), width(output).min(width(input)));
            looped.extend([(output.as_str(), wire), (input.as_str(), wire)]);
        }
        let back = |port: &str| looped.get(port).map_or(m.constant(0, 0), |wire| wire.get());

        let mut fed = m.port_in("feed", 1);
        let clocks = pass_clocks(m, network, subject);
        let outputs = m.instance("subject", module, |port| {
            if let Some(&passed) = clocks.get(port) {
                return passed;
            }
            let feed = m.storage(&format!("{port}_feed"), width(port) - back(port).width());
            m.concat([back(port), feed.set(shift(feed.q, &mut fed))])
        });
        let mut drained = m.bit(false);
        for name in top.outputs().map(|port| port.name.as_str()) {
            let taken = back(name).width();
            let [returned, rest] = outputs[name].split([taken, width(name) - taken]);
            looped.get(name).filter(|_| taken > 0).inspect(|wire| wire.drive(returned));
            let drain = m.storage(&format!("{name}_drain"), rest.width());
            drain.set(shift(drain.q, &mut drained) ^ rest);
        }
        m.port_out("drain", drained);
    })
}

/// `bits` moved up by one, with `carry` below. The top bit takes the place of `carry`.
fn shift<'m>(bits: Signal<'m>, carry: &mut Signal<'m>) -> Signal<'m> {
    let [moved, top] = bits.builder.concat([*carry, bits]).split([bits.width(), 1]);
    *carry = top;
    moved
}
