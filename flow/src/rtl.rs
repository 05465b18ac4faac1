//! Reads the user's copy of generated Verilog.

use std::fs;
use std::path::Path;

use nocsmith_gen::{FILE_LIST, File};

use crate::{Error, Result, at};

/// The Verilog that `gen` wrote into `folder`, as it is now.
pub fn read_rtl(folder: &Path) -> Result<Vec<File>> {
    let list = folder.join(FILE_LIST);
    if !list.is_file() {
        return Err(Error::Other(format!(
            "{} has no {FILE_LIST}; give the folder that `gen -o` wrote",
            folder.display()
        )));
    }
    let names = fs::read_to_string(&list).map_err(at(&list))?;
    let names =
        names.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//"));
    let read = |name: &str| {
        let path = folder.join(name);
        let plain = path.file_name().unwrap_or_default().to_string_lossy();
        Ok(File {
            path: format!("rtl/{plain}"),
            text: fs::read_to_string(&path).map_err(at(&path))?,
        })
    };
    names.map(read).collect()
}
