//! Two flits in flip-flops: the least that keeps full rate behind a registered `ready`.

use crate::netlist::{Builder, Signal};

const CONTRACT: &str = "\
Buffer of two flits with no pointers: each push shifts, and data_o is the older register while
full_i is set. The caller keeps count of the flits.";

/// Returns the front flit.
pub fn skid_buffer<'m>(
    m: &'m Builder,
    name: &str,
    push: Signal<'m>,
    data: Signal<'m>,
    full: Signal<'m>,
) -> Signal<'m> {
    let c = m.child(name, &format!("skid_buffer{}", data.width()), CONTRACT);
    let (push, data) = (c.input("push", push), c.input("data", data));
    let newer = c.storage("newer", data.width()).set_if(push, data);
    let older = c.storage("older", data.width()).set_if(push, newer);
    let data = c.output("data", c.input("full", full).select(older, newer));
    c.finish();
    data
}
