//! Weighted subgraph isomorphism: a depth-first search that puts every edge on a single link.

mod bound;
mod candidates;

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;

use super::ledger::Ledger;
use super::problem::{Paths, Problem};
use super::{Counts, Deadline, Found, Objective, Options, Solution, Stopped};
use crate::graph::Graph;
use bound::Bound;

const STEPS_BETWEEN_CLOCKS: u64 = 256;

pub fn best(problem: &Problem, options: &Options, deadline: Deadline) -> Found {
    let counts = options.count.then(Counts::default);
    Search::new(problem, Some(options.objective), counts, deadline).run()
}

/// The first complete map, at a cost of 0.
pub fn any(problem: &Problem, deadline: Deadline) -> Found {
    Search::new(problem, None, None, deadline).run()
}

/// A complete map leaves nothing out, and the search for one can prune far more.
pub fn best_partial(problem: &Problem, objective: Objective, deadline: Deadline) -> Found {
    let complete = any(problem, deadline.part(0.3));
    if complete.best.is_some() {
        return complete;
    }
    Search::new(problem, Some(objective), None, deadline).run()
}

struct Search<'a> {
    problem: &'a Problem<'a>,
    objective: Option<Objective>,
    candidates: Vec<FixedBitSet>,
    /// Sites that a link joins in either direction.
    neighbours: Graph,
    order: Vec<usize>,
    /// For each task in `order`, its edges to those before it.
    edges_back: Vec<Vec<usize>>,
    bound: Bound<'a>,
    ledger: Ledger<'a>,
    dropped: Vec<usize>,
    found: Found,
    deadline: Deadline,
    steps: u64,
}

impl<'a> Search<'a> {
    fn new(
        problem: &'a Problem,
        objective: Option<Objective>,
        counts: Option<Counts>,
        deadline: Deadline,
    ) -> Self {
        let Paths::Direct { graph, .. } = problem.paths else { unreachable!("edges are routed") };
        let candidates = match objective {
            Some(objective) if objective.is_partial() => candidates::by_load(problem),
            _ => candidates::by_structure(problem, deadline.part(0.5)),
        };
        let order = order(problem, &candidates);
        let mut depth = vec![0; order.len()];
        order.iter().enumerate().for_each(|(place, &task)| depth[task] = place);
        let mut edges_back = vec![Vec::new(); order.len()];
        for (index, edge) in problem.tasks.edges.iter().enumerate() {
            edges_back[depth[edge.from].max(depth[edge.to])].push(index);
        }
        Self {
            bound: Bound::new(problem, objective, &order, &edges_back, &candidates),
            neighbours: Graph::from_links(graph.nodes(), graph.arcs()),
            ledger: Ledger::new(problem),
            dropped: Vec::new(),
            found: Found { counts, ..Found::default() },
            steps: 0,
            problem,
            objective,
            candidates,
            order,
            edges_back,
            deadline,
        }
    }

    fn run(mut self) -> Found {
        self.found.lower_bound = self.bound.at(&self.ledger, 0, 0.0);
        let finished = self.place(0, 0.0).is_ok();
        let proved = finished || self.is_beaten(self.found.lower_bound);
        Found { proved, counts: self.found.counts.filter(|_| finished), ..self.found }
    }

    fn is_beaten(&self, cost: f64) -> bool {
        self.found.best.as_ref().is_some_and(|best| cost >= best.cost - self.bound.tolerance)
    }

    /// Places the tasks from `depth` on. `lost` is the cost of what has been left out so far.
    fn place(&mut self, depth: usize, lost: f64) -> Result<(), Stopped> {
        let partial = self.objective.is_some_and(Objective::is_partial);
        self.steps += 1;
        // The first descent of a partial search never fails, so it always has something to show.
        if self.steps.is_multiple_of(STEPS_BETWEEN_CLOCKS)
            && (!partial || self.found.best.is_some())
        {
            self.deadline.check()?;
        }
        let bound = self.bound.at(&self.ledger, depth, lost);
        if self.found.counts.is_none() && self.is_beaten(bound) {
            return Ok(());
        }
        let Some(&task) = self.order.get(depth) else { return self.record(bound) };
        for site in self.sites_for(task) {
            self.ledger.put(task, site);
            self.carry(depth, 0, lost)?;
            self.ledger.take(task);
        }
        match self.objective {
            Some(Objective::UnplacedLoad) => {
                self.place(depth + 1, lost + self.problem.tasks.load[task])
            }
            Some(Objective::UnplacedBandwidth) => self.carry(depth, 0, lost),
            _ => Ok(()),
        }
    }

    /// Carries or drops the edges of the task at `depth`, from the `next` on.
    fn carry(&mut self, depth: usize, next: usize, lost: f64) -> Result<(), Stopped> {
        let Some(&index) = self.edges_back[depth].get(next) else {
            return self.place(depth + 1, lost);
        };
        let edge = &self.problem.tasks.edges[index];
        let may_drop = self.objective == Some(Objective::UnplacedBandwidth);
        let ends = self.ledger.map[edge.from].zip(self.ledger.map[edge.to]);
        if ends.is_some() || !may_drop {
            self.ledger.charge(index, 1);
            let carried = self.ledger.is_feasible();
            if carried {
                self.carry(depth, next + 1, lost)?;
            }
            self.ledger.charge(index, -1);
            // Dropping an edge that fits can only help another edge on the same link.
            if !may_drop || (carried && !self.bound.edges_compete) {
                return Ok(());
            }
        }
        if !self.is_beaten(lost + edge.demand) {
            self.dropped.push(index);
            self.carry(depth, next + 1, lost + edge.demand)?;
            self.dropped.pop();
        }
        Ok(())
    }

    /// The sites worth trying, the most promising first.
    fn sites_for(&self, task: usize) -> Vec<usize> {
        let ledger = &self.ledger;
        let anchor = self.problem.ties[task].iter().find_map(|tie| ledger.map[tie.other]);
        let is_near =
            |site| anchor.is_some_and(|at| at == site || self.neighbours.has_arc(at, site));
        let mut sites: Vec<usize> = match anchor {
            Some(anchor) if self.objective != Some(Objective::UnplacedBandwidth) => {
                self.neighbours.successors(anchor).chain([anchor]).collect()
            }
            _ => self.candidates[task].ones().collect(),
        };
        sites.retain(|&site| self.candidates[task].contains(site) && ledger.has_room(site, task));
        let roomiest_first = self.problem.colocate && self.objective != Some(Objective::NodeSlack);
        sites.sort_by_cached_key(|&site| {
            let capacity = self.problem.host.capacity[site].to_bits();
            let size = if roomiest_first { !capacity } else { capacity };
            (Some(site) != anchor, !is_near(site), ledger.sites[site].users == 0, size)
        });
        sites
    }

    fn record(&mut self, cost: f64) -> Result<(), Stopped> {
        let improves = !self.is_beaten(cost);
        if improves {
            let (map, dropped) = (self.ledger.map.clone(), self.dropped.clone());
            self.found.best = Some(Solution { map, dropped, cost });
        }
        let is_best =
            self.found.best.as_ref().is_some_and(|best| cost <= best.cost + self.bound.tolerance);
        if let Some(counts) = &mut self.found.counts {
            counts.feasible += 1;
            counts.optimal = if improves { 1 } else { counts.optimal + u64::from(is_best) };
        } else if self.is_beaten(self.found.lower_bound) {
            return Err(Stopped);
        }
        Ok(())
    }
}

/// Stays connected, and among such tasks takes first the one with the fewest candidates.
fn order(problem: &Problem, candidates: &[FixedBitSet]) -> Vec<usize> {
    let choices: Vec<usize> = candidates.iter().map(|sites| sites.count_ones(..)).collect();
    let mut placed_neighbours = vec![0; choices.len()];
    let mut open: Vec<usize> = (0..choices.len()).collect();
    let mut order = Vec::new();
    let urgency = |task: usize, placed: usize| {
        let (ties, load) = (problem.ties[task].len(), problem.tasks.load[task].to_bits());
        (choices[task] == 0, placed, ties > 0, Reverse(choices[task]), ties, load, Reverse(task))
    };
    while let Some(next) =
        (0..open.len()).max_by_key(|&at| urgency(open[at], placed_neighbours[open[at]]))
    {
        let task = open.swap_remove(next);
        problem.ties[task].iter().for_each(|tie| placed_neighbours[tie.other] += 1);
        order.push(task);
    }
    order
}
