//! The `[traffic]` and `[run]` sections.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::within;
use crate::{Result, limits};

/// The packets that `sim` sends.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a [traffic] section")]
pub struct TrafficSpec {
    /// Who sends to whom.
    pub pattern: Pattern,
    /// Flits per endpoint per cycle. Default: 0.1, or 30% of the ideal bound if that is less.
    pub load: Option<f64>,
    /// Flits in each packet.
    pub packet_flits: u32,
    /// For "hotspot": the endpoints that are hot.
    pub hotspots: Vec<u32>,
    /// For "hotspot": the share of packets that go to them. The rest are uniform.
    pub hotspot_fraction: f64,
    /// For "request-reply": flits in each reply. Default: `packet_flits`.
    pub reply_flits: Option<u32>,
}

impl Default for TrafficSpec {
    fn default() -> Self {
        Self {
            pattern: Pattern::Uniform,
            load: None,
            packet_flits: 4,
            hotspots: vec![0],
            hotspot_fraction: 1.0,
            reply_flits: None,
        }
    }
}

impl TrafficSpec {
    pub(crate) fn validate(&self, endpoints: u32) -> Result<()> {
        within("traffic.load", self.load.unwrap_or(0.0), 0.0..=1.0)?;
        within("traffic.packet_flits", self.packet_flits, 1..=limits::PACKET_FLITS)?;
        within("traffic.reply_flits", self.reply_flits.unwrap_or(1), 1..=limits::PACKET_FLITS)?;
        within("traffic.hotspot_fraction", self.hotspot_fraction, 0.0..=1.0)?;
        for &hotspot in &self.hotspots {
            within("traffic.hotspots", hotspot, 0..=endpoints - 1)?;
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Pattern {
    /// Any destination that the source may address, itself included.
    Uniform,
    /// The upper and lower halves of the source's id change places.
    Transpose,
    /// Every bit of the source's id is inverted.
    #[serde(alias = "bit-complement")]
    Bitcomp,
    /// `hotspot_fraction` of the packets go to `hotspots`.
    Hotspot,
    /// Active units send requests to passive ones, and each request is answered.
    RequestReply,
}

/// The length and the seed of a simulation.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a [run] section")]
pub struct RunSpec {
    /// The same seed gives the same result.
    pub seed: u64,
    /// Cycles before measuring starts. Default: 1000, more for a network of large diameter.
    pub warmup_cycles: Option<u64>,
    /// Cycles measured.
    pub cycles: u64,
}

impl Default for RunSpec {
    fn default() -> Self {
        Self { seed: 1, warmup_cycles: None, cycles: 10_000 }
    }
}

impl RunSpec {
    pub(crate) fn validate(&self) -> Result<()> {
        within("run.warmup_cycles", self.warmup_cycles.unwrap_or(0), 0..=limits::CYCLES)?;
        within("run.cycles", self.cycles, 1..=limits::CYCLES)?;
        Ok(())
    }
}
