//! Puts a new top module around a finished design.

use crate::netlist::{Builder, Design, Direction, Library, ModuleId};

/// The design `name`, whose top is made by `body`. `body` is given the module to place for `inner`.
pub(super) fn wrap(
    inner: &Design,
    name: &str,
    contract: &str,
    body: impl for<'m> FnOnce(&'m Builder<'m>, ModuleId),
) -> Design {
    let library = Library::new(name);
    let stand_in = stand_in(&library, inner);
    let top = {
        let m = library.module("top", contract);
        body(&m, stand_in);
        m.finish()
    };
    let mut modules = inner.modules.clone();
    let shift = modules.len() - 1;
    for mut module in library.into_design(top).modules.into_iter().skip(1) {
        module.instances.iter_mut().for_each(|instance| instance.module += shift);
        modules.push(module);
    }
    Design { modules }
}

/// An empty module with the ports of `design`.
fn stand_in(library: &Library, design: &Design) -> ModuleId {
    let (m, top) = (library.module("stand_in", ""), design.top());
    for port in &top.ports {
        let width = top.cell(port.cell).width;
        match port.direction {
            Direction::Input => _ = m.port_in(&port.name, width),
            Direction::Output => m.port_out(&port.name, m.constant(0, width)),
        }
    }
    m.storage("clocked", 1).set(m.bit(false));
    m.finish()
}
