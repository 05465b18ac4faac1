//! Sources that create packets at random, whatever the network does.

use nocsmith_net::EndpointId;
use rand::RngExt;
use rand_distr::Exp1;

use super::{Matrix, Random, random};
use crate::driver::{Next, Packet, Workload};

/// The creation times of one source: a packet in each cycle with a fixed probability.
#[derive(Clone)]
struct Arrivals {
    random: Random,
    /// The cycle of the next packet not yet handed out.
    next: u64,
    /// `-1 / ln(1 - probability)`, which turns an exponential draw into a geometric gap.
    scale: f64,
}

impl Arrivals {
    /// Cycles without a packet before the next one.
    #[inline]
    fn gap(&mut self) -> u64 {
        (self.random.sample::<f64, _>(Exp1) * self.scale) as u64
    }

    #[inline]
    fn pop(&mut self, matrix: &Matrix, source: EndpointId) -> (u64, EndpointId) {
        let packet = (self.next, matrix.pick(source, &mut self.random));
        self.next = (self.next + 1).saturating_add(self.gap());
        packet
    }
}

pub struct OpenLoop<'a> {
    matrix: &'a Matrix,
    flits: u32,
    sources: Vec<Option<Arrivals>>,
}

impl<'a> OpenLoop<'a> {
    pub fn new(matrix: &'a Matrix, load: f64, flits: u32, seed: u64) -> Self {
        let sources = (0..matrix.rows.len()).map(|source| {
            let probability =
                (load * matrix.rate(EndpointId::new(source)) / f64::from(flits)).min(1.0);
            (probability > 0.0).then(|| {
                let scale = -1.0 / (-probability).ln_1p();
                let mut arrivals = Arrivals { random: random(seed, source as u64), next: 0, scale };
                arrivals.next = arrivals.gap();
                arrivals
            })
        });
        Self { matrix, flits, sources: sources.collect() }
    }

    /// Stops `source` from creating any more packets.
    pub fn silence(&mut self, source: EndpointId) {
        self.sources[source.index()] = None;
    }
}

impl Workload for OpenLoop<'_> {
    #[inline]
    fn next(&mut self, source: EndpointId, now: u64) -> Next {
        match &mut self.sources[source.index()] {
            None => Next::Sleep,
            Some(arrivals) if arrivals.next > now => Next::At(arrivals.next),
            Some(arrivals) => {
                let (created, destination) = arrivals.pop(self.matrix, source);
                Next::Send(Packet { destination, flits: self.flits, created, tag: 0 })
            }
        }
    }

    fn backlog(&self, source: EndpointId, now: u64) -> u64 {
        let Some(mut arrivals) = self.sources[source.index()].clone() else { return 0 };
        std::iter::from_fn(|| (arrivals.next < now).then(|| arrivals.pop(self.matrix, source)))
            .count() as u64
    }
}
