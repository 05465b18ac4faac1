//! The proof that a network cannot deadlock, or the packets that show that it can.

mod dependencies;
mod duato;
mod reach;
mod witness;

pub use dependencies::Channel;
pub use reach::{Reach, Stranded};
pub use witness::BlockedPacket;

use crate::{Network, Result};
use dependencies::Dependencies;

/// What every proof takes for granted.
pub const ASSUMPTIONS: &str = "every source finishes a packet that it has begun, and every sink \
                               accepts without waiting on its own sending";

#[derive(Clone, Debug)]
pub struct Proof {
    /// The channels between nodes that some packet can use.
    pub channels: u64,
    /// The pairs of channels that some packet can take one directly after the other.
    pub dependencies: u64,
    pub verdict: Verdict,
    pub reach: Reach,
}

impl Proof {
    /// Whether every packet that the network accepts arrives.
    pub fn is_sound(&self) -> bool {
        self.verdict.is_free() && self.reach.stranded.is_empty()
    }
}

#[derive(Clone, Debug)]
pub enum Verdict {
    /// No deadlock and no livelock.
    Free(Reason),
    /// These packets can block each other for ever. The first `cycle` of them each wait for the next.
    Possible { packets: Vec<BlockedPacket>, cycle: usize },
    /// These channels depend on each other in a cycle, and no proof or witness was found.
    Unknown { cycle: Vec<Channel>, obstacle: String },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The channel dependency graph has no cycle (Dally and Seitz).
    Acyclic,
    /// Every state offers an escape channel, and those have no cycle of direct or indirect
    /// dependencies (Duato).
    EscapeChannels { count: u64 },
}

impl Verdict {
    pub fn is_free(&self) -> bool {
        matches!(self, Self::Free(_))
    }

    /// `free`, `possible` or `unknown`.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Free(_) => "free",
            Self::Possible { .. } => "possible",
            Self::Unknown { .. } => "unknown",
        }
    }
}

pub fn prove(network: &Network) -> Result<Proof> {
    let reach = Reach::find(network)?;
    let graph = Dependencies::new(network, &reach);
    let verdict = match graph.shortest_cycle(|_| true) {
        None => Verdict::Free(Reason::Acyclic),
        Some(cycle) => match duato::check(network, &reach, &graph) {
            Ok(count) => Verdict::Free(Reason::EscapeChannels { count }),
            Err(obstacle) => witness::find(network, &reach, &graph)
                .unwrap_or(Verdict::Unknown { cycle, obstacle }),
        },
    };
    Ok(Proof { channels: graph.channels, dependencies: graph.dependencies, verdict, reach })
}
