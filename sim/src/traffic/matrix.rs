//! Who sends what share of the load to whom.

use nocsmith_net::spec::{Pattern, TrafficSpec};
use nocsmith_net::{EndpointId, Error, Network, Result};
use rand::RngExt;
use rand::seq::IndexedRandom;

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
}

pub struct Matrix {
    /// The shares of each source. A silent source has none.
    pub rows: Vec<Vec<Share>>,
    /// Sorted sets of destinations.
    pub groups: Vec<Vec<EndpointId>>,
    loopback: bool,
}

impl Matrix {
    pub fn new(network: &Network, traffic: &TrafficSpec) -> Result<Self> {
        let Network { topology, routes, .. } = network;
        let addressed = |book| {
            topology.endpoint_ids().filter(move |to| routes.book(book)[to.index()].is_some())
        };
        let groups = (0..routes.book_count()).map(|book| addressed(book).collect()).collect();
        let mut matrix = Self { rows: Vec::new(), groups, loopback: network.router.loopback };
        let anyone = |source| Target::AnyOf(routes.book_of(source));
        let mut add_rows = |row: &dyn Fn(EndpointId) -> Vec<(Target, f64)>| {
            for source in topology.endpoint_ids() {
                let shares = row(source).into_iter().map(|(target, rate)| Share { target, rate });
                let possible = |share: &Share| match share.target {
                    Target::One(destination) => network.header(source, destination).is_some(),
                    Target::AnyOf(group) => matrix.choices(source, group) > 0,
                };
                let row = shares.filter(|share| share.rate > 0.0 && possible(share)).collect();
                matrix.rows.push(row);
            }
        };
        let count = topology.endpoints.len() as u32;
        let only = |destination: u32| vec![(Target::One(EndpointId(destination)), 1.0)];
        match traffic.pattern {
            Pattern::Uniform => add_rows(&|source| vec![(anyone(source), 1.0)]),
            Pattern::Bitcomp => add_rows(&|source| only(count - 1 - source.0)),
            Pattern::Transpose => {
                let side = square_side(network)?;
                add_rows(&|source| only(source.0 % side * side + source.0 / side));
            }
            Pattern::Hotspot => add_rows(&|source| {
                let each = traffic.hotspot_fraction / traffic.hotspots.len() as f64;
                let hot = traffic.hotspots.iter().map(|&id| (Target::One(EndpointId(id)), each));
                hot.chain([(anyone(source), 1.0 - traffic.hotspot_fraction)]).collect()
            }),
            Pattern::RequestReply => matrix.add_requests_and_replies(network, traffic)?,
        }
        if matrix.senders() == 0 {
            return Err(Error::at(
                "traffic.pattern",
                "this pattern gives no endpoint anything to send",
            )
            .help("choose a pattern whose destinations the sources may address"));
        }
        Ok(matrix)
    }

    /// Requests and replies together average out at the load.
    fn add_requests_and_replies(&mut self, network: &Network, traffic: &TrafficSpec) -> Result<()> {
        let topology = &network.topology;
        let two_way = |id: &EndpointId| topology.entry(*id).and(topology.exit(*id)).is_some();
        let (passives, actives): (Vec<_>, Vec<_>) =
            topology.endpoint_ids().filter(two_way).partition(|&id| topology.endpoint(id).passive);
        if passives.is_empty() || actives.is_empty() {
            return Err(Error::at(
                "traffic.pattern",
                "`request-reply` needs active and passive units",
            )
            .help("use it on a KUS, or choose another pattern"));
        }
        let (request, reply) =
            (traffic.packet_flits, traffic.reply_flits.unwrap_or(traffic.packet_flits));
        let exchanges = (actives.len() + passives.len()) as f64 / f64::from(request + reply);
        self.rows = vec![Vec::new(); topology.endpoints.len()];
        for (senders, receivers, flits) in
            [(&actives, &passives, request), (&passives, &actives, reply)]
        {
            let rate = exchanges * f64::from(flits) / senders.len() as f64;
            let share = Share { target: Target::AnyOf(self.groups.len()), rate };
            senders.iter().for_each(|source| self.rows[source.index()].push(share));
            self.groups.push(receivers.clone());
        }
        Ok(())
    }

    /// The endpoints that send anything. Loads are averages over them.
    pub fn senders(&self) -> usize {
        self.rows.iter().filter(|row| !row.is_empty()).count()
    }

    /// Flits a cycle from `source` at a load of 1.
    pub fn rate(&self, source: EndpointId) -> f64 {
        self.rows[source.index()].iter().map(|share| share.rate).sum()
    }

    /// Whether `source` is in `group` but may not address itself.
    pub fn skips_itself(&self, source: EndpointId, group: usize) -> bool {
        !self.loopback && self.groups[group].binary_search(&source).is_ok()
    }

    /// The members of `group` that `source` may address.
    pub fn choices(&self, source: EndpointId, group: usize) -> usize {
        self.groups[group].len() - usize::from(self.skips_itself(source, group))
    }

    /// Draws the destination of a packet. `source` must not be silent.
    #[inline]
    pub fn pick(&self, source: EndpointId, random: &mut Random) -> EndpointId {
        let share = match self.rows[source.index()].as_slice() {
            [only] => only,
            row => row.choose_weighted(random, |share| share.rate).expect("the source sends"),
        };
        match share.target {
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

/// The side of the square that the endpoints form.
fn square_side(network: &Network) -> Result<u32> {
    let count = network.topology.endpoints.len() as u32;
    if count.isqrt().pow(2) == count {
        return Ok(count.isqrt());
    }
    Err(Error::at(
        "traffic.pattern",
        format!("{count} endpoints do not form a square to transpose"),
    )
    .help("use a square mesh, or another pattern"))
}
