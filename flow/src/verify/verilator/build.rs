//! Builds a shared library with Verilator, and keeps it in the cache under a hash of its sources.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use nocsmith_gen::{File, digest};

use crate::{Result, at, tool};

const OPTIONS: &str = "--cc --exe --prefix Vnetwork --Mdir obj -o model.so -Wno-fatal -Wno-lint -Wno-style \
    --no-timing --x-initial unique --output-split 20000 -CFLAGS -fPIC -CFLAGS -DVL_USER_FATAL -LDFLAGS -shared";
const COVERAGE: &str = "--coverage-line --coverage-toggle";
/// Compiling takes far longer than most runs, so the model is optimised lightly.
const OPTIMISATION: [&str; 3] = ["OPT_FAST=-O1", "OPT_SLOW=-O0", "OPT_GLOBAL=-O1"];
/// Verilator's own library, which is the same for every design.
const RUNTIME: [&str; 3] = ["verilated.o", "verilated_threads.o", "verilated_cov.o"];
const INSTALL: &str =
    "install Verilator 5.006 or later with make and a C++ compiler, or use `--simulator builtin`";
/// Verilator's makefile refuses a folder with a space in its path, though it uses only relative ones.
const IN_ANY_FOLDER: &str = "CURDIR=.";

pub struct Build<'a> {
    verilator: PathBuf,
    options: String,
    top: &'a str,
    sources: Vec<&'a File>,
    /// The folder for all that this Verilator builds with these options.
    cache: PathBuf,
    /// Where the result is, or will be.
    pub library: PathBuf,
}

impl<'a> Build<'a> {
    pub fn new(top: &'a str, sources: Vec<&'a File>, coverage: bool) -> Result<Self> {
        let verilator = tool::find(&["verilator"], INSTALL)?;
        let options = if coverage { format!("{OPTIONS} {COVERAGE}") } else { OPTIONS.to_owned() };
        let setup = format!("{}{options}{OPTIMISATION:?}", installation(&verilator)?);
        let cache = tool::cache_folder()?.join(&digest(setup.as_bytes())[..16]);
        let hashes: String = sources.iter().map(|file| digest(file.text.as_bytes())).collect();
        let library = cache.join(format!("{}.so", digest(format!("{top}{hashes}").as_bytes())));
        Ok(Self { verilator, options, top, sources, cache, library })
    }

    pub fn run(&self) -> Result<()> {
        let scratch = tool::scratch(self.sources.iter().copied())?;
        let (objects, cache) = (scratch.path().join("obj"), &self.cache);
        tool::run(
            Command::new(&self.verilator)
                .args(self.options.split_whitespace())
                .args(["--top-module", self.top])
                .args(self.sources.iter().map(|file| &file.path))
                .current_dir(&scratch),
        )?;
        // Whatever is not in the cache is compiled.
        RUNTIME.iter().for_each(|name| _ = fs::copy(cache.join(name), objects.join(name)));
        let jobs = std::thread::available_parallelism().map_or(1, usize::from);
        tool::run(
            Command::new(tool::find(&["make"], INSTALL)?)
                .args(["-f", "Vnetwork.mk", &format!("-j{jobs}"), IN_ANY_FOLDER])
                .args(OPTIMISATION)
                .env_remove("MAKEFLAGS")
                .current_dir(&objects),
        )?;
        fs::create_dir_all(cache).map_err(at(cache))?;
        for name in RUNTIME.iter().filter(|name| objects.join(name).exists()) {
            self.keep(&objects.join(name), &cache.join(name))?;
        }
        self.keep(&objects.join("model.so"), &self.library)
    }

    /// Copies in one step, as other runs may be reading the cache.
    fn keep(&self, built: &Path, kept: &Path) -> Result<()> {
        let copy = || {
            let staged = tempfile::NamedTempFile::new_in(&self.cache)?;
            fs::copy(built, &staged)?;
            Ok(staged.persist(kept).map(drop)?)
        };
        nocsmith_gen::interrupt::uninterrupted(copy).map_err(at(kept))
    }
}

/// Tells one installed Verilator from another. Asking for its version would start Perl, which takes
/// longer than many a whole run.
fn installation(verilator: &Path) -> Result<String> {
    let script = fs::canonicalize(verilator).map_err(at(verilator))?;
    let stamp =
        |path: &Path| fs::metadata(path).and_then(|file| Ok((file.len(), file.modified()?)));
    let stamps = [stamp(&script).ok(), stamp(&script.with_file_name("verilator_bin")).ok()];
    Ok(format!("{script:?}{stamps:?}{:?}", std::env::var_os("VERILATOR_ROOT")))
}
