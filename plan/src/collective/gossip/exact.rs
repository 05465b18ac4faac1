//! A complete search for gossip on a small graph.
//!
//! A state is, for each message, the set of nodes that hold it. An extra call never hurts, so only
//! steps to which no call can be added are tried.

use std::cmp::Reverse;

use nocsmith_net::ids::ones;
use rustc_hash::FxHashMap;

use crate::collective::broadcast::{Broadcast, SmallGraph};
use crate::collective::{Budget, Call, Collective, Exhausted, Searched};

const MOST_NODES: usize = 12;
const MOST_STEP_CHOICES: usize = 1 << 17;

/// Sorted, since it does not matter which message is which. A set is `DONE` if it holds another:
/// the message of the smaller set cannot arrive before it.
type State = [u16; MOST_NODES];
/// For each node, the nodes that it calls.
type Step = [u16; MOST_NODES];
const DONE: u16 = (1 << MOST_NODES) - 1;

pub struct Search {
    start: State,
    choices: Vec<Step>,
    /// For each set of holders, a lower bound on the steps that its message needs.
    steps_needed: Vec<usize>,
    /// For states, the most steps that are known to be too few.
    too_few: FxHashMap<State, usize>,
    budget: Budget,
}

impl Search {
    pub fn new(collective: &Collective, mut budget: Budget) -> Option<Self> {
        let graph = &collective.graph;
        let small = SmallGraph::new(&Broadcast::new(collective, graph, 0))
            .filter(|_| graph.nodes() <= MOST_NODES)?;
        let mut steps = Steps { collective, links: graph.links().collect(), all: Vec::new() };
        steps.extend(0, [0; MOST_NODES], [0; MOST_NODES], &mut budget).ok()?;
        let mut start = [DONE; MOST_NODES];
        ones(small.members).for_each(|member| start[member as usize] = 1 << member);
        let nodes = (1 << graph.nodes()) - 1;
        let steps_needed =
            (0..=DONE).map(|set| small.steps_needed(u64::from(set) & nodes)).collect();
        Some(Self {
            start,
            choices: steps.all,
            steps_needed,
            too_few: FxHashMap::default(),
            budget,
        })
    }

    pub fn run(&mut self, steps: usize) -> Searched {
        let calls = |step: &Step| {
            let from = |from: usize| ones(step[from]).map(move |to| Call::new(from, to as usize));
            (0..MOST_NODES).flat_map(from).collect()
        };
        let found = self.finish(self.start, steps)?;
        Ok(found.map(|last_first| last_first.iter().rev().map(calls).collect()))
    }

    fn finish(&mut self, state: State, steps: usize) -> Result<Option<Vec<Step>>, Exhausted> {
        if state.iter().all(|&set| self.steps_needed[usize::from(set)] == 0) {
            return Ok(Some(Vec::new()));
        } else if steps == 0 || self.too_few.get(&state).is_some_and(|&few| few >= steps) {
            return Ok(None);
        }
        self.budget.spend(2 * self.choices.len())?;
        let after = |step: &Step| Some((self.advance(state, step, steps - 1)?, *step));
        let mut next: Vec<(State, Step)> = self.choices.iter().filter_map(after).collect();
        self.budget.spend(32 * next.len())?;
        let progress = |state: &State| state.iter().map(|set| set.count_ones()).sum::<u32>();
        next.sort_by_cached_key(|(state, _)| Reverse(progress(state)));
        for (state, step) in next {
            if let Some(mut found) = self.finish(state, steps - 1)? {
                found.push(step);
                return Ok(Some(found));
            }
        }
        self.too_few.insert(state, steps);
        Ok(None)
    }

    /// The state after `step`, unless some message could then not arrive in the steps `left`.
    fn advance(&self, mut state: State, step: &Step, left: usize) -> Option<State> {
        for set in state.iter_mut().filter(|set| **set != DONE) {
            *set = ones(*set).fold(*set, |set, holder| set | step[holder as usize]);
            if self.steps_needed[usize::from(*set)] > left {
                return None;
            }
        }
        state.sort_unstable();
        for index in 1..MOST_NODES {
            if state[..index].iter().any(|smaller| smaller & !state[index] == 0) {
                state[index] = DONE;
            }
        }
        state.sort_unstable();
        Some(state)
    }
}

/// Lists the steps to which no call can be added.
struct Steps<'a> {
    collective: &'a Collective,
    links: Vec<(usize, usize)>,
    all: Vec<Step>,
}

impl Steps<'_> {
    fn extend(
        &mut self,
        link: usize,
        step: Step,
        busy: [usize; MOST_NODES],
        budget: &mut Budget,
    ) -> Result<(), Exhausted> {
        let Collective { graph, rules, .. } = self.collective;
        budget.spend(4)?;
        let is_free = |a: usize, b: usize| busy[a] < rules.ports && busy[b] < rules.ports;
        let Some(&(a, b)) = self.links.get(link) else {
            let is_idle = |a: usize, b: usize| (step[a] >> b | step[b] >> a) & 1 == 0;
            if !self.links.iter().any(|&(a, b)| is_free(a, b) && is_idle(a, b)) {
                self.all.push(step);
            }
            return if self.all.len() > MOST_STEP_CHOICES { Err(Exhausted) } else { Ok(()) };
        };
        let uses: &[(u16, u16)] = match (graph.has_arc(b, a), rules.half_duplex) {
            (false, _) => &[(1, 0)],
            (true, false) => &[(1, 1)],
            (true, true) => &[(1, 0), (0, 1)],
        };
        for &(forward, back) in uses.iter().filter(|_| is_free(a, b)) {
            let (mut step, mut busy) = (step, busy);
            (step[a], step[b]) = (step[a] | forward << b, step[b] | back << a);
            (busy[a], busy[b]) = (busy[a] + 1, busy[b] + 1);
            self.extend(link + 1, step, busy, budget)?;
        }
        // A link may stay idle only if one of its ends can be kept busy without it.
        let can_fill = |node: usize| {
            let later = self.links[link + 1..].iter().filter(|&&(a, b)| a == node || b == node);
            busy[node] + later.count() >= rules.ports
        };
        if can_fill(a) || can_fill(b) { self.extend(link + 1, step, busy, budget) } else { Ok(()) }
    }
}
