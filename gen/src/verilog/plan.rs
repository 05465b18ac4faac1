//! Which cells of a module are printed, which get a name, and what it is.
//!
//! Every identifier inside a module is allocated here.

use nocsmith_hw::netlist::{Cell, CellId, Module, Op};
use nocsmith_net::names::is_keyword;
use rustc_hash::FxHashMap;

/// Who needs a cell. The circuit's cells are not repeated for the assertions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    Circuit,
    Assertions,
}

/// An expression of more cells than this is broken up, to keep lines short.
const LARGEST_EXPRESSION: u32 = 12;

/// The ending of the name of the wire that says whether an assertion holds.
pub const HOLDS: &str = "_holds";

pub(super) struct Plan {
    needs: Vec<Option<Need>>,
    /// `None` for a cell that is printed where it is used.
    names: Vec<Option<String>>,
    /// For an instance's output that only drives a wire, that wire; otherwise the cell itself.
    alias: Vec<CellId>,
    /// For each cell, the ranges of bits that the circuit reads, as offset and width.
    read: Vec<Vec<(u32, u32)>>,
    pub memories: Vec<String>,
    pub instances: Vec<String>,
    /// The label and the wire of each assertion, then of each assumption.
    pub properties: Vec<(String, String)>,
    pub unused: String,
}

#[derive(Default)]
struct Namespace(FxHashMap<String, u32>);

impl Namespace {
    fn claim(&mut self, wish: &str) -> String {
        let mut name = wish.to_owned();
        while is_keyword(&name) || self.0.contains_key(&name) {
            let tries = self.0.entry(wish.to_owned()).or_default();
            *tries += 1;
            name = format!("{wish}_{tries}");
        }
        self.0.insert(name.clone(), 0);
        name
    }
}

impl Plan {
    pub fn new(module: &Module) -> Self {
        let count = module.cells.len();
        let (mut needs, mut uses) = (vec![None; count], vec![0u32; count]);
        let mut read = vec![Vec::new(); count];
        let placed = module.instances.iter().flat_map(|instance| {
            instance.connections.iter().chain(instance.domain.iter().flatten()).copied()
        });
        let circuit: Vec<CellId> =
            module.ports.iter().map(|port| port.cell).chain(placed).collect();
        let properties = || module.assertions.iter().chain(&module.assumptions);
        let asserted = properties().map(|(_, condition)| *condition).collect();
        for (need, roots) in [(Need::Circuit, circuit), (Need::Assertions, asserted)] {
            let mut pending: Vec<(CellId, Option<CellId>)> =
                roots.into_iter().map(|root| (root, None)).collect();
            while let Some((id, user)) = pending.pop() {
                let index = id as usize;
                if needs[index].is_none() {
                    needs[index] = Some(need);
                    pending.extend(module.sources(id).map(|operand| (operand, Some(id))));
                }
                uses[index] += u32::from(needs[index] == Some(need));
                if need == Need::Circuit {
                    read[index].push(match user.map(|user| module.cell(user)) {
                        Some(&Cell { op: Op::Slice { offset, .. }, width, .. }) => (offset, width),
                        _ => (0, module.cell(id).width),
                    });
                }
            }
        }
        // The port that drives an input, or an instance's output, was counted as reading it.
        for (index, cell) in module
            .cells
            .iter()
            .enumerate()
            .filter(|(_, cell)| matches!(cell.op, Op::Input | Op::Output))
        {
            let whole = read[index].iter().position(|range| *range == (0, cell.width));
            read[index].swap_remove(whole.expect("a port mentions the cell"));
        }

        let mut alias: Vec<CellId> = (0..count as CellId).collect();
        let mut sliced = vec![false; count];
        for (index, cell) in
            module.cells.iter().enumerate().filter(|(index, _)| needs[*index].is_some())
        {
            match cell.op {
                Op::Slice { of, .. } => sliced[of as usize] = true,
                Op::Wire(Some(driver))
                    if needs[index] == Some(Need::Circuit)
                        && module.cell(driver).op == Op::Output
                        && uses[driver as usize] == 2 =>
                {
                    alias[driver as usize] = index as CellId;
                }
                _ => {}
            }
        }

        let mut space = Namespace::default();
        ["clk", module.reset.port(), &module.name]
            .into_iter()
            .for_each(|name| _ = space.claim(name));
        let mut names = vec![None; count];
        for port in &module.ports {
            space.0.insert(port.name.clone(), 0);
        }
        module.inputs().for_each(|port| names[port.cell as usize] = Some(port.name.clone()));
        let instances =
            module.instances.iter().map(|instance| space.claim(&instance.name)).collect();
        let mut sizes = vec![1; count];
        for (index, cell) in module.cells.iter().enumerate() {
            if needs[index].is_none() || names[index].is_some() || alias[index] as usize != index {
                continue;
            }
            let size = 1 + cell.op.operands().map(|operand| sizes[operand as usize]).sum::<u32>();
            let stands_alone = match cell.op {
                Op::Constant(_) | Op::Slice { .. } => false,
                Op::Table { .. } => true,
                _ => {
                    cell.name.is_some()
                        || sliced[index]
                        || size > LARGEST_EXPRESSION
                        || (uses[index] > 1 && size > 2)
                }
            };
            if stands_alone {
                names[index] = Some(space.claim(cell.name.as_deref().unwrap_or("term")));
            } else if !matches!(cell.op, Op::Slice { .. }) {
                sizes[index] = size;
            }
        }
        Self {
            needs,
            names,
            alias,
            read,
            instances,
            memories: module.memories.iter().map(|memory| space.claim(&memory.name)).collect(),
            properties: properties()
                .map(|(name, _)| {
                    let label = space.claim(name);
                    let holds = space.claim(&format!("{label}{HOLDS}"));
                    (label, holds)
                })
                .collect(),
            unused: space.claim("unused"),
        }
    }

    pub fn name_of(&self, id: CellId) -> Option<&str> {
        self.names[self.alias[id as usize] as usize].as_deref()
    }

    pub fn name(&self, id: CellId) -> &str {
        self.name_of(id).expect("the cell has a name")
    }

    /// Whether an instance drives the wire `id` directly.
    pub fn is_driven_by_instance(&self, module: &Module, id: CellId) -> bool {
        matches!(module.cell(id).op, Op::Wire(Some(driver)) if self.alias[driver as usize] == id)
    }

    /// The cells with a name of their own that `need` brings in.
    pub fn named(&self, need: Need) -> impl Iterator<Item = CellId> {
        (0..self.names.len())
            .filter(move |&index| self.needs[index] == Some(need) && self.names[index].is_some())
            .map(|index| index as CellId)
    }

    /// The runs of bits that the circuit drives and never reads: cell, offset and width.
    pub fn unread(&self, module: &Module) -> impl Iterator<Item = (CellId, u32, u32)> {
        self.named(Need::Circuit).flat_map(|id| {
            let mut ranges = self.read[id as usize].clone();
            ranges.push((module.cell(id).width, 0));
            ranges.sort_unstable();
            let gaps = ranges.into_iter().scan(0, move |covered, (offset, width)| {
                let gap = (offset > *covered).then(|| (id, *covered, offset - *covered));
                *covered = (*covered).max(offset + width);
                Some(gap)
            });
            gaps.flatten()
        })
    }
}
