//! The `[hardware]` section.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Error, Result};

/// How the circuit is fitted to a device. Nothing here changes what it does in any cycle.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a [hardware] section")]
pub struct HardwareSpec {
    /// The inputs of the device's LUTs, 4 or 6, which multiplexers are shaped for. Default: 6, or
    /// what the target of `synth` has.
    pub lut_inputs: Option<u8>,
}

impl HardwareSpec {
    pub(crate) fn validate(&self) -> Result<()> {
        match self.lut_inputs {
            None | Some(4 | 6) => Ok(()),
            Some(other) => Err(Error::at(
                "hardware.lut_inputs",
                format!("`hardware.lut_inputs` cannot be {other}"),
            )
            .help("use 4 for Lattice devices, or 6 for AMD and Altera ones")),
        }
    }
}
