//! Addressed storage for flits.

use crate::netlist::{Builder, Signal};

/// Stores `data` at `write` while `enable` is set, and returns the entry at `read` within the cycle.
/// One or two entries are flip-flops, which cost fewer LUTs than a RAM.
pub fn storage<'m>(
    m: &'m Builder,
    enable: Signal<'m>,
    write: Signal<'m>,
    data: Signal<'m>,
    read: Signal<'m>,
) -> Signal<'m> {
    let slot = |index: u64| {
        m.storage(&format!("slot{index}"), data.width()).set_if(enable & write.is(index), data)
    };
    match write.width() {
        _ if data.width() == 0 => data,
        0 => slot(0),
        1 => {
            let [first, second] = [0, 1].map(slot);
            read.select(second, first)
        }
        _ => m.memory("slots", enable, write, data, read),
    }
}

/// A position in a ring of `2^width` entries that moves on by one after each `step`.
pub fn pointer<'m>(m: &'m Builder, name: &str, width: u32, step: Signal<'m>) -> Signal<'m> {
    /// Wider pointers gain from the carry chain that an adder is mapped to.
    const MOST_IN_GATES: u32 = 3;
    let position = m.register(name, width, 0);
    if width > MOST_IN_GATES {
        return position.set_if(step, position.q + position.q.like(1));
    }
    let bits = position.q.bits();
    position.set(
        m.concat(
            (0..bits.len()).map(|bit| bits[bit] ^ (step & m.all(bits[..bit].iter().copied()))),
        ),
    )
}
