use std::process::ExitCode;

use nocsmith::net::routing::Algorithms;

fn main() -> ExitCode {
    nocsmith::run(Algorithms::default())
}
