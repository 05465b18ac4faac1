//! `escape` (Duato): any minimal hop on the adaptive class, with the topology's safe algorithm on
//! the classes below it to fall back on.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Context, default_for};
use crate::routing::{Arrival, Choices, Layout, Routing, View};
use crate::{LinkId, NodeId, Result};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct EscapeOptions {
    /// Whether a packet that has taken an escape channel stays on them. Default: false.
    #[serde(default)]
    sticky: bool,
}

struct Escape {
    safe: Box<dyn Routing>,
    adaptive: Box<dyn Routing>,
    sticky: bool,
}

impl Routing for Escape {
    fn layout(&self) -> &Layout {
        self.safe.layout()
    }

    fn here(&self, node: NodeId) -> u32 {
        self.safe.here(node)
    }

    fn view(&self, node: NodeId) -> View {
        self.safe.view(node).merged(&self.adaptive.view(node))
    }

    fn is_minimal(&self) -> bool {
        self.safe.is_minimal()
    }

    fn classes(&self) -> u32 {
        self.safe.classes() + 1
    }

    fn last_class_takes_spare_vcs(&self) -> bool {
        true
    }

    fn is_escape(&self, _link: LinkId, class: u32) -> bool {
        class < self.safe.classes()
    }

    fn route(&self, at: &Arrival, choices: &mut Choices) {
        let escape_class = at.class.filter(|&class| class < self.safe.classes());
        if !(self.sticky && escape_class.is_some()) {
            self.adaptive.route(&Arrival { class: None, ..*at }, choices);
            choices.hops.iter_mut().for_each(|hop| hop.class = self.safe.classes());
        }
        let adaptive_hops = choices.hops.len();
        self.safe.route(&Arrival { class: escape_class, ..*at }, choices);
        choices.hops[adaptive_hops..].iter_mut().for_each(|hop| hop.rank = 1);
    }
}

pub(super) fn build(context: &Context) -> Result<Box<dyn Routing>> {
    let EscapeOptions { sticky } = context.options()?;
    context.mesh()?;
    let safe = context.inner(default_for(context.topology))?;
    Ok(Box::new(Escape { safe, adaptive: context.inner("minimal")?, sticky }))
}
