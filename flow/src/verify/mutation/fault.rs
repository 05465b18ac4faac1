//! The kinds of fault, each a change to one cell.

use nocsmith_hw::netlist::{Binary, Cell, CellId, Module, Op};
use nocsmith_sim::traffic::Random;
use rand::RngExt;
use rand::seq::IndexedRandom;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    StuckAtZero,
    StuckAtOne,
    /// `|` for `&`, `-` for `+`, `<=` for `<` and so on.
    WrongOperator,
    /// The arms of a choice, or the sides of `-` or `<`.
    SwappedOperands,
    /// One side of `&`, `|` or `^`, or an inversion.
    LostTerm,
    /// A slice that is off by one, or neighbours swapped in a concatenation.
    WrongWire,
    /// One bit of one use of a constant.
    WrongConstant,
    /// One bit of a table's row.
    WrongRow,
    LostReset,
    WrongResetValue,
    /// A register or a RAM stores in every cycle.
    LostEnable,
}

impl Fault {
    pub const ALL: [Self; 11] = [
        Self::StuckAtZero,
        Self::StuckAtOne,
        Self::WrongOperator,
        Self::SwappedOperands,
        Self::LostTerm,
        Self::WrongWire,
        Self::WrongConstant,
        Self::WrongRow,
        Self::LostReset,
        Self::WrongResetValue,
        Self::LostEnable,
    ];

    pub(super) fn fits(self, module: &Module, id: CellId) -> bool {
        use Binary::{And, Less, Or, Sub, Xor};
        let op = &module.cell(id).op;
        match self {
            Self::StuckAtZero | Self::StuckAtOne => {
                !matches!(op, Op::Input | Op::Output | Op::Constant(_))
            }
            Self::WrongOperator => matches!(op, Op::Binary(..)),
            Self::SwappedOperands => matches!(op, Op::Mux { .. } | Op::Binary(Sub | Less, ..)),
            Self::LostTerm => matches!(op, Op::Not(_) | Op::Binary(And | Or | Xor, ..)),
            Self::WrongWire => matches!(op, Op::Slice { .. } | Op::Concat(_)),
            Self::WrongConstant => {
                matches!(op, Op::Binary(..) | Op::Mux { .. } | Op::Concat(_))
                    && !constants(module, op).is_empty()
            }
            Self::WrongRow => matches!(op, Op::Table { .. }),
            Self::LostReset | Self::WrongResetValue => {
                matches!(op, Op::Register { reset: Some(_), .. })
            }
            Self::LostEnable => {
                matches!(op, Op::Register { enable: Some(_), .. } | Op::Read { .. })
            }
        }
    }

    /// Changes the cell `id`, which the fault must fit.
    pub(super) fn plant(self, module: &mut Module, id: CellId, random: &mut Random) {
        let Cell { mut op, width, .. } = module.cell(id).clone();
        let bit = one_bit(width, random);
        match (self, &mut op) {
            (Self::StuckAtZero | Self::StuckAtOne, _) => {
                let name = module.cells[id as usize].name.take();
                let right = add(module, op, width);
                module.cells[right as usize].name = name;
                let mask = add(module, Op::Constant(bit), width);
                op = match self {
                    Self::StuckAtOne => Op::Binary(Binary::Or, right, mask),
                    _ => Op::Binary(Binary::And, right, add(module, Op::Not(mask), width)),
                };
            }
            (Self::WrongOperator, &mut Op::Binary(kind, left, right)) => {
                op = match kind {
                    Binary::And | Binary::Xor => Op::Binary(Binary::Or, left, right),
                    Binary::Or => Op::Binary(Binary::And, left, right),
                    Binary::Add => Op::Binary(Binary::Sub, left, right),
                    Binary::Sub => Op::Binary(Binary::Add, left, right),
                    Binary::Equal => Op::Binary(Binary::Less, left, right),
                    Binary::Less => Op::Not(add(module, Op::Binary(Binary::Less, right, left), 1)),
                };
            }
            (Self::SwappedOperands, Op::Mux { high: a, low: b, .. } | Op::Binary(_, a, b)) => {
                std::mem::swap(a, b);
            }
            (Self::LostTerm, _) => {
                let operands: Vec<CellId> = op.operands().collect();
                let kept = *operands.choose(random).expect("it has operands");
                op = Op::Binary(Binary::And, kept, kept);
            }
            (Self::WrongWire, Op::Slice { offset, .. }) => {
                *offset = offset.checked_sub(1).unwrap_or(1);
            }
            (Self::WrongWire, Op::Concat(parts)) => {
                let first = random.random_range(1..parts.len());
                parts.swap(first - 1, first);
            }
            (Self::WrongConstant, _) => {
                let (place, value) = *constants(module, &op).choose(random).expect("it has one");
                let mut operands = match &mut op {
                    Op::Binary(_, left, right) => vec![left, right],
                    Op::Mux { select, high, low } => vec![select, high, low],
                    Op::Concat(parts) => parts.iter_mut().collect(),
                    _ => unreachable!("it fits"),
                };
                let width = module.cell(*operands[place]).width;
                *operands[place] = add(module, Op::Constant(value ^ one_bit(width, random)), width);
            }
            (Self::WrongRow, Op::Table { rows, .. }) => {
                let row = random.random_range(0..rows.len());
                rows[row].value ^= bit;
            }
            (Self::LostReset, Op::Register { reset, .. }) => *reset = None,
            (Self::WrongResetValue, Op::Register { reset: Some(value), .. }) => *value ^= bit,
            (Self::LostEnable, Op::Register { enable, .. }) => *enable = None,
            (Self::LostEnable, Op::Read { memory, .. }) => {
                module.memories[*memory].enable = add(module, Op::Constant(1), 1);
            }
            _ => unreachable!("it fits"),
        }
        module.cells[id as usize].op = op;
    }
}

fn add(module: &mut Module, op: Op, width: u32) -> CellId {
    module.cells.push(Cell { op, width, name: None });
    module.cells.len() as CellId - 1
}

fn one_bit(width: u32, random: &mut Random) -> u64 {
    1 << random.random_range(0..width.min(u64::BITS))
}

/// The places among the operands that hold constants, with their values.
fn constants(module: &Module, op: &Op) -> Vec<(usize, u64)> {
    let constant = |(place, id)| match module.cell(id).op {
        Op::Constant(value) => Some((place, value)),
        _ => None,
    };
    op.operands().enumerate().filter_map(constant).collect()
}
