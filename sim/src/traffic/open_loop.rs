//! Sources that create packets at random, whatever the network does.

use nocsmith_net::EndpointId;
use nocsmith_net::spec::{PacketSize, TrafficSpec};
use rand::seq::IndexedRandom;

use super::arrivals::Arrivals;
use super::{Matrix, Target, random};
use crate::driver::{Next, Packet, Workload};

pub struct OpenLoop {
    packets: Packets,
    sources: Vec<Option<Source>>,
}

#[derive(Clone)]
struct Source {
    arrivals: Arrivals,
    /// If it has only one. In a large network, finding it in the matrix would miss the cache twice.
    target: Option<Target>,
}

/// Where packets go and how long they are.
struct Packets {
    matrix: Matrix,
    sizes: Vec<PacketSize>,
}

impl Packets {
    #[inline(always)]
    fn draw(&self, source: EndpointId, state: &mut Source, now: u64) -> Option<Packet> {
        let Source { arrivals, target } = state;
        let created = arrivals.pop(now)?;
        let random = &mut arrivals.random;
        let size = match self.sizes.as_slice() {
            [only] => only,
            mix => mix.choose_weighted(random, |size| size.weight).expect("weights are positive"),
        };
        let destination = match *target {
            Some(only) => self.matrix.pick_from(only, source, random),
            None => self.matrix.pick(source, random),
        };
        Some(Packet { destination, flits: size.flits, created, tag: 0 })
    }
}

impl OpenLoop {
    /// Takes the packet sizes and the bursts from `spec`.
    pub fn new(matrix: Matrix, load: f64, spec: &TrafficSpec, seed: u64) -> Self {
        let packets_at_rate_one = load / spec.mean_flits();
        let sources = (0..matrix.rows.len()).map(|source| {
            let rate = packets_at_rate_one * matrix.rate(EndpointId::new(source));
            (rate > 0.0).then(|| Source {
                arrivals: Arrivals::new(random(seed, source as u64), rate, spec.bursts),
                target: if let [only] = matrix.rows[source][..] { Some(only.target) } else { None },
            })
        });
        Self { sources: sources.collect(), packets: Packets { matrix, sizes: spec.sizes() } }
    }

    /// Puts off the packets of `source`, so that none is created before `cycle`.
    pub(super) fn postpone(&mut self, source: EndpointId, cycle: u64) {
        if let Some(Source { arrivals, .. }) = &mut self.sources[source.index()] {
            arrivals.next = arrivals.next.max(cycle);
        }
    }
}

impl Workload for OpenLoop {
    #[inline]
    fn next(&mut self, source: EndpointId, now: u64) -> Next {
        let Some(state) = &mut self.sources[source.index()] else { return Next::Sleep };
        match self.packets.draw(source, state, now) {
            Some(packet) => Next::Send(packet),
            None => Next::At(state.arrivals.next),
        }
    }

    fn backlog(&self, source: EndpointId, now: u64) -> u64 {
        let (Some(state), Some(last)) = (&self.sources[source.index()], now.checked_sub(1)) else {
            return 0;
        };
        let mut state = state.clone();
        std::iter::from_fn(|| self.packets.draw(source, &mut state, last)).count() as u64
    }
}
