//! The m x 1 multiplexer, shaped for the target's LUTs.

use crate::netlist::{Builder, Signal};

const HALF: &str = "\
First half of a 4:1 multiplexer: a_i or b_i by the low select bit, or that bit itself if the high
one is set. Kept apart so that each half is one 4-input LUT; left alone, synthesis spends three.";

/// `inputs[select]`. A `select` past the end gives one of the inputs. `in_halves` shapes it for
/// 4-input LUTs.
pub fn multiplexer<'m>(
    m: &'m Builder,
    name: &str,
    in_halves: bool,
    select: Signal<'m>,
    inputs: &[Signal<'m>],
) -> Signal<'m> {
    if let [only] = inputs {
        return *only;
    }
    let low_bits = select.width().min(2);
    let [low, rest] = select.split([low_bits, select.width() - low_bits]);
    let groups = inputs.chunks(4).enumerate().map(|(index, group)| match *group {
        [a, b, c, d] if in_halves && a.width() > 0 => {
            let half = first_half(m, &format!("{name}_half{index}"), low, a, b);
            low.at(1).select(half & d | !half & c, half)
        }
        [a, b, c, d] => low.at(1).select(low.at(0).select(d, c), low.at(0).select(b, a)),
        [a, b, c] => low.at(1).select(c, low.at(0).select(b, a)),
        [a, b] => low.at(0).select(b, a),
        _ => group[0],
    });
    multiplexer(m, &format!("{name}_outer"), in_halves, rest, &groups.collect::<Vec<_>>())
}

fn first_half<'m>(
    m: &'m Builder,
    name: &str,
    select: Signal<'m>,
    a: Signal<'m>,
    b: Signal<'m>,
) -> Signal<'m> {
    let c = m.child(name, &format!("mux_half{}", a.width()), HALF);
    c.keep_hierarchy();
    let (select, a, b) = (c.input("select", select), c.input("a", a), c.input("b", b));
    let passed_on = select.at(0).select(!a.like(0), a.like(0));
    let half = c.output("half", select.at(1).select(passed_on, select.at(0).select(b, a)));
    c.finish();
    half
}
