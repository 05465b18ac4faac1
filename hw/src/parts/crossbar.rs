//! The crossbar: a multiplexer for each output, over the inputs that can reach it.

use super::multiplexer::multiplexer;
use crate::link::Flit;
use crate::netlist::{Builder, Signal};

/// One output of a crossbar. With one input in all it is a demultiplexer's branch, and is only wires.
pub struct Column<'m> {
    pub name: String,
    pub inputs: Vec<Flit<'m>>,
    /// The number of the input that is connected.
    pub select: Signal<'m>,
    /// Whether `select` acts a cycle later, from a register.
    pub pipelined: bool,
}

impl<'m> Column<'m> {
    /// Returns the connected input's header, source and payload.
    pub fn build(self, m: &'m Builder) -> Flit<'m> {
        let name = &self.name;
        let select = self.select.named(&format!("{name}_select"));
        let select = if self.pipelined { select.stored(&format!("{name}_select")) } else { select };
        let part = |part: &str, in_halves, of: fn(&Flit<'m>) -> Signal<'m>| {
            let inputs: Vec<Signal> = self.inputs.iter().map(of).collect();
            multiplexer(m, &format!("{name}_{part}"), in_halves, select, &inputs)
        };
        // Many bits of a source id are constants, which synthesis must be free to see.
        Flit {
            header: part("header", false, |flit| flit.header),
            source: part("source", false, |flit| flit.source),
            payload: part("payload", m.library.style.small_luts, |flit| flit.payload),
        }
    }
}
