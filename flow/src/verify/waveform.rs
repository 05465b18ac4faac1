//! The ports in the cycles before a failure, as a VCD file.

use std::collections::VecDeque;
use std::io;

use vcd::{TimescaleUnit, Value, Writer};

use super::pins::{Pins, Values};

const CYCLES_KEPT: usize = 256;

#[derive(Default)]
pub struct Waveform {
    /// The reset, then the inputs and the outputs of the reference and of the circuit.
    cycles: VecDeque<(bool, [Values; 3])>,
}

impl Waveform {
    pub fn record(&mut self, reset: bool, inputs: &Values, expected: &Values, actual: &Values) {
        let new = [inputs, expected, actual];
        let reused = (self.cycles.len() == CYCLES_KEPT).then(|| self.cycles.pop_front()).flatten();
        let Some((_, mut values)) = reused else {
            return self.cycles.push_back((reset, new.map(Values::clone)));
        };
        values.iter_mut().zip(new).for_each(|(old, new)| old.0.copy_from_slice(&new.0));
        self.cycles.push_back((reset, values));
    }

    /// `end` is the number of cycles recorded. Cycle `n` starts at `10 n` nanoseconds.
    pub fn to_vcd(&self, pins: &Pins, end: u64) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write(&mut Writer::new(&mut bytes), pins, end).expect("memory can be written");
        bytes
    }

    fn write(&self, vcd: &mut Writer<&mut Vec<u8>>, pins: &Pins, end: u64) -> io::Result<()> {
        vcd.timescale(1, TimescaleUnit::NS)?;
        vcd.add_module("verify")?;
        let (clock, reset) = (vcd.add_wire(1, "clk")?, vcd.add_wire(1, "rst")?);
        let mut wires = Vec::new();
        for (group, (scope, ports)) in
            [("inputs", &pins.inputs), ("expected", &pins.outputs), ("actual", &pins.outputs)]
                .into_iter()
                .enumerate()
        {
            vcd.add_module(scope)?;
            for &pin in ports {
                wires.push((group, pin, vcd.add_wire(pin.width, pins.name(pin))?));
            }
            vcd.upscope()?;
        }
        vcd.upscope()?;
        vcd.enddefinitions()?;
        let mut before: Option<&[Values; 3]> = None;
        for (cycle, (resets, values)) in (end - self.cycles.len() as u64..).zip(&self.cycles) {
            vcd.timestamp(10 * cycle)?;
            vcd.change_scalar(clock, true)?;
            vcd.change_scalar(reset, *resets)?;
            for &(group, pin, wire) in &wires {
                let words = &values[group].0[pin.words()];
                if before.is_none_or(|before| before[group].0[pin.words()] != *words) {
                    vcd.change_vector(
                        wire,
                        (0..pin.width as usize)
                            .rev()
                            .map(|bit| Value::from(words[bit / 64] >> (bit % 64) & 1 == 1)),
                    )?;
                }
            }
            vcd.timestamp(10 * cycle + 5)?;
            vcd.change_scalar(clock, false)?;
            before = Some(values);
        }
        vcd.timestamp(10 * end)
    }
}
