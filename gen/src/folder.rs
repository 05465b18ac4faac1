//! Writes generated files into a folder without harming anything else there.
//!
//! A manifest records what was written. A file is replaced or removed only while it still matches.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use crate::interrupt::uninterrupted;
use crate::{File, digest};

/// In the format of `sha256sum`.
const MANIFEST: &str = ".nocsmith-manifest";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "nothing was written, because nocsmith did not write these files or they have been edited since:\n{}\
         move them away, or pass --force to replace them",
        .0.iter().map(|path| format!("  {}\n", path.display())).collect::<String>()
    )]
    Foreign(Vec<PathBuf>),
    #[error("cannot write {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> Error {
    let path = path.to_owned();
    |cause| Error::Io { path, cause }
}

/// The contents of `path`, if it exists.
fn read(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(at(path)),
    }
}

/// Makes `folder` hold `files` in place of those of an earlier run. On an error it is unchanged.
/// With `force`, a file that stands in the way is replaced whoever wrote it.
pub fn write(folder: &Path, files: &[File], force: bool) -> Result<(), Error> {
    let manifest = read(&folder.join(MANIFEST))?.unwrap_or_default();
    let manifest = String::from_utf8_lossy(&manifest);
    let inside =
        |path: &str| Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
    let entries = manifest.lines().filter_map(|line| line.split_once("  "));
    let mut earlier: BTreeMap<&str, &str> =
        entries.filter(|(_, path)| inside(path)).map(|(hash, path)| (path, hash)).collect();

    let (mut changes, mut foreign) = (Vec::new(), Vec::new());
    for file in files {
        let (path, recorded) = (folder.join(&file.path), earlier.remove(file.path.as_str()));
        match read(&path)? {
            Some(present) if present == file.text.as_bytes() => {}
            Some(present) if !force && recorded != Some(&digest(&present)) => foreign.push(path),
            _ => changes.push((path, Some(file.text.as_str()))),
        }
    }
    if !foreign.is_empty() {
        return Err(Error::Foreign(foreign));
    }
    for (stale, recorded) in earlier {
        let path = folder.join(stale);
        if read(&path)?.is_some_and(|present| digest(&present) == recorded) {
            changes.push((path, None));
        }
    }
    let manifest: String = files
        .iter()
        .map(|file| format!("{}  {}\n", digest(file.text.as_bytes()), file.path))
        .collect();
    changes.push((folder.join(MANIFEST), Some(&manifest)));
    let paths = changes.iter().map(|(path, _)| path.as_path());
    uninterrupted(|| with_folders(paths, || apply(folder, &changes)))
}

/// Runs `write`, which may create the folders of `files`. If it fails, those that it made go again.
pub fn with_folders<'a, E>(
    files: impl Iterator<Item = &'a Path>,
    write: impl FnOnce() -> Result<(), E>,
) -> Result<(), E> {
    let mut new: BTreeSet<&Path> = files.flat_map(|file| file.ancestors().skip(1)).collect();
    new.retain(|folder| !folder.exists());
    write().inspect_err(|_| new.iter().rev().for_each(|folder| _ = fs::remove_dir(folder)))
}

/// Writes everything beside its place first, so that only renames remain, and those can be undone.
fn apply(folder: &Path, changes: &[(PathBuf, Option<&str>)]) -> Result<(), Error> {
    fs::create_dir_all(folder).map_err(at(folder))?;
    let staging =
        tempfile::Builder::new().prefix(".nocsmith").tempdir_in(folder).map_err(at(folder))?;
    let mut renames = Vec::new();
    for (index, (path, text)) in changes.iter().enumerate() {
        if path.symlink_metadata().is_ok() {
            renames.push((path.clone(), staging.path().join(format!("{index}.old"))));
        }
        if let Some(text) = text {
            let staged = staging.path().join(format!("{index}.new"));
            fs::write(&staged, text)
                .and_then(|()| fs::create_dir_all(path.parent().unwrap_or(folder)))
                .map_err(at(path))?;
            renames.push((staged, path.clone()));
        }
    }
    for (done, (from, to)) in renames.iter().enumerate() {
        if let Err(cause) = fs::rename(from, to) {
            // The first error is the one to report.
            renames[..done].iter().rev().for_each(|(from, to)| _ = fs::rename(to, from));
            let path = if from.starts_with(staging.path()) { to } else { from };
            return Err(at(path)(cause));
        }
    }
    Ok(())
}
