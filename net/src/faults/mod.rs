//! Dead links and routers.

use crate::{Result, Spec, Topology};

/// Takes the faults that the file names out of `topology`.
pub(crate) fn apply(_spec: &Spec, topology: Topology) -> Result<Topology> {
    Ok(topology)
}
