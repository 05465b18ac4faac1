//! The modules of a design under construction. Equal modules are shared.

use std::cell::RefCell;

use nocsmith_net::Network;
use nocsmith_net::spec::{Buffers, Reset};
use rustc_hash::FxHashMap;

use super::{Design, Module, ModuleId};

/// How every module of a library is fitted to the device.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    pub reset: Reset,
    pub buffers: Buffers,
    /// A RAM that is narrower than this holds no flits, only their routes.
    pub flit_bits: u32,
}

impl Style {
    pub fn of(network: &Network) -> Self {
        let hardware = &network.spec.hardware;
        let flit_bits = network.router.data_bits;
        Self { reset: hardware.reset_style(), buffers: hardware.buffers, flit_bits }
    }
}

/// The modules built so far.
pub struct Library {
    pub style: Style,
    prefix: String,
    pub(super) modules: RefCell<Vec<Module>>,
    /// By their contents, under the name that they asked for.
    known: RefCell<FxHashMap<Module, ModuleId>>,
    namesakes: RefCell<FxHashMap<String, u32>>,
}

impl Library {
    /// Every module's name starts with `prefix`.
    pub fn new(prefix: &str) -> Self {
        let (style, modules, known, namesakes) = Default::default();
        Self { style, prefix: prefix.to_owned(), modules, known, namesakes }
    }

    /// A library whose reset and buffers are those of the network's `[hardware]` section.
    pub fn fitted(prefix: &str, network: &Network) -> Self {
        Self { style: Style::of(network), ..Self::new(prefix) }
    }

    /// Starts from the modules of `design`, which keep their ids and names.
    #[must_use]
    pub fn with(self, design: Design) -> Self {
        assert!(self.modules.replace(design.modules).is_empty(), "the library is already in use");
        self
    }

    /// The design whose top is the module `top`, which takes the prefix as its whole name.
    pub fn into_design(self, top: ModuleId) -> Design {
        let mut modules = self.modules.into_inner();
        modules.truncate(top + 1);
        modules[top].name = self.prefix;
        Design { modules }
    }

    pub(super) fn add(&self, module: Module) -> ModuleId {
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
