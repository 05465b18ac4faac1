//! `self-routing`: the source writes the output ports, and each stage reads its own field.

use super::Context;
use crate::routing::{Arrival, Choices, Failover, Field, Layout, Routing, Term, View};
use crate::topology::Family;
use crate::topology::kus::{Form, Kus, Part};
use crate::{EndpointId, LinkId, NodeId, Result, Topology};

struct SelfRouting {
    layout: Layout,
    /// For each node, the field that names its output port, unless it has only one.
    reads: Vec<Option<Field>>,
    /// For each node, the link on each port that a header can name.
    exits: Vec<Vec<Option<LinkId>>>,
    /// Whether each source writes headers of its own.
    relative: bool,
    failover: Option<Failover>,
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

    fn header(&self, topology: &Topology, source: EndpointId, to: EndpointId) -> Option<u32> {
        let Some(kus) = Kus::of(topology) else { return Some(to.0) };
        let fields = self.layout.fields.iter().zip(kus.header(source, to));
        Some(fields.map(|((_, field), &port)| field.put(port)).sum())
    }

    fn book(&self, source: EndpointId) -> u32 {
        if self.relative { source.0 } else { 0 }
    }

    fn names_endpoints(&self) -> bool {
        true
    }

    fn failover(&self) -> Option<Failover> {
        self.failover.clone()
    }

    fn route(&self, at: &Arrival, choices: &mut Choices) {
        let port = self.reads[at.node.index()].map_or(0, |field| field.get(at.header));
        choices.offer(self.exits[at.node.index()].get(port as usize).copied().flatten(), 0);
    }
}

pub(super) fn build(context: &Context) -> Result<Box<dyn Routing>> {
    context.no_options()?;
    let topology = context.topology;
    Ok(Box::new(match &topology.family {
        Family::Crossbar => crossbar(topology)?,
        Family::Kus(kus) => stages(topology, kus)?,
        _ => return Err(context.unsuited("a KUS or a crossbar")),
    }))
}

fn crossbar(topology: &Topology) -> Result<SelfRouting> {
    let mut layout = Layout::default();
    let reads = vec![Some(layout.add("port", topology.endpoints.len() as u32)?)];
    let exits = vec![topology.endpoints.iter().map(|endpoint| endpoint.ejection).collect()];
    Ok(SelfRouting { layout, reads, exits, relative: false, failover: None })
}

fn stages(topology: &Topology, kus: &Kus) -> Result<SelfRouting> {
    let mut layout = Layout::default();
    let fields = kus.fields.iter().map(|name| layout.add(name, kus.m));
    let fields = fields.collect::<Result<Vec<Field>>>()?;
    let exits = topology.nodes.iter().zip(&kus.stages).map(|(node, stage)| {
        let link_to = |part: Part| {
            node.outputs.iter().copied().find(|&link| part == topology.link(link).to.into())
        };
        stage.exits.iter().map(|exit| exit.and_then(link_to)).collect()
    });
    Ok(SelfRouting {
        layout,
        reads: kus.stages.iter().map(|stage| stage.reads.map(|field| fields[field])).collect(),
        exits: exits.collect(),
        relative: kus.design().is_some(),
        failover: (kus.form == Form::FaultTolerant).then(|| Failover { field: fields[0] }),
    })
}
