//! Random small network files, leaning to the corners: one VC, one-flit buffers, lines, odd widths.

use nocsmith_sim::traffic::{Random, random};
use rand::RngExt;
use rand::seq::IndexedRandom;

const FLAT_MESH: &[&str] = &[
    "xy",
    "west-first",
    "north-last",
    "negative-first",
    "positive-first",
    "odd-even",
    "turn-model",
    "escape",
];
const ANY_MESH: &[&str] = &["xy", "negative-first", "escape"];
const TORUS: &[&str] = &["xy"];
const HYPERCUBE: &[&str] = &["xy"];
const ANY_GRAPH: &[&str] = &["shortest", "up-down"];
const STAGED: &[&str] = &["self-routing"];

pub fn algorithms() -> impl Iterator<Item = &'static str> {
    [FLAT_MESH, ANY_MESH, TORUS, HYPERCUBE, ANY_GRAPH, STAGED].into_iter().flatten().copied()
}

struct Dice(Random);

impl Dice {
    fn of<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.0).unwrap()
    }

    fn upto(&mut self, low: u32, high: u32) -> u32 {
        self.0.random_range(low..=high)
    }

    /// The line, `percent` times in a hundred.
    fn maybe(&mut self, percent: u32, line: impl FnOnce(&mut Self) -> String) -> String {
        if self.0.random_ratio(percent, 100) { line(self) + "\n" } else { String::new() }
    }
}

pub fn network(seed: u64) -> String {
    let dice = &mut Dice(random(seed, 0));
    let (topology, algorithms) = topology(dice);
    format!(
        "[topology]\n{topology}\n[routing]\n{}[router]\n{}",
        routing(dice, algorithms),
        router(dice)
    )
}

fn topology(dice: &mut Dice) -> (String, &'static [&'static str]) {
    let shared = dice.maybe(15, |dice| format!("endpoints_per_router = {}", dice.upto(2, 3)));
    match dice.upto(0, 15) {
        0..=4 => (
            format!("kind = 'mesh'\nsize = [{}, {}]\n{shared}", dice.upto(1, 4), dice.upto(1, 3)),
            FLAT_MESH,
        ),
        5 => (
            format!("kind = 'mesh'\nsize = [2, {}, {}]", dice.upto(1, 3), dice.upto(1, 2)),
            ANY_MESH,
        ),
        6 => (format!("kind = 'torus'\nsize = [{}, {}]", dice.upto(2, 5), dice.upto(1, 3)), TORUS),
        7 => (
            format!(
                "kind = 'ring'\nnodes = {}\none_way = {}\n{shared}",
                dice.upto(2, 8),
                dice.of(&[true, false])
            ),
            TORUS,
        ),
        8 => (format!("kind = 'hypercube'\ndimensions = {}", dice.upto(1, 3)), HYPERCUBE),
        9 => (
            format!(
                "kind = '{}'\nnodes = {}\n{shared}",
                dice.of(&["star", "complete"]),
                dice.upto(2, 6)
            ),
            ANY_GRAPH,
        ),
        10 => (
            format!(
                "kind = 'tree'\nlevels = {}\nleaves_only = {}",
                dice.upto(2, 3),
                dice.of(&[true, false])
            ),
            ANY_GRAPH,
        ),
        11 | 12 => (graph(dice) + &shared, ANY_GRAPH),
        13 => (format!("kind = 'crossbar'\nports = {}", dice.upto(1, 9)), STAGED),
        _ => (format!("kind = 'kus'\nm = {}", dice.upto(2, 3)), STAGED),
    }
}

/// A random tree with a few more links, some with stages, and some one-way.
fn graph(dice: &mut Dice) -> String {
    let routers = dice.upto(2, 8);
    let link = |to: u32, dice: &mut Dice| {
        format!(
            "{{ from = {}, to = {to}, stages = {} }}",
            dice.upto(0, to - 1),
            dice.of(&[0, 0, 0, 1, 3])
        )
    };
    let tree: Vec<String> = (1..routers).map(|to| link(to, dice)).collect();
    let mut more =
        || (0..dice.upto(0, 2)).map(|_| link(dice.upto(1, routers - 1), dice)).collect::<Vec<_>>();
    format!(
        "kind = 'graph'\nlinks = [{}]\narcs = [{}]\n",
        [tree, more()].concat().join(", "),
        more().join(", ")
    )
}

fn routing(dice: &mut Dice, algorithms: &[&str]) -> String {
    let algorithm = dice.of(algorithms);
    let options = match algorithm {
        "turn-model" => format!(
            "forbid = ['{}', '{}']\n",
            dice.of(&["ES", "SW", "WN", "NE"]),
            dice.of(&["EN", "NW", "WS", "SE"])
        ),
        "escape" => dice.maybe(30, |_| "sticky = true".into()),
        _ => String::new(),
    };
    format!("algorithm = '{algorithm}'\n{options}")
        + &dice.maybe(35, |_| "ordered = false".into())
        + &dice.maybe(20, |_| "selection = 'first'".into())
}

fn router(dice: &mut Dice) -> String {
    let switching = dice.of(&[
        "wormhole",
        "wormhole",
        "wormhole",
        "wormhole",
        "cut-through",
        "store-and-forward",
        "circuit",
    ]);
    let limited = if switching.contains('-') { 100 } else { 15 };
    [
        format!("switching = '{switching}'\n"),
        dice.maybe(limited, |dice| format!("max_packet_flits = {}", dice.of(&[1, 2, 3, 4, 9]))),
        dice.maybe(50, |dice| format!("vcs = {}", dice.of(&[1, 2, 2, 3, 4, 5]))),
        dice.maybe(50, |dice| format!("buffer_flits = {}", dice.of(&[1, 1, 2, 3, 5, 8, 11]))),
        dice.maybe(60, |dice| format!("data_bits = {}", dice.of(&[1, 7, 8, 13, 64, 65, 136]))),
        dice.maybe(50, |dice| format!("hop_cycles = {}", dice.upto(1, 2))),
        dice.maybe(25, |dice| format!("link_stages = {}", dice.upto(1, 3))),
        dice.maybe(30, |dice| format!("ejection_vcs = {}", dice.upto(2, 5))),
        dice.maybe(30, |_| "loopback = false".into()),
        dice.maybe(10, |_| "tkeep = true".into()),
        dice.maybe(10, |dice| format!("tuser_bits = {}", dice.upto(1, 5))),
        dice.maybe(50, |_| "[hardware]\nlut_inputs = 4".into()),
    ]
    .concat()
}
