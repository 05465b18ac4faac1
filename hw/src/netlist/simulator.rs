//! Runs a netlist with no outside tool.
//!
//! Every cell becomes a few steps on 64-bit words. State starts random, as it may in hardware, unless
//! it has a power-up value.

use nocsmith_net::spec::{Polarity, ResetKind};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::flatten::{CombinationalLoop, Flat, Scope};
use super::{Binary, Design, Op, Port, PowerUp, Row};

/// An index into the simulator's words.
type Word = u32;

enum Step<'d> {
    Not(Word, u64),
    Binary(Binary, Word, Word, u64),
    Mux(Word, Word, Word),
    /// Moves the bits `mask` of a word shifted right by `from` to the position `to`, and keeps the
    /// bits `keep` of the target.
    Move {
        source: Word,
        from: u8,
        to: u8,
        mask: u64,
        keep: u64,
    },
    Read {
        first: Word,
        address: Word,
        stride: u32,
    },
    Table(Word, &'d [Row]),
}

/// The words that say whether a clock has an edge, and whether its reset is active.
#[derive(Clone, Copy)]
struct Clocking {
    edge: Word,
    reset: Word,
    active: u64,
    asynchronous: bool,
}

impl Clocking {
    fn of(flat: &Flat, homes: &[Word], scope: &Scope) -> Self {
        let style = scope.module.reset;
        let asynchronous = style.kind == ResetKind::Async;
        let Some([clock, reset]) = flat.domain(scope) else {
            return Self { edge: EDGE, reset: RESET, active: 1, asynchronous };
        };
        let active = u64::from(style.active == Polarity::High);
        Self { edge: homes[clock], reset: homes[reset], active, asynchronous }
    }

    fn ticks(self, words: &[u64]) -> bool {
        words[self.edge as usize] == 1
    }

    fn resets(self, words: &[u64]) -> bool {
        words[self.reset as usize] == self.active && (self.asynchronous || self.ticks(words))
    }
}

struct FlipFlops {
    clocking: Clocking,
    q: Word,
    next: Word,
    enable: Word,
    reset: Option<u64>,
}

struct Write {
    clocking: Clocking,
    first: Word,
    stride: u32,
    enable: Word,
    address: Word,
    data: Word,
}

pub struct Simulator<'d> {
    words: Vec<u64>,
    steps: Vec<(Word, Step<'d>)>,
    flip_flops: Vec<FlipFlops>,
    next_values: Vec<u64>,
    writes: Vec<Write>,
    assertions: Vec<(Word, Clocking, String)>,
    inputs: Vec<Word>,
    outputs: Vec<Word>,
}

/// The word that always holds 1.
const ONE: Word = 0;
/// The words of the top module's own clock and reset.
const EDGE: Word = 1;
const RESET: Word = 2;

fn words_for(width: u32) -> u32 {
    width.div_ceil(u64::BITS)
}

/// The bits that a value of `width` has in its word `word`.
fn mask(width: u32, word: u32) -> u64 {
    u64::MAX >> u64::BITS.saturating_sub(width - word * u64::BITS)
}

impl<'d> Simulator<'d> {
    pub fn new(design: &'d Design) -> Result<Self, CombinationalLoop> {
        let flat = Flat::new(design)?;
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut words = vec![1, 0, 0];
        let mut allocate = |width: u32| {
            let first = words.len() as Word;
            words.extend(
                (0..words_for(width)).map(|word| random.random::<u64>() & mask(width, word)),
            );
            first
        };
        let mut homes = vec![0; flat.order.len()];
        let cells = || flat.order.iter().copied().filter(|&index| !flat.is_alias(index));
        cells().for_each(|index| homes[index] = allocate(flat.cell(index).1.width));
        let (mut writes, mut assertions, mut preloaded) = (Vec::new(), Vec::new(), Vec::new());
        for scope in &flat.scopes {
            let home = |id| homes[flat.resolve(scope, id)];
            let clocking = Clocking::of(&flat, &homes, scope);
            for memory in &scope.module.memories {
                let width = scope.module.cell(memory.data).width;
                let entries: Vec<Word> = (0..1 << scope.module.cell(memory.address).width)
                    .map(|_| allocate(width))
                    .collect();
                preloaded.extend(entries.iter().copied().zip(&memory.initial));
                let [enable, address, data] =
                    [memory.enable, memory.address, memory.data].map(home);
                writes.push(Write {
                    clocking,
                    first: entries[0],
                    stride: words_for(width),
                    enable,
                    address,
                    data,
                });
            }
            let named = scope.module.assertions.iter();
            assertions.extend(
                named.map(|(name, id)| (home(*id), clocking, format!("{}.{name}", scope.path))),
            );
        }
        preloaded.into_iter().for_each(|(word, &value)| words[word as usize] = value);
        let port_words = |port: &Port| {
            let home = homes[flat.resolve(&flat.scopes[0], port.cell)];
            home..home + words_for(design.top().cell(port.cell).width)
        };
        let mut simulator = Self {
            words,
            steps: Vec::new(),
            flip_flops: Vec::new(),
            next_values: Vec::new(),
            writes,
            assertions,
            inputs: design.top().inputs().flat_map(port_words).collect(),
            outputs: design.top().outputs().flat_map(port_words).collect(),
        };
        cells().for_each(|index| simulator.lower(&flat, &homes, index));
        Ok(simulator)
    }

    fn lower(&mut self, flat: &Flat<'d>, homes: &[Word], index: usize) {
        let (scope, cell) = flat.cell(index);
        let (home, width_of) =
            (|id| homes[flat.resolve(scope, id)], |id| scope.module.cell(id).width);
        match &cell.op {
            Op::Slice { of, offset } => {
                return self.copy_bits(home(*of), *offset, homes[index], 0, cell.width);
            }
            Op::Concat(parts) => {
                let mut offset = 0;
                for &part in parts {
                    self.copy_bits(home(part), 0, homes[index], offset, width_of(part));
                    offset += width_of(part);
                }
                return;
            }
            Op::Binary(Binary::Add | Binary::Sub | Binary::Equal | Binary::Less, left, _) => {
                assert!(width_of(*left) <= u64::BITS, "arithmetic is limited to 64 bits");
            }
            _ => {}
        }
        for word in 0..words_for(cell.width) {
            let (target, mask) = (homes[index] + word, mask(cell.width, word));
            let in_word = |value: u64| if word == 0 { value } else { 0 };
            let step = match &cell.op {
                Op::Not(of) => Step::Not(home(*of) + word, mask),
                Op::Binary(kind, left, right) => {
                    Step::Binary(*kind, home(*left) + word, home(*right) + word, mask)
                }
                Op::Mux { select, high, low } => {
                    Step::Mux(home(*select), home(*high) + word, home(*low) + word)
                }
                Op::Table { index, rows } => Step::Table(home(*index), rows),
                Op::Read { memory, address } => {
                    let Write { first, stride, .. } = self.writes[scope.first_memory + memory];
                    Step::Read { first: first + word, address: home(*address), stride }
                }
                Op::Constant(value) => {
                    self.words[target as usize] = in_word(*value);
                    continue;
                }
                Op::Register { next: Some(next), enable, reset, power_up } => {
                    if *power_up != PowerUp::Unknown {
                        self.words[target as usize] = 0;
                    }
                    let (next, enable) = (home(*next) + word, enable.map_or(ONE, home));
                    self.flip_flops.push(FlipFlops {
                        clocking: Clocking::of(flat, homes, scope),
                        q: target,
                        next,
                        enable,
                        reset: reset.map(in_word),
                    });
                    continue;
                }
                _ => continue,
            };
            self.steps.push((target, step));
        }
    }

    /// The bits of a target are written from the lowest up.
    fn copy_bits(&mut self, source: Word, from: u32, target: Word, to: u32, width: u32) {
        let mut done = 0;
        while done < width {
            let (read, write) = (from + done, to + done);
            let count = (width - done).min(64 - read % 64).min(64 - write % 64);
            let (from, to) = ((read % 64) as u8, (write % 64) as u8);
            let step = Step::Move {
                source: source + read / 64,
                from,
                to,
                mask: mask(count, 0),
                keep: (1 << to) - 1,
            };
            self.steps.push((target + write / 64, step));
            done += count;
        }
    }

    /// Applies `inputs`, reads `outputs`, and gives a clock edge. Each port takes a whole number of
    /// words, in the order of the top module. Returns the name of an assertion that fails, if any.
    pub fn cycle(&mut self, reset: bool, inputs: &[u64], outputs: &mut [u64]) -> Option<&str> {
        self.step(true, reset, inputs, outputs)
    }

    /// As [`cycle`](Self::cycle), for a design with several clocks. The top module's own has an
    /// edge if `edge` is set, and any other if its input port is 1.
    pub fn step(
        &mut self,
        edge: bool,
        reset: bool,
        inputs: &[u64],
        outputs: &mut [u64],
    ) -> Option<&str> {
        let words = &mut self.words[..];
        (words[EDGE as usize], words[RESET as usize]) = (edge.into(), reset.into());
        self.inputs.iter().zip(inputs).for_each(|(&word, &value)| words[word as usize] = value);
        for (target, step) in &self.steps {
            let get = |word: Word| words[word as usize];
            words[*target as usize] = match *step {
                Step::Not(of, mask) => !get(of) & mask,
                Step::Binary(kind, left, right, mask) => match kind {
                    Binary::And => get(left) & get(right),
                    Binary::Or => get(left) | get(right),
                    Binary::Xor => get(left) ^ get(right),
                    Binary::Add => get(left).wrapping_add(get(right)) & mask,
                    Binary::Sub => get(left).wrapping_sub(get(right)) & mask,
                    Binary::Equal => u64::from(get(left) == get(right)),
                    Binary::Less => u64::from(get(left) < get(right)),
                },
                Step::Mux(select, high, low) => get(if get(select) == 1 { high } else { low }),
                Step::Move { source, from, to, mask, keep } => {
                    get(*target) & keep | (get(source) >> from & mask) << to
                }
                Step::Read { first, address, stride } => get(first + get(address) as u32 * stride),
                Step::Table(index, rows) => rows
                    .iter()
                    .find(|row| get(index) & row.care == row.pattern)
                    .map_or(0, |row| row.value),
            };
        }
        self.outputs.iter().zip(outputs).for_each(|(&word, value)| *value = words[word as usize]);
        let failed = self.assertions.iter().find(|(word, clocking, _)| {
            words[*word as usize] == 0 && clocking.ticks(words) && !clocking.resets(words)
        });

        for write in self.writes.iter() {
            if words[write.enable as usize] == 1 && write.clocking.ticks(words) {
                let entry = write.first + words[write.address as usize] as u32 * write.stride;
                words.copy_within(
                    write.data as usize..(write.data + write.stride) as usize,
                    entry as usize,
                );
            }
        }
        self.next_values.clear();
        self.next_values.extend(self.flip_flops.iter().map(|bits| {
            let stores = words[bits.enable as usize] == 1 && bits.clocking.ticks(words);
            let source = if stores { bits.next } else { bits.q };
            bits.reset.filter(|_| bits.clocking.resets(words)).unwrap_or(words[source as usize])
        }));
        self.flip_flops
            .iter()
            .zip(&self.next_values)
            .for_each(|(bits, &value)| words[bits.q as usize] = value);
        failed.map(|(.., name)| name.as_str())
    }
}
