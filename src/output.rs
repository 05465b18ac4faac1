//! What a command prints and writes.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use nocsmith_gen::folder::with_folders;
use nocsmith_gen::interrupt::uninterrupted;
use serde::Serialize;
use tempfile::TempPath;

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
        ignore_closed_pipe(io::stdout().write_all(printed.as_bytes()))
            .context("cannot write to standard output")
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

/// Replaces `path` in one step, so that a failure or a signal leaves the old file whole.
pub fn write_file(path: &Path, contents: &[u8]) -> Result<()> {
    // A pipe or a device has no old contents, and must not be replaced by a file.
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        let written = std::fs::write(path, contents);
        return ignore_closed_pipe(written).with_context(|| cannot_write(path));
    }
    uninterrupted(|| replace(&[(path.to_owned(), contents)]))
}

/// Writes files that belong together: a full disk or a signal leaves all of them new, or none.
pub fn write_files<'a>(
    folder: &Path,
    files: impl IntoIterator<Item = (&'a str, &'a [u8])>,
) -> Result<()> {
    let files: Vec<_> = files.into_iter().map(|(name, bytes)| (folder.join(name), bytes)).collect();
    let write = || {
        std::fs::create_dir_all(folder).with_context(|| cannot_write(folder))?;
        replace(&files)
    };
    uninterrupted(|| with_folders(files.iter().map(|(path, _)| path.as_path()), write))
}

fn replace(files: &[(PathBuf, &[u8])]) -> Result<()> {
    let staged =
        files.iter().map(|(path, bytes)| stage(path, bytes).with_context(|| cannot_write(path)));
    for (staged, path) in staged.collect::<Result<Vec<_>>>()? {
        staged.persist(&path).with_context(|| cannot_write(&path))?;
    }
    Ok(())
}

/// Writes `contents` beside the file that `path` leads to. Returns the new file and that one.
fn stage(path: &Path, contents: &[u8]) -> io::Result<(TempPath, PathBuf)> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let mut file = tempfile::Builder::new()
        .make_in(path.parent().unwrap_or(&path), |path| std::fs::File::create_new(path))?;
    file.as_file_mut().write_all(contents)?;
    if let Ok(old) = path.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    Ok((file.into_temp_path(), path))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// The reader, such as `head`, has seen enough.
fn ignore_closed_pipe(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}
