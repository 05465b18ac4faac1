//! Branch and bound with the bound of Gilmore and Lawler.
//!
//! For each open task and site it takes the exact cost of the edges to placed tasks, and pairs the
//! heaviest of the other edges with the nearest free sites. The cheapest assignment under those
//! costs bounds the rest of the map.

use super::{Hops, assignment, symmetry};
use crate::place::ledger::Ledger;
use crate::place::problem::Problem;
use crate::place::{Deadline, Found, Solution, Stopped, fits};

/// Past this much work for one bound, the search could not take a single step in time.
const MOST_BOUND_WORK: usize = 1 << 28;

/// Improves on `best`. With `first_only` it stops at the first map.
pub fn search(hops: &Hops, best: Option<Solution>, first_only: bool, deadline: Deadline) -> Found {
    let problem = hops.problem;
    if problem.tasks.len().pow(2) * problem.sites.len() > MOST_BOUND_WORK {
        return Found { best, ..Found::default() };
    }
    let mut nearest = vec![Vec::new(); problem.site_count()];
    for &site in &problem.sites {
        nearest[site] = problem.sites.iter().map(|&to| (hops.apart(site, to), to as u16)).collect();
        nearest[site].sort_unstable();
    }
    let mut search = Search {
        hops: *hops,
        ledger: Ledger::new(problem),
        has_limits: hops.has_limits(),
        nearest,
        shares: (0..problem.tasks.len()).map(|task| shares(problem, task)).collect(),
        least_gain: least_gain(problem),
        found: Found { best, ..Found::default() },
        first_only,
        deadline,
    };
    let symmetries = if first_only { Vec::new() } else { symmetry::find(hops) };
    let finished = search.branch(0.0, &symmetries.iter().map(Vec::as_slice).collect::<Vec<_>>());
    Found { proved: finished.is_ok(), ..search.found }
}

/// A task's part of the demand to each neighbour, largest first. The busier end gets more, since
/// only a task with many edges is seen to run out of near sites.
fn shares(problem: &Problem, task: usize) -> Vec<(usize, f64)> {
    let pull = |task: usize| (problem.ties[task].len() as f64).powi(2);
    let share = |other: usize| pull(task) / (pull(task) + pull(other));
    let ties = problem.ties[task].iter();
    let mut shares: Vec<_> = ties.map(|tie| (tie.other, tie.demand() * share(tie.other))).collect();
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    shares
}

/// The least by which one map can beat another: nearly the common divisor of whole demands.
fn least_gain(problem: &Problem) -> f64 {
    let demands = || problem.tasks.edges.iter().map(|edge| edge.demand);
    let total: f64 = demands().sum();
    let divisor = demands().fold(0.0, |mut a: f64, mut b| {
        while b > 0.0 {
            (a, b) = (b, a % b);
        }
        a
    });
    (divisor - total * 1e-10).max(total * 1e-13)
}

struct Search<'a> {
    hops: Hops<'a>,
    ledger: Ledger<'a>,
    has_limits: bool,
    /// For each site, the hops to every site and its number, nearest first.
    nearest: Vec<Vec<(u16, u16)>>,
    shares: Vec<Vec<(usize, f64)>>,
    least_gain: f64,
    found: Found,
    first_only: bool,
    deadline: Deadline,
}

impl Search<'_> {
    /// A map must cost less than this to be of interest.
    fn limit(&self) -> f64 {
        self.found.best.as_ref().map_or(f64::INFINITY, |best| best.cost - self.least_gain)
    }

    /// `cost` is that of the placed tasks. The `symmetries` move none of their sites.
    fn branch(&mut self, cost: f64, symmetries: &[&[usize]]) -> Result<(), Stopped> {
        let problem = self.hops.problem;
        let map = &self.ledger.map;
        let open: Vec<usize> = (0..map.len()).filter(|&task| map[task].is_none()).collect();
        if open.is_empty() {
            self.found.best = Some(self.hops.solution(map.clone()));
            return if self.first_only { Err(Stopped) } else { Ok(()) };
        }
        self.deadline.check()?;
        let places = self.places(&open);
        let columns: Vec<usize> = problem
            .sites
            .iter()
            .flat_map(|&site| std::iter::repeat_n(site, places[site]))
            .collect();
        if columns.len() < open.len() {
            return Ok(());
        }
        let mut costs = self.costs(&open, &columns, &places);
        let Some(rest) = assignment::reduce(&mut costs, columns.len(), self.limit() - cost) else {
            return Ok(());
        };
        let bound = cost + rest;
        if open.len() == problem.tasks.len() {
            self.found.lower_bound = bound;
        }

        let (task, extras) = self.choose(&open, costs.chunks(columns.len()), self.limit() - bound);
        let mut children: Vec<(f64, usize)> = extras.iter().copied().zip(columns).collect();
        children.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut tried = vec![false; problem.site_count()];
        for (extra, site) in children {
            if bound + extra >= self.limit() {
                break;
            }
            let mirrored = symmetries.iter().any(|image| image[site] < site);
            if std::mem::replace(&mut tried[site], true) || mirrored {
                continue;
            }
            let added = self.attached_cost(task, site);
            match self.has_limits {
                true => self.ledger.put_with_edges(task, site),
                false => self.ledger.put(task, site),
            }
            if self.ledger.is_feasible() {
                let fixing = symmetries.iter().copied().filter(|image| image[site] == site);
                self.branch(cost + added, &fixing.collect::<Vec<_>>())?;
            }
            match self.has_limits {
                true => self.ledger.take_with_edges(task),
                false => self.ledger.take(task),
            }
        }
        Ok(())
    }

    /// The task whose choices cost most, or are most often ruled out, with those costs.
    fn choose<'c>(
        &self,
        open: &[usize],
        rows: impl Iterator<Item = &'c [f64]>,
        gap: f64,
    ) -> (usize, &'c [f64]) {
        let ties = &self.hops.problem.ties;
        let urgency = |task: usize, extras: &[f64]| {
            let weight = match gap.is_finite() {
                true => extras.iter().map(|extra| extra.min(gap)).sum::<f64>().max(0.0),
                false => ties[task].iter().map(|tie| tie.demand()).sum::<f64>().abs(),
            };
            let ruled_out = extras.iter().filter(|extra| extra.is_infinite() && gap.is_infinite());
            (!ties[task].is_empty(), ruled_out.count(), weight.to_bits())
        };
        let choices = open.iter().copied().zip(rows);
        choices.max_by_key(|&(task, extras)| urgency(task, extras)).expect("some task is open")
    }

    /// The most of the `open` tasks that each site can still take.
    fn places(&self, open: &[usize]) -> Vec<usize> {
        let problem = self.hops.problem;
        let mut places = vec![0; problem.site_count()];
        if !problem.colocate {
            let empty = problem.sites.iter().filter(|&&site| self.ledger.sites[site].users == 0);
            empty.for_each(|&site| places[site] = 1);
            return places;
        }
        let mut loads: Vec<f64> = open.iter().map(|&task| problem.tasks.load[task]).collect();
        loads.sort_by(f64::total_cmp);
        for &site in &problem.sites {
            let mut load = self.ledger.sites[site].amount;
            let fitting = loads.iter().take_while(|&&more| {
                load += more;
                fits(load, problem.host.capacity[site])
            });
            places[site] = fitting.count();
        }
        places
    }

    /// The cost of the edges between `task`, if it were on `site`, and the placed tasks.
    fn attached_cost(&self, task: usize, site: usize) -> f64 {
        let ties = self.hops.problem.ties[task].iter();
        ties.filter_map(|tie| Some(self.hops.cost(tie, site, self.ledger.map[tie.other]?))).sum()
    }

    fn costs(&mut self, open: &[usize], columns: &[usize], places: &[usize]) -> Vec<f64> {
        // For each column, the hops to the nearest other places.
        let others = open.len() - 1;
        let mut near: Vec<f64> = Vec::with_capacity(columns.len() * others);
        for &site in columns {
            let all = self.nearest[site].iter();
            let all =
                all.flat_map(|&(hops, to)| std::iter::repeat_n(hops, places[usize::from(to)]));
            near.extend(all.skip(1).take(others).map(f64::from));
        }
        let mut costs = Vec::with_capacity(open.len() * columns.len());
        let (mut weights, mut attached) = (Vec::new(), Vec::new());
        for &task in open {
            let map = &self.ledger.map;
            let unplaced = self.shares[task].iter().filter(|&&(other, _)| map[other].is_none());
            weights.clear();
            weights.extend(unplaced.map(|&(_, share)| share));
            let ties = self.hops.problem.ties[task].iter();
            attached.clear();
            attached.extend(ties.filter_map(|tie| Some((tie, map[tie.other]?))));
            for (column, &site) in columns.iter().enumerate() {
                let fixed: f64 =
                    attached.iter().map(|&(tie, at)| self.hops.cost(tie, site, at)).sum();
                let loose: f64 =
                    weights.iter().zip(&near[column * others..]).map(|(w, h)| w * h).sum();
                costs.push(if self.can_go(task, site) { fixed + loose } else { f64::INFINITY });
            }
        }
        costs
    }

    /// Whether there is room for `task` on `site` and, while no map is known to prune by, for its
    /// edges on the links.
    fn can_go(&mut self, task: usize, site: usize) -> bool {
        let has_room = self.ledger.has_room(site, task);
        if !has_room || !self.has_limits || self.found.best.is_some() {
            return has_room;
        }
        self.ledger.put_with_edges(task, site);
        let feasible = self.ledger.is_feasible();
        self.ledger.take_with_edges(task);
        feasible
    }
}
