//! The least that a partial map can cost once it is complete.

use fixedbitset::FixedBitSet;

use crate::place::ledger::Ledger;
use crate::place::problem::{Paths, Problem};
use crate::place::{Objective, fits};

/// Sums over the tasks that are still to be placed, and their edges.
#[derive(Clone, Copy, Default)]
struct Rest {
    tasks: usize,
    load: f64,
    lightest: f64,
    /// What their sites must add to the capacity in use, if each has its own.
    capacity: f64,
    demand: f64,
    /// What their edges must add to the links in use and to those links' slack.
    links: f64,
    link_slack: f64,
}

pub struct Bound<'a> {
    problem: &'a Problem<'a>,
    objective: Option<Objective>,
    /// For each depth of the search.
    rest: Vec<Rest>,
    largest_capacity: f64,
    total_capacity: f64,
    /// The most links on one path.
    longest_path: f64,
    /// Whether two edges can ever need the same link.
    pub edges_compete: bool,
    /// Costs that differ by less are equal.
    pub tolerance: f64,
}

impl<'a> Bound<'a> {
    pub fn new(
        problem: &'a Problem,
        objective: Option<Objective>,
        order: &[usize],
        edges_back: &[Vec<usize>],
        candidates: &[FixedBitSet],
    ) -> Self {
        let Problem { host, tasks, .. } = problem;
        let Paths::Direct { graph, .. } = problem.paths else { unreachable!("edges are routed") };
        let paths: Vec<Vec<f64>> =
            graph.arcs().filter_map(|(from, to)| problem.limits_between(from, to)).collect();
        // With one site a router and one link a path, each pair of tasks has a link to itself.
        let topology = &host.network.topology;
        let private_links = !problem.colocate
            && paths.iter().all(|path| path.len() == 1)
            && topology.node_ids().all(|node| topology.ejections(node).count() <= 1)
            && topology.endpoint_ids().all(|id| topology.entry(id) == topology.exit(id));
        let mut limits: Vec<f64> = paths.iter().flatten().copied().collect();
        limits.sort_unstable_by(f64::total_cmp);

        let mut rest = vec![Rest { lightest: f64::INFINITY, ..Rest::default() }];
        let mut later = FixedBitSet::with_capacity(order.len());
        for (&task, edges) in order.iter().zip(edges_back).rev() {
            let mut sum = rest[rest.len() - 1];
            let capacities = candidates[task].ones().map(|site| host.capacity[site]);
            sum.tasks += 1;
            sum.load += tasks.load[task];
            sum.lightest = sum.lightest.min(tasks.load[task]);
            sum.capacity += capacities.reduce(f64::min).unwrap_or(0.0);
            sum.demand += edges.iter().map(|&edge| tasks.edges[edge].demand).sum::<f64>();
            for tie in problem.ties[task].iter().filter(|tie| private_links && !later[tie.other]) {
                let demands = if tasks.directed {
                    [tie.sent, tie.received]
                } else {
                    [Some(tie.demand()), None]
                };
                for demand in demands.into_iter().flatten() {
                    let tightest =
                        limits.get(limits.partition_point(|&limit| !fits(demand, limit)));
                    sum.links += 1.0;
                    sum.link_slack += tightest.map_or(0.0, |limit| limit - demand);
                }
            }
            later.insert(task);
            rest.push(sum);
        }
        rest.reverse();

        let capacities = || problem.sites.iter().map(|&site| host.capacity[site]);
        let between_tasks = tasks.edges.iter().filter(|edge| edge.from != edge.to).count();
        let scale = match objective {
            Some(Objective::NodeSlack) => capacities().sum(),
            Some(Objective::LinkSlack) => limits.iter().sum(),
            Some(Objective::UnplacedLoad) => rest[0].load,
            Some(Objective::UnplacedBandwidth) => rest[0].demand,
            _ => 0.0,
        };
        Self {
            largest_capacity: capacities().fold(0.0, f64::max),
            total_capacity: capacities().sum(),
            longest_path: paths.iter().map(Vec::len).max().unwrap_or(0) as f64,
            edges_compete: !private_links || rest[0].links < between_tasks as f64,
            tolerance: scale * 1e-13,
            problem,
            objective,
            rest,
        }
    }

    /// `depth` tasks have been placed, or left out at the cost `lost`. Exact when that is all.
    pub fn at(&self, ledger: &Ledger, depth: usize, lost: f64) -> f64 {
        let (rest, total_load) = (&self.rest[depth], self.rest[0].load);
        let (sites, links) = (ledger.used_sites, ledger.used_links);
        let colocate = self.problem.colocate;
        let bound = match self.objective {
            None => 0.0,
            Some(Objective::Nodes) if !colocate => self.rest[0].tasks as f64,
            Some(Objective::Nodes) => {
                let more = (total_load - sites.amount) / self.largest_capacity;
                // `max` drops the NaN of capacities that have no limit.
                (f64::from(sites.users) + (more - 1e-9).ceil().max(0.0)).max(1.0)
            }
            Some(Objective::NodeSlack) if colocate => sites.amount - total_load,
            Some(Objective::NodeSlack) => sites.amount + rest.capacity - total_load,
            Some(Objective::Links) => f64::from(links.users) + rest.links,
            Some(Objective::LinkSlack) => {
                let shared = if rest.links > 0.0 { 0.0 } else { rest.demand * self.longest_path };
                links.amount - ledger.carried.amount + rest.link_slack - shared
            }
            Some(Objective::UnplacedLoad) if colocate => lost.max(total_load - self.total_capacity),
            Some(Objective::UnplacedLoad) => {
                let free = self.problem.sites.len() - sites.users as usize;
                lost + (rest.tasks.saturating_sub(free) as f64 * rest.lightest).max(0.0)
            }
            Some(Objective::UnplacedBandwidth | Objective::Traffic) => lost,
        };
        if bound > self.tolerance { bound } else { 0.0 }
    }
}
