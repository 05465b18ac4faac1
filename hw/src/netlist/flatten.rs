//! A design as one list of cells, in an order in which they can be evaluated.

use petgraph::algo::{kosaraju_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};

use super::{Cell, CellId, Design, Direction, Module, Op};

#[derive(Debug, thiserror::Error)]
#[error("a combinational loop runs through {}", .0.join(", "))]
pub struct CombinationalLoop(pub Vec<String>);

/// One placement of a module. Its cells are numbered from `base`, and its RAMs from `first_memory`.
pub(super) struct Scope<'d> {
    pub path: String,
    pub module: &'d Module,
    pub base: usize,
    pub first_memory: usize,
    /// The cells of its clock and its reset, unless they are those of the top module.
    pub domain: Option<[usize; 2]>,
}

pub(super) struct Flat<'d> {
    pub scopes: Vec<Scope<'d>>,
    /// For each cell, the index of its scope.
    scope_of: Vec<u32>,
    /// For each cell, the one that really drives it, through wires and ports.
    driver: Vec<usize>,
    /// Every cell, after those that it reads within a cycle.
    pub order: Vec<usize>,
}

impl<'d> Flat<'d> {
    pub fn new(design: &'d Design) -> Result<Self, CombinationalLoop> {
        let mut flat = Self {
            scopes: Vec::new(),
            scope_of: Vec::new(),
            driver: Vec::new(),
            order: Vec::new(),
        };
        flat.place(design, design.top(), design.top().name.clone(), None);
        let mut graph: DiGraph<(), ()> = DiGraph::new();
        flat.driver.iter().for_each(|_| _ = graph.add_node(()));
        for index in 0..flat.driver.len() {
            for operand in flat.reads(index) {
                graph.add_edge(NodeIndex::new(operand), NodeIndex::new(index), ());
            }
        }
        let order = toposort(&graph, None).map_err(|cycle| {
            let knot =
                kosaraju_scc(&graph).into_iter().find(|part| part.contains(&cycle.node_id()));
            let names = knot.into_iter().flatten().filter_map(|index| {
                let (scope, cell) = flat.cell(index.index());
                Some(format!("{}.{}", scope.path, cell.name.as_ref()?))
            });
            CombinationalLoop(names.collect())
        })?;
        flat.order = order.into_iter().map(NodeIndex::index).collect();
        for &index in &flat.order {
            flat.driver[index] = flat.driver[flat.driver[index]];
        }
        Ok(flat)
    }

    /// Returns the number of the module's first cell.
    fn place(
        &mut self,
        design: &'d Design,
        module: &'d Module,
        path: String,
        domain: Option<[usize; 2]>,
    ) -> usize {
        let base = self.driver.len();
        let first_memory =
            self.scopes.last().map_or(0, |last| last.first_memory + last.module.memories.len());
        for (index, cell) in module.cells.iter().enumerate() {
            self.scope_of.push(self.scopes.len() as u32);
            self.driver.push(
                base + if let Op::Wire(Some(driver)) = cell.op { driver as usize } else { index },
            );
        }
        self.scopes.push(Scope { path: path.clone(), module, base, first_memory, domain });
        for instance in &module.instances {
            let placed = &design.modules[instance.module];
            let own = instance.domain.map(|cells| cells.map(|cell| base + cell as usize));
            let inner_base =
                self.place(design, placed, format!("{path}.{}", instance.name), own.or(domain));
            for (port, &outer) in placed.ports.iter().zip(&instance.connections) {
                let (inner, outer) = (inner_base + port.cell as usize, base + outer as usize);
                match port.direction {
                    Direction::Input => self.driver[inner] = outer,
                    Direction::Output => self.driver[outer] = inner,
                }
            }
        }
        base
    }

    pub fn cell(&self, index: usize) -> (&Scope<'d>, &'d Cell) {
        let scope = &self.scopes[self.scope_of[index] as usize];
        (scope, &scope.module.cells[index - scope.base])
    }

    /// The cell that really drives the cell `id` of `scope`.
    pub fn resolve(&self, scope: &Scope, id: CellId) -> usize {
        self.driver[scope.base + id as usize]
    }

    /// The cells that really drive the clock and the reset of `scope`, if it has its own.
    pub fn domain(&self, scope: &Scope) -> Option<[usize; 2]> {
        scope.domain.map(|cells| cells.map(|cell| self.driver[cell]))
    }

    pub fn is_alias(&self, index: usize) -> bool {
        self.driver[index] != index
    }

    /// The cells that one reads within a cycle.
    pub fn reads(&self, index: usize) -> Vec<usize> {
        let (scope, cell) = self.cell(index);
        match cell.op {
            _ if self.is_alias(index) => vec![self.driver[index]],
            Op::Register { .. } => Vec::new(),
            _ => cell.op.operands().into_iter().map(|id| scope.base + id as usize).collect(),
        }
    }
}

impl Design {
    /// The outputs of the top module that some input reaches within a cycle.
    pub fn combinational_outputs(&self) -> Result<Vec<String>, CombinationalLoop> {
        let flat = Flat::new(self)?;
        let mut reached = vec![false; flat.order.len()];
        self.top().inputs().for_each(|port| reached[port.cell as usize] = true);
        for &index in &flat.order {
            reached[index] |= flat.reads(index).into_iter().any(|operand| reached[operand]);
        }
        let outputs = self.top().outputs().filter(|port| reached[port.cell as usize]);
        Ok(outputs.map(|port| port.name.clone()).collect())
    }
}
