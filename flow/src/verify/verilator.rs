//! Builds Verilog with Verilator into a shared library, caches it, and loads it.

use std::ffi::{CStr, CString, c_char, c_void};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use libloading::Library;
use nocsmith_gen::{FILE_LIST, File, digest};
use nocsmith_hw::Design;
use nocsmith_net::Network;
use nocsmith_net::spec::{Polarity, Reset};

use super::Model;
use super::coverage::Coverage;
use super::pins::{Pin, Pins};
use crate::{Error, Result, at, tool};

const SHIM: &str = include_str!("shim.cpp");
const OPTIONS: &str = "--cc --exe --prefix Vnetwork --Mdir obj -o model.so -Wno-fatal -Wno-lint -Wno-style \
    --no-timing --x-initial unique --output-split 20000 -CFLAGS -fPIC -CFLAGS -DVL_USER_FATAL -LDFLAGS -shared";
const COVERAGE: &str = "--coverage-line --coverage-toggle";
/// Compiling takes far longer than most runs, so the model is optimised lightly.
const OPTIMISATION: [&str; 3] = ["OPT_FAST=-O1", "OPT_SLOW=-O0", "OPT_GLOBAL=-O1"];
/// Verilator's own library, which is the same for every design.
const RUNTIME: [&str; 3] = ["verilated.o", "verilated_threads.o", "verilated_cov.o"];
const INSTALL: &str =
    "install Verilator 5.006 or later with make and a C++ compiler, or use `--simulator builtin`";

type Cycle = unsafe extern "C" fn(*mut c_void, bool, *const u64, *mut u64) -> *const c_char;
type WriteCoverage = unsafe extern "C" fn(*mut c_void, *const c_char);

pub struct Verilated {
    model: *mut c_void,
    cycle: Cycle,
    close: unsafe extern "C" fn(*mut c_void),
    write_coverage: Option<WriteCoverage>,
    words: (usize, usize),
    /// Whether the build came from the cache.
    pub cached: bool,
}

// SAFETY: the model is reached only through this value, and keeps nothing in a thread between calls.
unsafe impl Send for Verilated {}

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

impl Verilated {
    /// Loads `rtl`, which must have the ports of `design`. `announce` is called before a build.
    pub fn load(
        network: &Network,
        design: &Design,
        rtl: &[File],
        announce: impl FnOnce(),
    ) -> Result<Self> {
        Self::open(OPTIONS, network, design, rtl, announce)
    }

    /// As [`load`](Self::load), for a slower model that counts its [`coverage`](Self::coverage).
    pub fn load_with_coverage(
        network: &Network,
        design: &Design,
        rtl: &[File],
        announce: impl FnOnce(),
    ) -> Result<Self> {
        Self::open(&format!("{OPTIONS} {COVERAGE}"), network, design, rtl, announce)
    }

    fn open(
        options: &str,
        network: &Network,
        design: &Design,
        rtl: &[File],
        announce: impl FnOnce(),
    ) -> Result<Self> {
        let pins = Pins::new(network, design);
        let verilator = tool::find(&["verilator"], INSTALL)?;
        let version = installation(&verilator)?;
        let folder = tool::cache_folder()?
            .join(&digest(format!("{version}{options}{OPTIMISATION:?}").as_bytes())[..16]);
        let shim = File { path: "shim.cpp".to_owned(), text: shim(&pins, design.top().reset) };
        let hashes: String =
            rtl.iter().chain([&shim]).map(|file| digest(file.text.as_bytes())).collect();
        let library = folder
            .join(format!("{}.so", digest(format!("{}{hashes}", design.top().name).as_bytes())));
        let cached = library.exists();
        if !cached {
            announce();
            build(&verilator, options, &design.top().name, rtl, &shim, &library)?;
        }
        let unloadable = |error: libloading::Error| {
            Error::Other(format!("cannot load {}: {error}", library.display()))
        };
        // SAFETY: the library is built from `shim.cpp`, whose functions have these signatures. It is
        // never unloaded, because Verilator's thread-local destructors outlive the model.
        unsafe {
            let library = Box::leak(Box::new(Library::new(&library).map_err(unloadable)?));
            let open = *library
                .get::<unsafe extern "C" fn() -> *mut c_void>("nocsmith_open")
                .map_err(unloadable)?;
            let cycle = *library.get("nocsmith_cycle").map_err(unloadable)?;
            let close = *library.get("nocsmith_close").map_err(unloadable)?;
            Ok(Self {
                model: open(),
                cycle,
                close,
                write_coverage: library.get("nocsmith_write_coverage").ok().map(|symbol| *symbol),
                words: (pins.input_values().0.len(), pins.output_values().0.len()),
                cached,
            })
        }
    }

    /// What the cycles so far have exercised, if the model was loaded to count that.
    pub fn coverage(&self) -> Result<Option<Coverage>> {
        let Some(write) = self.write_coverage else { return Ok(None) };
        let scratch = tool::scratch([])?;
        let path = scratch.path().join("coverage.dat");
        let name = CString::new(path.as_os_str().as_encoded_bytes()).expect("a path has no NUL");
        // SAFETY: the model is open, and the name is a C string.
        unsafe { write(self.model, name.as_ptr()) };
        Ok(Some(Coverage::read(&fs::read_to_string(&path).map_err(at(&path))?)))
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

fn shim(pins: &Pins, reset: Reset) -> String {
    let copies = |function: &str, array: &str, ports: &[Pin]| {
        let copy = |&pin: &Pin| {
            // This is how Verilator spells a double underscore in C++.
            let (name, words) = (pins.name(pin).replace("__", "___05F"), pin.words());
            format!("        {function}(top.{name}, {array} + {}, {});", words.start, words.len())
        };
        ports.iter().map(copy).collect::<Vec<_>>().join("\n")
    };
    SHIM.replace("<RESET>", reset.port())
        .replace("<ACTIVE>", &(reset.active == Polarity::High).to_string())
        .replace("<INPUTS>", &copies("put", "in", &pins.inputs))
        .replace("<OUTPUTS>", &copies("get", "out", &pins.outputs))
}

/// Builds in a scratch folder, since Verilator's makefiles refuse a path with a space.
fn build(
    verilator: &Path,
    options: &str,
    top: &str,
    rtl: &[File],
    shim: &File,
    library: &Path,
) -> Result<()> {
    let scratch = tool::scratch(rtl.iter().chain([shim]))?;
    let (objects, cache) =
        (scratch.path().join("obj"), library.parent().expect("it is in the cache"));
    let sources = rtl.iter().chain([shim]).map(|file| &file.path);
    tool::run(
        Command::new(verilator)
            .args(options.split_whitespace())
            .args(["--top-module", top])
            .args(sources)
            .current_dir(&scratch),
    )?;
    // Whatever is not in the cache is compiled.
    RUNTIME.iter().for_each(|name| _ = fs::copy(cache.join(name), objects.join(name)));
    let jobs = std::thread::available_parallelism().map_or(1, usize::from);
    let mut make = Command::new(tool::find(&["make"], INSTALL)?);
    tool::run(
        make.args(["-f", "Vnetwork.mk", &format!("-j{jobs}")])
            .args(OPTIMISATION)
            .env_remove("MAKEFLAGS")
            .current_dir(&objects),
    )?;
    fs::create_dir_all(cache).map_err(at(cache))?;
    let runtime = RUNTIME
        .iter()
        .map(|name| (objects.join(name), cache.join(name)))
        .filter(|(built, _)| built.exists());
    runtime
        .chain([(objects.join("model.so"), library.to_owned())])
        .try_for_each(|(built, kept)| keep(&built, kept))
}

/// Copies in one step, as other runs may be reading the cache.
fn keep(built: &Path, kept: PathBuf) -> Result<()> {
    let copy = || {
        let staged = tempfile::NamedTempFile::new_in(kept.parent().expect("it is in the cache"))?;
        fs::copy(built, &staged)?;
        Ok(staged.persist(&kept).map(drop)?)
    };
    nocsmith_gen::interrupt::uninterrupted(copy).map_err(at(&kept))
}

impl Model for Verilated {
    fn cycle(
        &mut self,
        reset: bool,
        inputs: &[u64],
        outputs: &mut [u64],
    ) -> std::result::Result<(), String> {
        assert_eq!((inputs.len(), outputs.len()), self.words);
        // SAFETY: the shim touches only that many words, and an error is a C string that it owns.
        unsafe {
            let error = (self.cycle)(self.model, reset, inputs.as_ptr(), outputs.as_mut_ptr());
            if error.is_null() {
                Ok(())
            } else {
                Err(format!("Verilator stopped: {}", CStr::from_ptr(error).to_string_lossy()))
            }
        }
    }
}

impl Drop for Verilated {
    fn drop(&mut self) {
        // SAFETY: the model came from `nocsmith_open`, and is not used again.
        unsafe { (self.close)(self.model) }
    }
}
