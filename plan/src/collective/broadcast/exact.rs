//! A complete search over the sets of informed nodes.
//!
//! Knowing more never slows a broadcast, so only the largest sets that one step can call are tried.

use std::cmp::Reverse;

use nocsmith_net::ids::ones;
use rustc_hash::FxHashMap;

use super::Broadcast;
use super::matching::Matching;
use crate::collective::bounds::spreading_steps;
use crate::collective::{Budget, Call, Exhausted, Searched};

/// A graph whose sets of nodes fit in a word.
pub struct SmallGraph {
    successors: Vec<u64>,
    pub members: u64,
    ports: usize,
}

impl SmallGraph {
    pub fn new(broadcast: &Broadcast) -> Option<Self> {
        let graph = broadcast.graph;
        let add = |set: u64, node: usize| set | 1 << node;
        (graph.nodes() <= u64::BITS as usize).then(|| Self {
            successors: (0..graph.nodes()).map(|at| graph.successors(at).fold(0, add)).collect(),
            members: broadcast.members.iter().copied().fold(0, add),
            ports: broadcast.ports,
        })
    }

    /// The nodes outside `set` that a node in it can call.
    fn frontier(&self, set: u64) -> u64 {
        ones(set).fold(0, |all, node| all | self.successors[node as usize]) & !set
    }

    /// A lower bound on the steps in which the `informed` nodes reach every member.
    pub fn steps_needed(&self, informed: u64) -> usize {
        let (mut reached, mut waiting) = (informed, vec![0]);
        while self.members & !reached != 0 {
            let layer = self.frontier(reached);
            if layer == 0 {
                return usize::MAX;
            }
            waiting.push((layer & self.members).count_ones() as usize);
            reached |= layer;
        }
        let callers = ones(informed).filter(|&at| self.successors[at as usize] & !informed != 0);
        spreading_steps(callers.count(), self.ports, &waiting)
    }
}

pub struct Search {
    graph: SmallGraph,
    budget: Budget,
    /// For sets of informed nodes, the most steps that are known to be too few.
    too_few: FxHashMap<u64, usize>,
    /// The steps of the schedule found, last first.
    found: Vec<Vec<Call>>,
}

impl Search {
    pub fn new(graph: SmallGraph, budget: Budget) -> Self {
        Self { graph, budget, too_few: FxHashMap::default(), found: Vec::new() }
    }

    pub fn run(&mut self, root: usize, steps: usize) -> Searched {
        Ok(self.finishes(1 << root, steps)?.then(|| self.found.drain(..).rev().collect()))
    }

    fn finishes(&mut self, informed: u64, steps: usize) -> Result<bool, Exhausted> {
        if self.graph.members & !informed == 0 {
            return Ok(true);
        }
        let nodes = self.graph.successors.len();
        self.budget.spend(2 * nodes)?;
        let failed = self.too_few.get(&informed).is_some_and(|&few| few >= steps);
        if failed || self.graph.steps_needed(informed) > steps {
            return Ok(false);
        }
        self.budget.spend(16 * nodes)?;
        let mut callers = vec![Vec::new(); nodes];
        for caller in ones(informed).map(|caller| caller as usize) {
            let waiting = ones(self.graph.successors[caller] & !informed);
            waiting.for_each(|next| callers[next as usize].push(caller));
        }
        let mut frontier: Vec<usize> =
            ones(self.graph.frontier(informed)).map(|node| node as usize).collect();
        frontier.sort_by_key(|&node| {
            let onward = self.graph.successors[node] & !informed;
            Reverse((self.graph.members >> node & 1, onward.count_ones()))
        });
        let mut matching = Matching::new(&callers, self.graph.ports);
        let mut largest = matching.clone();
        let size = frontier.iter().filter(|&&node| largest.add(node)).count();
        let finishes = self.choose(&mut matching, &frontier, size, informed, steps - 1)?;
        if !finishes {
            self.too_few.insert(informed, steps);
        }
        Ok(finishes)
    }

    /// Tries every way to call `more` nodes of `frontier`, with `steps` left after this one.
    fn choose(
        &mut self,
        matching: &mut Matching,
        frontier: &[usize],
        more: usize,
        informed: u64,
        steps: usize,
    ) -> Result<bool, Exhausted> {
        if more == 0 {
            let finishes = self.finishes(informed, steps)?;
            self.found.extend(finishes.then(|| matching.calls()));
            return Ok(finishes);
        }
        let mut at_best = frontier.iter().fold(informed, |set, node| set | 1 << node);
        for (place, &node) in frontier[..=frontier.len() - more].iter().enumerate() {
            self.budget.spend(2 * self.graph.successors.len())?;
            if self.graph.steps_needed(at_best) > steps {
                break;
            }
            if matching.add(node) {
                let rest = &frontier[place + 1..];
                if self.choose(matching, rest, more - 1, informed | 1 << node, steps)? {
                    return Ok(true);
                }
                matching.remove(node);
            }
            at_best &= !(1 << node);
        }
        Ok(false)
    }
}
