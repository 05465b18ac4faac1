//! Runs commands in a scratch folder, and keeps the score.

use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::time::Instant;

pub struct Bench {
    folder: tempfile::TempDir,
    missed: Vec<String>,
}

pub struct Timed {
    pub seconds: f64,
    pub stdout: String,
}

impl Timed {
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).expect("the command prints JSON")
    }
}

impl Bench {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().expect("a scratch folder"), missed: Vec::new() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).expect("the scratch folder is writable");
    }

    /// Runs `program` with `arguments`, which are split as a shell would.
    pub fn tool(&self, program: &str, arguments: &str) -> (Timed, std::process::Output) {
        let mut command = Command::new(program);
        command.args(shlex::split(arguments).expect("balanced quotes")).current_dir(&self.folder);
        let start = Instant::now();
        let output =
            command.output().unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
        let seconds = start.elapsed().as_secs_f64();
        (Timed { seconds, stdout: String::from_utf8_lossy(&output.stdout).into_owned() }, output)
    }

    /// Runs `nocsmith ARGUMENTS --json`, which must succeed.
    pub fn nocsmith(&self, arguments: &str) -> Timed {
        let (timed, output) =
            self.tool(env!("CARGO_BIN_EXE_nocsmith"), &format!("{arguments} --json"));
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "nocsmith {arguments}\n{}{stderr}", timed.stdout);
        timed
    }

    /// Runs `nocsmith ARGUMENTS --json`, and scores its time against `limit` seconds.
    pub fn within(&mut self, what: &str, arguments: &str, limit: f64) -> serde_json::Value {
        let timed = self.nocsmith(arguments);
        self.score(
            what,
            &format!("{:.2} s (under {limit} s)", timed.seconds),
            timed.seconds < limit,
        );
        timed.json()
    }

    pub fn score(&mut self, what: &str, figure: &str, met: bool) {
        println!("{} {what}: {figure}", if met { "ok    " } else { "MISSED" });
        if !met {
            self.missed.push(what.to_owned());
        }
    }

    pub fn finish(self) -> ExitCode {
        if self.missed.is_empty() {
            return ExitCode::SUCCESS;
        }
        println!("\nmissed: {}", self.missed.join("; "));
        ExitCode::FAILURE
    }
}
