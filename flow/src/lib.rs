//! Runs outside tools on a network, and checks its circuit against the simulator.

pub mod cleanup;
pub mod formal;
mod rtl;
pub mod synth;
pub mod tool;
pub mod verify;

use std::path::{Path, PathBuf};

pub use rtl::{differing_rtl, read_rtl};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{tool}` is not installed, or not on the PATH; {hint}")]
    MissingTool { tool: String, hint: &'static str },
    #[error("{tool} failed:\n{log}")]
    ToolFailed { tool: String, log: String },
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: std::io::Error },
    #[error("{0}")]
    Other(String),
}

/// Attaches `path` to an error of the operating system.
pub(crate) fn at(path: &Path) -> impl FnOnce(std::io::Error) -> Error {
    let path = path.to_owned();
    |cause| Error::Io { path, cause }
}
