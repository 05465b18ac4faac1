//! Redundant paths that can be marked down while the network runs.

use std::collections::BTreeMap;

use super::Field;
use crate::EndpointId;

/// Redundant paths between the endpoints that are not passive. A source writes the number of a
/// working path in `field`: the one in its address book if that works, else the next that does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failover {
    /// Only the headers of packets between endpoints that are not passive are changed.
    pub field: Field,
    /// For each source and destination that have any, a mask of the paths that `[faults]` breaks.
    pub(crate) broken: BTreeMap<(EndpointId, EndpointId), u64>,
}

impl Failover {
    /// A mask of the paths that are always down for this pair.
    pub fn broken_paths(&self, source: EndpointId, destination: EndpointId) -> u64 {
        self.broken.get(&(source, destination)).copied().unwrap_or(0)
    }

    /// Whether some path from `source` is broken.
    pub fn affects(&self, source: EndpointId) -> bool {
        let pairs = (source, EndpointId(0))..=(source, EndpointId(u32::MAX));
        self.broken.range(pairs).next().is_some()
    }

    /// `header` on its own path, or else on the next that is not in the mask `down`.
    pub fn avoiding(&self, down: u64, header: u32) -> Option<u32> {
        let field = self.field;
        let mut paths = (0..field.radix).map(|step| (field.get(header) + step) % field.radix);
        paths.find(|path| down >> path & 1 == 0).map(|path| field.replace(header, path))
    }
}
