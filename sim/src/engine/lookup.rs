//! The route tables, laid out so that a look-up takes a few instructions and no branch.

use nocsmith_net::Network;
use nocsmith_net::routing::{Decision, Rewrite, Term, View};
use rustc_hash::FxHashMap;

use super::fabric::{NEVER, Need};
use super::table::Shared;

/// Views are tabulated field by field until their tables have this many entries in all.
const MOST_EFFECTS: usize = 1 << 22;

/// What one field's value does to the index of a table entry.
#[derive(Clone, Copy)]
struct Effect {
    keep: u32,
    add: u32,
}

/// One term of a view.
#[derive(Clone)]
struct Probe {
    offset: u32,
    mask: u32,
    /// `mask` if the term is relative to the node's address, else 0.
    own_mask: u32,
    /// The place among the effects of a difference of zero.
    zero: u32,
}

#[derive(Clone)]
struct Tabulated {
    probes: Vec<Probe>,
    /// The entry for a header that equals the node's address, all zeros.
    base: u32,
}

/// What many links have in common, so that it stays in the cache.
struct Decoder<'a> {
    view: &'a View,
    tabulated: Option<Tabulated>,
    /// For each VC.
    tables: Vec<&'a [u32]>,
}

/// What a head needs to know at the end of one link.
struct Input {
    here: u32,
    decoder: u32,
    first_output: u32,
    stages: u32,
}

/// A decision, with its first candidate at hand.
pub(super) struct Choice<'a> {
    pub decision: &'a Decision,
    pub rewrite: Rewrite,
    pub port: u8,
    pub has_others: bool,
}

pub(super) struct Lookup<'a> {
    inputs: Vec<Input>,
    decoders: Vec<Decoder<'a>>,
    pub choices: Vec<Choice<'a>>,
    /// For each choice, the [`exclusions`] of its first candidate.
    pub exclusions: Vec<Need>,
    /// By link. Empty if every channel's attraction is simply its credits.
    preferences: Vec<&'a [u32]>,
    outputs: Vec<u32>,
    effects: Vec<Effect>,
}

impl<'a> Lookup<'a> {
    pub fn new(network: &'a Network, vc_bits: u32) -> Self {
        let Network { topology, routes, .. } = network;
        let mut effects = Vec::new();
        let views: Vec<_> = routes.views.iter().map(|view| tabulate(view, &mut effects)).collect();
        let (mut decoders, mut known, mut key) = (Vec::new(), FxHashMap::default(), Vec::new());
        let mut decoder = |link| {
            key.clear();
            key.push(routes.view_id(link));
            key.extend((0..1 << vc_bits).map(|vc| routes.table_id(link, (routes.vcs - 1).min(vc))));
            known.get(&key).copied().unwrap_or_else(|| {
                let tables =
                    key[1..].iter().map(|&table| routes.tables[table].as_slice()).collect();
                decoders.push(Decoder {
                    view: &routes.views[key[0]],
                    tabulated: views[key[0]].clone(),
                    tables,
                });
                *known.entry(key.clone()).or_insert(decoders.len() as u32 - 1)
            })
        };
        let (mut outputs, mut first_outputs) = (Vec::new(), Vec::new());
        for node in &topology.nodes {
            first_outputs.push(outputs.len() as u32);
            outputs.extend(node.outputs.iter().map(|link| link.0));
        }
        // A stranded head points at port 0, even of a node that has no outputs.
        outputs.push(0);
        assert!(outputs.iter().all(|&link| (link as usize) < topology.links.len()));
        let input = |link| {
            let node = topology.link(link).to.node();
            Input {
                here: node.map_or(0, |node| routes.here(node)),
                decoder: decoder(link),
                first_output: node.map_or(0, |node| first_outputs[node.index()]),
                stages: network.transport(link).stages,
            }
        };
        let first_vcs =
            |decision: &Decision| decision.candidates.first().map_or(0, |first| first.vcs);
        let choice = |decision: &'a Decision| Choice {
            decision,
            rewrite: decision.rewrite,
            port: decision.candidates.first().map_or(0, |first| first.port),
            has_others: decision.candidates.len() > 1,
        };
        let inputs = topology.link_ids().map(input).collect();
        let preferences = topology.link_ids().map(|link| network.preference(link));
        let plain =
            preferences.clone().all(|table| table.iter().copied().eq(0..table.len() as u32));
        Self {
            inputs,
            decoders,
            choices: routes.decisions.iter().map(choice).collect(),
            exclusions: routes
                .decisions
                .iter()
                .flat_map(|decision| exclusions(first_vcs(decision), 1 << vc_bits))
                .collect(),
            preferences: if plain { Vec::new() } else { preferences.collect() },
            outputs,
            effects,
        }
    }

    /// The index in `choices` for `header` on VC `vc` of `link`, and the link's stages.
    #[inline(always)]
    pub fn choice(&self, link: u32, vc: u32, header: u32) -> (u32, u32) {
        let &Input { here, decoder, stages, .. } = Shared(&self.inputs).at(link);
        let decoder = Shared(&self.decoders).at(decoder);
        let entry = match &decoder.tabulated {
            None => decoder.view.index(header, here),
            Some(Tabulated { probes, base }) => probes.iter().fold(*base, |entry, probe| {
                let place = probe.zero + (header >> probe.offset & probe.mask)
                    - (here >> probe.offset & probe.own_mask);
                let effect = Shared(&self.effects).at(place);
                (entry & effect.keep).wrapping_add(effect.add)
            }),
        };
        (Shared(&decoder.tables).at(vc)[entry as usize], stages)
    }

    /// The link on `port` of the node that `link` reaches.
    #[inline(always)]
    pub fn output(&self, link: u32, port: u8) -> u32 {
        self.outputs[Shared(&self.inputs).at(link).first_output as usize + usize::from(port)]
    }

    /// How attractive a channel of `link` is by its credits, unless that is simply their number.
    #[inline(always)]
    pub fn preference(&self, link: u32) -> Option<&'a [u32]> {
        self.preferences.get(link as usize).copied()
    }
}

/// For each of `count` VCs, a mask that clears a need unless the VC is among `vcs`.
#[inline(always)]
pub(super) fn exclusions(vcs: u32, count: usize) -> impl Iterator<Item = Need> {
    (0..count).map(move |vc| if vcs >> vc & 1 == 1 { Need::MAX } else { NEVER })
}

/// Asks the view what each value of each field does alone. The first of `view.first` is
/// probed last of those, so that it overrides the others.
fn tabulate(view: &View, effects: &mut Vec<Effect>) -> Option<Tabulated> {
    let mut probes = Vec::new();
    let terms = || {
        view.first
            .iter()
            .rev()
            .map(|term| (term, true))
            .chain(view.all.iter().map(|term| (term, false)))
    };
    let terms = || terms().filter(|(term, _)| term.field.width() > 0);
    if effects.len() + terms().map(|(term, _)| 2usize << term.field.width()).sum::<usize>()
        > MOST_EFFECTS
    {
        return None;
    }
    let base = view.index(0, 0);
    for (&Term { field, relative, .. }, overrides) in terms() {
        let mask = field.mask() >> field.offset;
        let own_mask = if relative { mask } else { 0 };
        probes.push(Probe {
            offset: field.offset,
            mask,
            own_mask,
            zero: effects.len() as u32 + own_mask,
        });
        for difference in -(own_mask as i32)..=mask as i32 {
            let (header, here) =
                (field.put(difference.max(0) as u32), field.put((-difference).max(0) as u32));
            let keep = if overrides && difference != 0 { 0 } else { u32::MAX };
            effects.push(Effect { keep, add: view.index(header, here).wrapping_sub(base & keep) });
        }
    }
    Some(Tabulated { probes, base })
}
