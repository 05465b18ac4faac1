//! Tabulates a routing relation over its views, and deals out the virtual channels.

use std::hash::Hash;

use indexmap::{Equivalent, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::books::{AddedFields, Books};
use super::{Arrival, Candidate, Choices, Decision, Field, Rewrite, Routes, Routing, Term, View};
use crate::error::within;
use crate::ids::low_bits;
use crate::spec::Spec;
use crate::{Error, LinkId, NodeId, Result, Topology, limits};

/// Stores each distinct value once, and numbers them in order of first use.
struct Pool<T>(IndexSet<T, FxBuildHasher>);

impl<T: Hash + Eq> Pool<T> {
    fn new() -> Self {
        Self(IndexSet::default())
    }

    fn id<Q>(&mut self, value: &Q) -> u32
    where
        Q: Hash + Equivalent<T> + ToOwned<Owned = T> + ?Sized,
    {
        let known = self.0.get_index_of(value);
        known.unwrap_or_else(|| self.0.insert_full(value.to_owned()).0) as u32
    }

    fn into_vec(self) -> Vec<T> {
        self.0.into_iter().collect()
    }
}

/// A hop before the VCs are dealt out. Ejection has no class.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct ClassHop {
    rank: u8,
    port: u8,
    class: Option<u8>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct ClassDecision {
    hops: Vec<ClassHop>,
    rewrite: Rewrite,
}

/// The relation as tables over classes of virtual channels.
struct ClassTables {
    views: Pool<View>,
    tables: Pool<Vec<u32>>,
    decisions: Pool<ClassDecision>,
    view_of_link: Vec<u32>,
    /// Indexed by `link * classes + class`.
    table_of: Vec<u32>,
}

pub(crate) fn compile(
    spec: &Spec,
    topology: &Topology,
    algorithm: &str,
    routing: &dyn Routing,
) -> Result<Routes> {
    let vcs = count_vcs(spec, algorithm, routing.classes())?;
    let mut layout = routing.layout().clone();
    let slots = topology.node_ids().map(|node| topology.ejections(node).count() as u32);
    let slots = if routing.names_endpoints() { 1 } else { slots.max().unwrap_or(1).max(1) };
    let slot = layout.add("slot", slots)?;
    let mut by_class = ClassTables::tabulate(topology, routing, slot)?;

    let adaptive = by_class.decisions.0.iter().any(|decision| decision.hops.len() > 1);
    let ordered = spec.routing.ordered.unwrap_or(!adaptive);
    if ordered && adaptive {
        return Err(Error::at("routing.ordered", format!("`{algorithm}` cannot keep packets in order"))
            .help("it lets a pair's packets take different routes: remove `ordered`, or choose a deterministic algorithm"));
    }
    let dealer = Dealer::new(routing, vcs, spec.router.ejection_vcs, ordered);
    let lane = layout.add("lane", dealer.lanes)?;

    let (mut tables, mut decisions) = (Pool::<Vec<u32>>::new(), Pool::<Decision>::new());
    let mut dealt: FxHashMap<(u32, Option<u32>), u32> = FxHashMap::default();
    let mut table_of_channel = vec![0; topology.links.len() * vcs as usize];
    let classes = routing.classes() as usize;
    for (index, link) in topology.links.iter().enumerate() {
        let injects = link.from.node().is_none();
        if link.to.node().is_none() {
            continue;
        }
        if injects && lane.radix > 1 {
            let mut view = by_class.views.0[by_class.view_of_link[index] as usize].clone();
            view.all.push(Term::value(lane));
            by_class.view_of_link[index] = by_class.views.id(&view);
        }
        for vc in 0..vcs {
            let class = if injects { 0 } else { dealer.class_of_vc[vc as usize] };
            let class_table = by_class.table_of[index * classes + class as usize];
            // From an endpoint the header names the lane; after that, the input VC does.
            let own_lane = (!injects).then(|| dealer.lane_of(vc));
            let table = *dealt.entry((class_table, own_lane)).or_insert_with(|| {
                let mut table = Vec::new();
                for lane in own_lane.map_or(0..1 << lane.width(), |lane| lane..lane + 1) {
                    for &decision in &by_class.tables.0[class_table as usize] {
                        let decision = &by_class.decisions.0[decision as usize];
                        table.push(decisions.id(&dealer.deal(decision, lane)));
                    }
                }
                tables.id(&table)
            });
            table_of_channel[index * vcs as usize + vc as usize] = table;
        }
    }

    let exclusive_of_link = topology.link_ids().map(|link| {
        let between_nodes = topology.link(link).nodes().is_some();
        let exclusive = (0..vcs).filter(|&vc| {
            between_nodes && !routing.is_escape(link, dealer.class_of_vc[vc as usize])
        });
        exclusive.map(|vc| 1 << vc).sum()
    });
    Ok(Routes {
        algorithm: algorithm.to_owned(),
        adaptive,
        minimal: routing.is_minimal(),
        ordered,
        vcs,
        layout,
        networks: routing.networks(),
        table_bits: routing.table_bits(),
        failover: routing.failover(),
        views: by_class.views.into_vec(),
        tables: tables.into_vec(),
        decisions: decisions.into_vec(),
        books: Books::write(topology, routing, AddedFields { slot, lane })?,
        here: topology.node_ids().map(|node| routing.here(node)).collect(),
        view_of_link: by_class.view_of_link,
        table_of_channel,
        exclusive_of_link: exclusive_of_link.collect(),
        class_of_vc: dealer.class_of_vc,
    })
}

fn count_vcs(spec: &Spec, algorithm: &str, classes: u32) -> Result<u32> {
    let needs = format!("`{algorithm}` needs {classes} virtual channels here");
    if classes > limits::VCS {
        return Err(Error::at("routing.algorithm", needs)
            .help(format!("the limit is {}: choose another algorithm", limits::VCS)));
    }
    let vcs = within("router.vcs", spec.router.vcs.unwrap_or(classes), 1..=limits::VCS)?;
    if vcs < classes {
        return Err(Error::at("router.vcs", format!("{needs}, but `router.vcs` is {vcs}"))
            .help(format!("set `vcs = {classes}` or more, or remove the key")));
    }
    within("router.ejection_vcs", spec.router.ejection_vcs, 1..=limits::VCS)?;
    Ok(vcs)
}

impl ClassTables {
    fn tabulate(topology: &Topology, routing: &dyn Routing, slot: Field) -> Result<Self> {
        let classes = routing.classes();
        let mut this = Self {
            views: Pool::new(),
            tables: Pool::new(),
            decisions: Pool::new(),
            view_of_link: vec![0; topology.links.len()],
            table_of: vec![0; topology.links.len() * classes as usize],
        };
        let mut entries = 0u64;
        for (id, node) in topology.node_ids().zip(&topology.nodes) {
            let mut view = routing.view(id);
            if slot.radix > 1 && topology.ejections(id).nth(1).is_some() {
                view.all.push(Term::value(slot));
            }
            let tables = node.inputs.len() as u64 * u64::from(classes);
            entries = entries.saturating_add(view.size().saturating_mul(tables));
            let view = this.views.id(&view);
            node.inputs.iter().for_each(|link| this.view_of_link[link.index()] = view);
        }
        if entries > limits::TABLE_ENTRIES {
            let message = format!("the route tables would have {entries} entries");
            return Err(Error::at("routing.algorithm", message).help(format!(
                "the limit is {}: make the network smaller, or choose another algorithm",
                limits::TABLE_ENTRIES
            )));
        }
        let (mut choices, mut decision) = (Choices::default(), ClassDecision::default());
        let (mut examples, mut table) = (Vec::new(), Vec::new());
        for node in topology.node_ids() {
            let inputs = &topology.node(node).inputs;
            let Some(first) = inputs.first() else { continue };
            let (view, here) = (this.view_of_link[first.index()] as usize, routing.here(node));
            let view = &this.views.0[view];
            examples.clear();
            examples.extend((0..view.size() as u32).map(|entry| view.example(entry, here)));
            for &link in inputs {
                let injects = topology.link(link).from.node().is_none();
                for class in 0..if injects { 1 } else { classes } {
                    let place = |link: LinkId, class| (link.0 * classes + class) as usize;
                    if link != *first && !routing.reads_input() {
                        this.table_of[place(link, class)] = this.table_of[place(*first, 0)];
                        continue;
                    }
                    table.clear();
                    for &example in &examples {
                        choices.clear();
                        if let Some(header) = example {
                            let class = (!injects).then_some(class);
                            let at = Arrival { topology, node, link, class, header };
                            routing.route(&at, &mut choices);
                            deliver(&at, slot, &mut choices);
                        }
                        decision.read(topology, node, classes, &choices)?;
                        table.push(this.decisions.id(&decision));
                    }
                    this.table_of[place(link, class)] = this.tables.id(&table);
                }
            }
        }
        Ok(this)
    }
}

/// Turns a wish to deliver into a hop on the ejection link that the header's slot names.
fn deliver(at: &Arrival, slot: Field, choices: &mut Choices) {
    if choices.delivers {
        choices.offer(at.topology.ejections(at.node).nth(slot.get(at.header) as usize), 0);
    }
}

impl ClassDecision {
    fn read(
        &mut self,
        net: &Topology,
        node: NodeId,
        classes: u32,
        choices: &Choices,
    ) -> Result<()> {
        self.rewrite = choices.rewrite;
        self.hops.clear();
        for hop in &choices.hops {
            let link = net.link(hop.link);
            let port = link.from.port().filter(|_| link.from.node() == Some(node));
            let Some(port) = port.filter(|_| hop.class < classes) else {
                let (link, node) = (net.link_name(hop.link), &net.node(node).name);
                let message = format!("at {node} the routing offers class {} of {link}", hop.class);
                return Err(Error::at("routing.algorithm", message).help(format!(
                    "offer a link that leaves {node}, and a class below {classes}"
                )));
            };
            let class = link.to.node().map(|_| hop.class as u8);
            self.hops.push(ClassHop { rank: hop.rank, port, class });
        }
        if self.hops.len() > 1 {
            // A channel that is offered twice keeps its best rank.
            self.hops.sort_unstable_by_key(|hop| (hop.port, hop.class, hop.rank));
            self.hops.dedup_by_key(|hop| (hop.port, hop.class));
            self.hops.sort_unstable();
        }
        Ok(())
    }
}

/// Deals the virtual channels out among the classes. The VCs of a class are its *lanes*.
struct Dealer {
    class_of_vc: Vec<u32>,
    vcs_of_class: Vec<Vec<u32>>,
    ejection_vcs: u32,
    ordered: bool,
    /// The lanes that an ordered packet may be given. 1 if packets are not ordered.
    lanes: u32,
}

impl Dealer {
    fn new(routing: &dyn Routing, vcs: u32, ejection_vcs: u32, ordered: bool) -> Self {
        let classes = routing.classes();
        let spare_to_last = routing.last_class_takes_spare_vcs();
        let class_of_vc: Vec<u32> = (0..vcs)
            .map(|vc| if spare_to_last { vc.min(classes - 1) } else { vc % classes })
            .collect();
        let vcs_of_class: Vec<Vec<u32>> = (0..classes)
            .map(|class| (0..vcs).filter(|&vc| class_of_vc[vc as usize] == class).collect())
            .collect();
        let fewest = vcs_of_class.iter().map(Vec::len).min().unwrap_or(1) as u32;
        Self {
            class_of_vc,
            vcs_of_class,
            ejection_vcs,
            ordered,
            lanes: if ordered { fewest } else { 1 },
        }
    }

    fn lane_of(&self, vc: u32) -> u32 {
        let class = &self.vcs_of_class[self.class_of_vc[vc as usize] as usize];
        class.iter().take_while(|&&other| other < vc).count() as u32 % self.lanes
    }

    fn deal(&self, decision: &ClassDecision, lane: u32) -> Decision {
        let mut candidates: Vec<Candidate> = Vec::new();
        for hop in &decision.hops {
            let lanes = hop.class.map(|class| &self.vcs_of_class[usize::from(class)]);
            let vcs = match lanes {
                Some(lanes) if self.ordered => 1 << lanes[(lane % self.lanes) as usize],
                Some(lanes) => lanes.iter().map(|vc| 1 << vc).sum(),
                None if self.ordered => 1 << (lane % self.ejection_vcs),
                None => low_bits(self.ejection_vcs),
            };
            match candidates.last_mut() {
                Some(last) if (last.rank, last.port) == (hop.rank, hop.port) => last.vcs |= vcs,
                _ => candidates.push(Candidate { port: hop.port, rank: hop.rank, vcs }),
            }
        }
        Decision { candidates, rewrite: decision.rewrite }
    }
}
