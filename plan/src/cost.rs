//! [`CostModel`] in the letters of the literature on collectives.

use nocsmith_net::analysis::CostModel;
use serde::Serialize;

/// Times are in any one unit, and lengths in any other, such as cycles and flits. A message that is
/// split over `p` disjoint paths costs as much as one of `length / p` on the longest of them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct LinearModel {
    /// The start-up time of a message.
    pub alpha: f64,
    /// The switching time of a hop.
    pub delta: f64,
    /// The time for each unit of length.
    pub tau: f64,
}

impl LinearModel {
    /// The fixed cost of sending to a neighbour.
    pub fn beta(&self) -> f64 {
        self.alpha + self.delta
    }

    /// Also the cost of cut-through, and of a circuit if `delta` includes the acknowledgement.
    pub fn wormhole(&self, length: f64, hops: f64) -> f64 {
        self.model().wormhole(hops, length)
    }

    pub fn store_and_forward(&self, length: f64, hops: f64) -> f64 {
        self.model().store_and_forward(hops, length)
    }

    /// Store-and-forward, with the message cut into packets that follow each other.
    pub fn pipelined(&self, length: f64, hops: f64, packet: f64) -> f64 {
        self.model().pipelined(hops, length, packet).time
    }

    /// The packet length at which [`pipelined`](Self::pipelined) is least.
    pub fn best_packet(&self, length: f64, hops: f64) -> f64 {
        self.model().ideal_pipelined(hops, length).packet
    }

    /// The best whole number of equal packets.
    pub fn best_packet_count(&self, length: f64, hops: f64) -> f64 {
        (length / self.model().best_pipelined(hops, length).packet).round()
    }

    fn model(&self) -> CostModel {
        CostModel { start_up: self.alpha, per_hop: self.delta, per_unit: self.tau }
    }
}
