//! Who sends what share of the load to whom.

use nocsmith_net::{EndpointId, Network};
use rand::RngExt;

use super::Random;

#[derive(Clone, Copy, Debug)]
pub enum Target {
    One(EndpointId),
    /// Any endpoint of this one of [`Matrix::groups`] that the source may address, all equally.
    AnyOf(usize),
}

/// Part of a source's traffic.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    pub target: Target,
    /// Flits a cycle at a load of 1.
    pub rate: f64,
    /// The sum of the rates of the row, up to and with this one.
    running: f64,
}

pub(super) type Row = Vec<(Target, f64)>;

pub struct Matrix {
    /// The shares of each source. A silent source has none.
    pub rows: Vec<Vec<Share>>,
    /// Sorted sets of destinations.
    pub groups: Vec<Vec<EndpointId>>,
    /// The load that the rates came to as they were given.
    pub written_load: f64,
    loopback: bool,
}

impl Matrix {
    /// Scales `rows` so that the sources that send average one flit a cycle.
    pub(super) fn new(rows: Vec<Row>, groups: Vec<Vec<EndpointId>>, loopback: bool) -> Self {
        let total: f64 = rows.iter().flatten().map(|(_, rate)| rate).sum();
        let written_load = total / rows.iter().filter(|row| !row.is_empty()).count() as f64;
        let scaled = |row: Row| {
            let mut running = 0.0;
            let share = |(target, rate)| {
                let rate = rate / written_load;
                running += rate;
                Share { target, rate, running }
            };
            row.into_iter().map(share).collect()
        };
        Self { rows: rows.into_iter().map(scaled).collect(), groups, written_load, loopback }
    }

    /// From sources, destinations and rates.
    pub fn of_flows(
        network: &Network,
        flows: impl IntoIterator<Item = (EndpointId, EndpointId, f64)>,
    ) -> Self {
        let mut rows = vec![Row::new(); network.topology.endpoints.len()];
        for (source, destination, rate) in flows.into_iter().filter(|flow| flow.2 > 0.0) {
            rows[source.index()].push((Target::One(destination), rate));
        }
        Self::new(rows, Vec::new(), network.router.loopback)
    }

    /// This traffic and its answers, of `ratio` times as many flits.
    pub(super) fn with_replies(&self, ratio: f64) -> Self {
        let mut rows = vec![Row::new(); self.rows.len()];
        let mut askers = vec![(Vec::new(), 0.0); self.groups.len()];
        for (source, shares) in (0..).map(EndpointId).zip(&self.rows) {
            for share in shares {
                let rate = share.rate * self.written_load;
                rows[source.index()].push((share.target, rate));
                match share.target {
                    Target::One(to) => rows[to.index()].push((Target::One(source), rate * ratio)),
                    Target::AnyOf(group) => {
                        askers[group].0.push(source);
                        askers[group].1 += rate * ratio;
                    }
                }
            }
        }
        let mut groups = self.groups.clone();
        for (members, (askers, rate)) in self.groups.iter().zip(askers) {
            let answers = |member: &&EndpointId| self.loopback || askers != [**member];
            let answerers = members.iter().filter(answers).filter(|_| rate > 0.0);
            let share = (Target::AnyOf(groups.len()), rate / answerers.clone().count() as f64);
            answerers.for_each(|member| rows[member.index()].push(share));
            groups.push(askers);
        }
        Self::new(rows, groups, self.loopback)
    }

    /// The endpoints that send anything. Loads are averages over them.
    pub fn senders(&self) -> usize {
        self.rows.iter().filter(|row| !row.is_empty()).count()
    }

    /// Flits a cycle from `source` at a load of 1.
    pub fn rate(&self, source: EndpointId) -> f64 {
        self.rows[source.index()].last().map_or(0.0, |share| share.running)
    }

    /// Whether `source` is in `group` but may not address itself.
    pub fn skips_itself(&self, source: EndpointId, group: usize) -> bool {
        !self.loopback && self.groups[group].binary_search(&source).is_ok()
    }

    /// The members of `group` that `source` may address.
    pub fn choices(&self, source: EndpointId, group: usize) -> usize {
        self.groups[group].len() - usize::from(self.skips_itself(source, group))
    }

    /// At least as many as [`flows`](Self::flows) lists for all sources together.
    pub fn pair_count(&self) -> usize {
        self.rows.iter().flatten().map(|share| self.members(&share.target).len()).sum()
    }

    /// Each destination of `source`, with its rate. One may appear twice.
    pub fn flows(&self, source: EndpointId) -> impl Iterator<Item = (EndpointId, f64)> {
        self.rows[source.index()].iter().flat_map(move |share| {
            let members = self.members(&share.target).iter();
            let allowed = members.filter(move |&&to| self.loopback || to != source);
            let rate = share.rate / allowed.clone().count() as f64;
            allowed.map(move |&to| (to, rate))
        })
    }

    fn members<'a>(&'a self, target: &'a Target) -> &'a [EndpointId] {
        match target {
            Target::One(destination) => std::slice::from_ref(destination),
            Target::AnyOf(group) => &self.groups[*group],
        }
    }

    /// Draws the destination of a packet. `source` must not be silent.
    #[inline]
    pub fn pick(&self, source: EndpointId, random: &mut Random) -> EndpointId {
        let share = match self.rows[source.index()].as_slice() {
            [only] => only,
            row => {
                let drawn = random.random::<f64>() * self.rate(source);
                &row[row.partition_point(|share| share.running < drawn)]
            }
        };
        self.pick_from(share.target, source, random)
    }

    /// Draws a destination of `source` among those of one of its targets.
    #[inline]
    pub(super) fn pick_from(
        &self,
        target: Target,
        source: EndpointId,
        random: &mut Random,
    ) -> EndpointId {
        match target {
            Target::One(destination) => destination,
            Target::AnyOf(group) => loop {
                let group = &self.groups[group];
                let destination = group[random.random_range(0..group.len() as u32) as usize];
                if self.loopback || destination != source {
                    break destination;
                }
            },
        }
    }
}
