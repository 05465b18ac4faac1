//! `self-routing`: the source writes the output ports, and each stage reads its own field.

use super::Context;
use crate::routing::{Arrival, Choices, Field, Layout, Routing, Term, View};
use crate::topology::Family;
use crate::topology::kus::Digit;
use crate::{EndpointId, NodeId, Result, Topology};

struct SelfRouting {
    layout: Layout,
    /// For each node, the field that names its output port, unless it has only one.
    reads: Vec<Option<Field>>,
    /// For each destination.
    headers: Vec<u32>,
}

impl Routing for SelfRouting {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn here(&self, _node: NodeId) -> u32 {
        0
    }

    fn view(&self, node: NodeId) -> View {
        View::of(self.reads[node.index()].map(Term::value))
    }

    fn header(&self, _topology: &Topology, _source: EndpointId, to: EndpointId) -> Option<u32> {
        Some(self.headers[to.index()])
    }

    fn names_endpoints(&self) -> bool {
        true
    }

    fn route(&self, at: &Arrival, choices: &mut Choices) {
        let port = self.reads[at.node.index()].map_or(0, |field| field.get(at.header));
        choices.offer(at.topology.node(at.node).outputs.get(port as usize).copied(), 0);
    }
}

pub(super) fn build(context: &Context) -> Result<Box<dyn Routing>> {
    context.no_options()?;
    let mut layout = Layout::default();
    let units = 0..context.topology.endpoints.len() as u32;
    let (reads, headers) = match &context.topology.family {
        Family::Crossbar => (vec![Some(layout.add("port", units.end)?)], units.collect()),
        Family::Kus(kus) => {
            let (column, row) = (layout.add("column", kus.m)?, layout.add("row", kus.m)?);
            let field = |digit| if digit == Digit::Column { column } else { row };
            (
                kus.reads.iter().map(|digit| digit.map(field)).collect(),
                units.map(|unit| column.put(unit % kus.m) | row.put(unit / kus.m)).collect(),
            )
        }
        _ => return Err(context.unsuited("a KUS or a crossbar")),
    };
    Ok(Box::new(SelfRouting { layout, reads, headers }))
}
