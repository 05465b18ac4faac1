//! How long the prover takes.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::harness::Bench;

pub fn run(bench: &mut Bench) {
    bench.write("mesh64.toml", "topology = { kind = 'mesh', size = [64, 64] }");
    bench.within("prove a 64x64 mesh with xy", "check mesh64.toml", 2.0);
    bench.write("mesh32.toml", "topology = { kind = 'mesh', size = [32, 32] }");
    let escape = "check mesh32.toml --set routing.algorithm=escape";
    bench.within("prove a 32x32 mesh with escape", escape, 2.0);

    // A random tree joins the routers, and random links bring the mean degree to 6.
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut links: Vec<[u32; 2]> = (1..1000).map(|id| [id, random.random_range(0..id)]).collect();
    while links.len() < 3000 {
        let link = [random.random_range(0..1000), random.random_range(0..1000)];
        links.extend((link[0] != link[1]).then_some(link));
    }
    bench.write("random.toml", &format!("topology = {{ kind = 'graph', links = {links:?} }}"));
    let report =
        bench.within("route and prove a random graph of 1,000 routers", "check random.toml", 10.0);
    println!("       with {} on {} VCs", report["algorithm"], report["vcs"]);
}
