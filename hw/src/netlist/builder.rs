//! Builds modules. Equal cells are made once, and equal modules are shared.
//!
//! A width mismatch or an undriven signal is a bug in a circuit, not bad input, so it panics.

use std::cell::RefCell;
use std::ops::Deref;

use rustc_hash::FxHashMap;

use super::{
    Cell, CellId, Design, Direction, Instance, Memory, Module, ModuleId, Op, Port, Signal, Wire,
};

/// The modules built so far.
pub struct Library {
    prefix: String,
    modules: RefCell<Vec<Module>>,
    /// By their contents, under the name that they asked for.
    known: RefCell<FxHashMap<Module, ModuleId>>,
    namesakes: RefCell<FxHashMap<String, u32>>,
}

impl Library {
    /// Every module's name starts with `prefix`.
    pub fn new(prefix: &str) -> Self {
        let (modules, known, namesakes) = Default::default();
        Self { prefix: prefix.to_owned(), modules, known, namesakes }
    }

    /// Starts a module. `doc` is its contract.
    pub fn module(&self, name: &str, doc: &str) -> Builder<'_> {
        let module = Module { name: name.to_owned(), doc: doc.to_owned(), ..Module::default() };
        Builder { library: self, module: RefCell::new(module), known: RefCell::default() }
    }

    /// The design whose top is the module `top`, which takes the prefix as its whole name.
    pub fn into_design(self, top: ModuleId) -> Design {
        let mut modules = self.modules.into_inner();
        modules.truncate(top + 1);
        modules[top].name = self.prefix;
        Design { modules }
    }

    fn add(&self, module: Module) -> ModuleId {
        let mut modules = self.modules.borrow_mut();
        *self.known.borrow_mut().entry(module).or_insert_with_key(|module| {
            let mut namesakes = self.namesakes.borrow_mut();
            let number = namesakes.entry(module.name.clone()).and_modify(|n| *n += 1).or_default();
            modules.push(Module {
                name: format!("{}_{}_{number}", self.prefix, module.name),
                ..module.clone()
            });
            modules.len() - 1
        })
    }
}

pub struct Builder<'l> {
    pub library: &'l Library,
    module: RefCell<Module>,
    known: RefCell<FxHashMap<(Op, u32), CellId>>,
}

impl<'l> Builder<'l> {
    /// Adds a cell without state, or finds its equal.
    pub(super) fn logic(&self, op: Op, width: u32) -> Signal<'_> {
        let op = if width == 0 { Op::Constant(0) } else { op };
        let mut known = self.known.borrow_mut();
        let id = *known
            .entry((op, width))
            .or_insert_with_key(|(op, _)| self.push(op.clone(), width, None));
        Signal { builder: self, id, width }
    }

    /// Adds a cell of its own, unless it has no bits. Such signals vanish from the netlist.
    fn unique(&self, op: Op, width: u32, name: &str) -> Signal<'_> {
        if width == 0 {
            return self.constant(0, 0);
        }
        Signal { builder: self, id: self.push(op, width, Some(name.to_owned())), width }
    }

    fn push(&self, op: Op, width: u32, name: Option<String>) -> CellId {
        let cells = &mut self.module.borrow_mut().cells;
        cells.push(Cell { op, width, name });
        cells.len() as CellId - 1
    }

    pub(super) fn with_cell<T>(&self, id: CellId, change: impl FnOnce(&mut Cell) -> T) -> T {
        change(&mut self.module.borrow_mut().cells[id as usize])
    }

    pub(super) fn signal(&self, id: CellId) -> Signal<'_> {
        Signal { builder: self, id, width: self.with_cell(id, |cell| cell.width) }
    }

    pub fn constant(&self, value: u64, width: u32) -> Signal<'_> {
        assert!(width >= u64::BITS || value >> width == 0, "{value} does not fit {width} bits");
        self.logic(Op::Constant(value), width)
    }

    pub fn bit(&self, value: bool) -> Signal<'_> {
        self.constant(value.into(), 1)
    }

    /// An input port with exactly this name.
    pub fn port_in(&self, name: &str, width: u32) -> Signal<'_> {
        let signal = self.unique(Op::Input, width, name);
        self.add_port(name, Direction::Input, signal);
        signal
    }

    /// An output port with exactly this name.
    pub fn port_out(&self, name: &str, value: Signal) {
        self.add_port(name, Direction::Output, value);
    }

    fn add_port(&self, name: &str, direction: Direction, signal: Signal) {
        if signal.width > 0 {
            let port = Port { name: name.to_owned(), direction, cell: self.own(signal) };
            self.module.borrow_mut().ports.push(port);
        }
    }

    pub(super) fn own(&self, signal: Signal) -> CellId {
        assert!(std::ptr::addr_eq(signal.builder, self), "the signal belongs to another module");
        signal.id
    }

    /// A signal to be driven later.
    pub fn wire(&self, name: &str, width: u32) -> Wire<'_> {
        Wire(self.unique(Op::Wire(None), width, name))
    }

    /// Control state, which the reset sets to `reset`.
    pub fn register(&self, name: &str, width: u32, reset: u64) -> Register<'_> {
        self.flip_flops(name, width, Some(reset))
    }

    /// Storage, which is not reset.
    pub fn storage(&self, name: &str, width: u32) -> Register<'_> {
        self.flip_flops(name, width, None)
    }

    fn flip_flops(&self, name: &str, width: u32, reset: Option<u64>) -> Register<'_> {
        self.module.borrow_mut().clocked |= width > 0;
        let op = Op::Register { next: None, enable: None, reset };
        Register { q: self.unique(op, width, &format!("{name}_q")) }
    }

    /// A RAM that stores `data` at `write` when enabled. Returns the entry at `read`.
    pub fn memory<'m>(
        &'m self,
        name: &str,
        enable: Signal,
        write: Signal,
        data: Signal,
        read: Signal,
    ) -> Signal<'m> {
        assert!(write.width == read.width && write.width > 0 && enable.width == 1);
        let (enable, address, width) = (self.own(enable), self.own(write), data.width);
        let memory = Memory { name: format!("{name}_q"), enable, address, data: self.own(data) };
        let index = {
            let mut module = self.module.borrow_mut();
            module.clocked = true;
            module.memories.push(memory);
            module.memories.len() - 1
        };
        self.unique(
            Op::Read { memory: index, address: self.own(read) },
            width,
            &format!("{name}_read"),
        )
    }

    /// States that `condition` holds in every cycle outside reset.
    pub fn assert(&self, name: &str, condition: Signal) {
        assert_eq!(condition.width, 1);
        if condition.value() != Some(1) {
            let mut module = self.module.borrow_mut();
            module.clocked = true;
            module.assertions.push((name.to_owned(), self.own(condition)));
        }
    }

    /// Places `module`, with `input` giving the signal for each input port by name. Returns the
    /// outputs by name.
    pub fn instance<'m>(
        &'m self,
        name: &str,
        module: ModuleId,
        mut input: impl FnMut(&str) -> Signal<'m>,
    ) -> FxHashMap<String, Signal<'m>> {
        let modules = self.library.modules.borrow();
        let (placed, mut outputs) = (&modules[module], FxHashMap::default());
        let connections = placed.ports.iter().map(|port| {
            let width = placed.cell(port.cell).width;
            if port.direction == Direction::Input {
                let signal = input(&port.name);
                assert_eq!(signal.width, width, "the width of {name}.{}", port.name);
                return self.own(signal);
            }
            let signal = self.unique(Op::Output, width, &output_name(name, &port.name));
            outputs.insert(port.name.clone(), signal);
            signal.id
        });
        let instance =
            Instance { name: name.to_owned(), module, connections: connections.collect() };
        self.place(instance, placed.clocked);
        outputs
    }

    fn place(&self, instance: Instance, clocked: bool) {
        let mut module = self.module.borrow_mut();
        module.clocked |= clocked;
        module.instances.push(instance);
    }

    /// Starts a module that is placed in this one, as `instance`, when it is finished.
    pub fn child<'m>(&'m self, instance: &str, name: &str, doc: &str) -> Child<'m> {
        let builder = self.library.module(name, doc);
        Child {
            parent: self,
            builder,
            instance: instance.to_owned(),
            connections: RefCell::default(),
        }
    }

    pub fn keep_hierarchy(&self) {
        self.module.borrow_mut().keep_hierarchy = true;
    }

    pub fn finish(&self) -> ModuleId {
        let module = self.module.take();
        for cell in &module.cells {
            let undriven = matches!(cell.op, Op::Wire(None) | Op::Register { next: None, .. });
            assert!(!undriven, "{:?} in {} has no driver", cell.name, module.name);
        }
        self.library.add(module)
    }
}

fn output_name(instance: &str, port: &str) -> String {
    format!("{instance}_{}", port.strip_suffix("_o").unwrap_or(port))
}

/// A module under construction whose ports are wired to its parent as they are declared.
pub struct Child<'m> {
    parent: &'m Builder<'m>,
    builder: Builder<'m>,
    instance: String,
    connections: RefCell<Vec<CellId>>,
}

impl<'m> Child<'m> {
    /// Brings a signal of the parent in.
    pub fn input(&self, name: &str, outside: Signal<'m>) -> Signal<'_> {
        self.connect(outside);
        self.builder.port_in(&format!("{name}_i"), outside.width)
    }

    /// Takes a signal out to the parent.
    pub fn output(&self, name: &str, inside: Signal) -> Signal<'m> {
        self.builder.port_out(&format!("{name}_o"), inside);
        let outside =
            self.parent.unique(Op::Output, inside.width, &output_name(&self.instance, name));
        self.connect(outside);
        outside
    }

    fn connect(&self, outside: Signal) {
        self.connections.borrow_mut().extend((outside.width > 0).then(|| self.parent.own(outside)));
    }

    pub fn finish(&self) {
        let clocked = self.builder.module.borrow().clocked;
        let (module, connections) = (self.builder.finish(), self.connections.take());
        self.parent.place(Instance { name: self.instance.clone(), module, connections }, clocked);
    }
}

impl<'m> Deref for Child<'m> {
    type Target = Builder<'m>;

    fn deref(&self) -> &Self::Target {
        &self.builder
    }
}

/// Flip-flops. `q` is their value; give them their next one exactly once.
#[derive(Clone, Copy)]
pub struct Register<'m> {
    pub q: Signal<'m>,
}

impl<'m> Register<'m> {
    /// Takes `next` at every clock edge. Returns the register's value.
    pub fn set(self, next: Signal<'m>) -> Signal<'m> {
        self.set_if(self.q.builder.bit(true), next)
    }

    pub fn set_if(self, when: Signal<'m>, value: Signal<'m>) -> Signal<'m> {
        assert!(value.width == self.q.width && when.width == 1, "the width of a register's input");
        let builder = self.q.builder;
        let (value, when) =
            (builder.own(value), (when.value() != Some(1)).then(|| builder.own(when)));
        builder.with_cell(self.q.id, |cell| {
            if let Op::Register { next, enable, .. } = &mut cell.op {
                assert!(next.is_none(), "{:?} has two drivers", cell.name);
                (*next, *enable) = (Some(value), when);
            }
        });
        self.q
    }
}
