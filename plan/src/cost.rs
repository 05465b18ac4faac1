//! The linear cost model: how long a message takes when it meets no other.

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
        self.alpha + hops * self.delta + length * self.tau
    }

    pub fn store_and_forward(&self, length: f64, hops: f64) -> f64 {
        self.pipelined(length, hops, length)
    }

    /// Store-and-forward, with the message cut into packets that follow each other.
    pub fn pipelined(&self, length: f64, hops: f64, packet: f64) -> f64 {
        (hops + length / packet - 1.0) * (self.beta() + packet * self.tau)
    }

    /// The packet length at which [`pipelined`](Self::pipelined) is least.
    pub fn best_packet(&self, length: f64, hops: f64) -> f64 {
        if hops <= 1.0 {
            return length;
        }
        (length * self.beta() / ((hops - 1.0) * self.tau)).sqrt().max(1.0).min(length)
    }

    /// The best whole number of equal packets.
    pub fn best_packet_count(&self, length: f64, hops: f64) -> f64 {
        let ideal = length / self.best_packet(length, hops);
        let time = |count: f64| self.pipelined(length, hops, length / count);
        if time(ideal.floor()) <= time(ideal.ceil()) { ideal.floor() } else { ideal.ceil() }
    }
}
