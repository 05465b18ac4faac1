//! What a command prints and writes.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;

const LABEL_WIDTH: usize = 12;

/// A command's result, for people and for scripts.
pub struct Outcome {
    text: String,
    json: String,
    /// False if the network failed a check: exit status 1.
    pub passed: bool,
}

impl Outcome {
    pub fn new(text: Text, json: &impl Serialize, passed: bool) -> Result<Self> {
        Ok(Self { text: text.0, json: serde_json::to_string_pretty(json)? + "\n", passed })
    }

    pub fn print(&self, json: bool) -> Result<()> {
        let printed = if json { &self.json } else { &self.text };
        match std::io::stdout().write_all(printed.as_bytes()) {
            // The reader, such as `head`, has seen enough.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            written => written.context("cannot write to standard output"),
        }
    }
}

/// Lines of labelled results.
#[derive(Default)]
pub struct Text(String);

impl Text {
    pub fn row(&mut self, label: &str, value: impl Display) {
        self.line(format!("{label:LABEL_WIDTH$} {value}"));
    }

    /// Continues the row above.
    pub fn more(&mut self, value: impl Display) {
        self.row("", value);
    }

    pub fn line(&mut self, line: impl Display) {
        self.0 += line.to_string().trim_end();
        self.0.push('\n');
    }
}

/// `1 router`, `16 routers`.
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    let ending = match count.as_str() {
        "1" => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}

/// Replaces `path` in one step, so that a failure leaves the old file whole.
pub fn write_file(path: &Path, contents: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        let mut file = tempfile::Builder::new()
            .make_in(folder.unwrap_or(Path::new(".")), |path| std::fs::File::create_new(path))?;
        file.write_all(contents)?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
