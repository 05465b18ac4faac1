//! Leaves the waveform of a failure for the user to open.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};

/// Writes a new file in the temporary folder, whose name starts with `name`.
pub fn keep_waveform(name: &str, vcd: &[u8]) -> Result<PathBuf> {
    let write = || -> Result<PathBuf> {
        let mut file =
            tempfile::Builder::new().prefix(&format!("{name}-")).suffix(".vcd").tempfile()?;
        file.write_all(vcd)?;
        Ok(file.keep()?.1)
    };
    write().context("the check failed, and its waveform cannot be written")
}
