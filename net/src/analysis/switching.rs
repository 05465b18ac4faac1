//! The linear cost model of a message that meets no other. Units are the caller's: bits and
//! seconds, or flits and cycles.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CostModel {
    /// The time to start a transfer (alpha).
    pub start_up: f64,
    /// The switching time of a hop (delta).
    pub per_hop: f64,
    /// The time that a link takes for one unit of the message (tau).
    pub per_unit: f64,
}

/// Store-and-forward with the message cut into packets that follow each other.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Pipelined {
    pub packet: f64,
    pub time: f64,
}

impl CostModel {
    /// Also virtual cut-through, and circuit switching if `per_hop` includes the acknowledgement.
    pub fn wormhole(&self, hops: impl Into<f64>, length: f64) -> f64 {
        self.start_up + hops.into() * self.per_hop + length * self.per_unit
    }

    pub fn store_and_forward(&self, hops: impl Into<f64>, length: f64) -> f64 {
        self.pipelined(hops, length, length).time
    }

    pub fn pipelined(&self, hops: impl Into<f64>, length: f64, packet: f64) -> Pipelined {
        let one_hop = self.start_up + self.per_hop + packet * self.per_unit;
        Pipelined { packet, time: (hops.into() + length / packet - 1.0) * one_hop }
    }

    /// The least time if packets could have any size from one unit to the whole message.
    pub fn ideal_pipelined(&self, hops: impl Into<f64>, length: f64) -> Pipelined {
        let hops = hops.into();
        let waiting = (hops - 1.0).max(0.0) * self.per_unit;
        let packet = (length * (self.start_up + self.per_hop) / waiting).sqrt();
        self.pipelined(hops, length, packet.max(1.0).min(length))
    }

    /// The least time with a whole number of equal packets.
    pub fn best_pipelined(&self, hops: impl Into<f64>, length: f64) -> Pipelined {
        let hops = hops.into();
        let packets = length / self.ideal_pipelined(hops, length).packet;
        let [fewer, more] = [packets.floor(), packets.ceil()]
            .map(|count| self.pipelined(hops, length, length / count));
        if more.time < fewer.time && more.packet >= 1.0 { more } else { fewer }
    }
}
