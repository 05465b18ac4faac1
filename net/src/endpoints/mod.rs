//! Names and roles of endpoints.

use crate::{Result, Spec, Topology};

/// Applies the file's `[[endpoint]]` entries to `topology`.
pub(crate) fn apply(_spec: &Spec, topology: Topology) -> Result<Topology> {
    Ok(topology)
}
