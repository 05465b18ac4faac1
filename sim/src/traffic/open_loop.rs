//! Sources that create packets at random, whatever the network does.

use nocsmith_net::EndpointId;
use nocsmith_net::spec::{PacketSize, TrafficSpec};
use rand::seq::IndexedRandom;

use super::arrivals::Arrivals;
use super::{Matrix, random};
use crate::driver::{Next, Packet, Workload};

pub struct OpenLoop {
    packets: Packets,
    sources: Vec<Option<Arrivals>>,
}

/// Where packets go and how long they are.
struct Packets {
    matrix: Matrix,
    sizes: Vec<PacketSize>,
}

impl Packets {
    #[inline]
    fn draw(&self, source: EndpointId, arrivals: &mut Arrivals, now: u64) -> Option<Packet> {
        let created = arrivals.pop(now)?;
        let random = &mut arrivals.random;
        let size = match self.sizes.as_slice() {
            [only] => only,
            mix => mix.choose_weighted(random, |size| size.weight).expect("weights are positive"),
        };
        let destination = self.matrix.pick(source, random);
        Some(Packet { destination, flits: size.flits, created, tag: 0 })
    }
}

impl OpenLoop {
    /// Takes the packet sizes and the bursts from `spec`.
    pub fn new(matrix: Matrix, load: f64, spec: &TrafficSpec, seed: u64) -> Self {
        let packets_at_rate_one = load / spec.mean_flits();
        let sources = (0..matrix.rows.len()).map(|source| {
            let rate = packets_at_rate_one * matrix.rate(EndpointId::new(source));
            (rate > 0.0).then(|| Arrivals::new(random(seed, source as u64), rate, spec.bursts))
        });
        Self { sources: sources.collect(), packets: Packets { matrix, sizes: spec.sizes() } }
    }

    /// Puts off the packets of `source`, so that none is created before `cycle`.
    pub(super) fn postpone(&mut self, source: EndpointId, cycle: u64) {
        if let Some(arrivals) = &mut self.sources[source.index()] {
            arrivals.next = arrivals.next.max(cycle);
        }
    }
}

impl Workload for OpenLoop {
    #[inline]
    fn next(&mut self, source: EndpointId, now: u64) -> Next {
        let Some(arrivals) = &mut self.sources[source.index()] else { return Next::Sleep };
        match self.packets.draw(source, arrivals, now) {
            Some(packet) => Next::Send(packet),
            None => Next::At(arrivals.next),
        }
    }

    fn backlog(&self, source: EndpointId, now: u64) -> u64 {
        let (Some(arrivals), Some(last)) = (&self.sources[source.index()], now.checked_sub(1))
        else {
            return 0;
        };
        let mut arrivals = arrivals.clone();
        std::iter::from_fn(|| self.packets.draw(source, &mut arrivals, last)).count() as u64
    }
}
