//! The turn models are safe because of the turns that they forbid, not because routes are short.

use nocsmith_net::proof::{Reason, Verdict, prove};
use nocsmith_net::routing::{Algorithms, Arrival, Choices, Context, Layout, Routing};
use nocsmith_net::topology::Heading;
use nocsmith_net::{Network, NodeId, Result, Source};
use serde::Deserialize;

use crate::support::*;

const COMPASS: [(Heading, char); 4] =
    [(Heading::EAST, 'E'), (Heading::WEST, 'W'), (Heading::NORTH, 'N'), (Heading::SOUTH, 'S')];

#[derive(Deserialize)]
struct Rules {
    /// In even columns and in odd ones.
    forbid: [String; 2],
    u_turns: bool,
}

/// Any hop whose turn is allowed, whether it leads closer or not.
struct Roam {
    xy: Box<dyn Routing>,
    rules: Rules,
}

impl Routing for Roam {
    fn layout(&self) -> &Layout {
        self.xy.layout()
    }

    fn here(&self, node: NodeId) -> u32 {
        self.xy.here(node)
    }

    fn route(&self, at: &Arrival, choices: &mut Choices) {
        if at.header == self.here(at.node) {
            return choices.deliver();
        }
        let last = COMPASS.into_iter().find(|(heading, _)| at.travelling() == Some(*heading));
        for (heading, to) in COMPASS {
            let forbidden = last.is_some_and(|(last, from)| {
                self.rules.forbid[at.node.index() % 2].contains(&format!("{from}{to}"))
                    || last == heading.opposite() && !self.rules.u_turns
            });
            choices.offer(at.link_heading(heading).filter(|_| !forbidden), 0);
        }
    }
}

fn roam(context: &Context) -> Result<Box<dyn Routing>> {
    Ok(Box::new(Roam { xy: context.inner("xy")?, rules: context.options()? }))
}

fn roaming(topology: &str, forbid: [&str; 2], u_turns: bool) -> Network {
    let routing = format!("algorithm = 'roam', forbid = {forbid:?}, u_turns = {u_turns}");
    let source =
        Source::from_text(format!("topology = {{ {topology} }}\nrouting = {{ {routing} }}"));
    Network::build_with(source.parse().unwrap(), &Algorithms::default().with("roam", roam)).unwrap()
}

#[test]
fn turn_models_stay_acyclic_with_detours_unless_packets_may_turn_back() {
    let everywhere = ["WN SE", "ES NW", "NW SW", "NE NW"].map(|turns| [turns; 2]);
    let odd_even = ["EN ES", "NW SW"];
    for forbid in everywhere.into_iter().chain([odd_even]) {
        for (topology, size) in [(MESH, (48, 86)), (MESH_8, (224, 486))] {
            let proof = prove(&roaming(topology, forbid, false)).unwrap();
            assert!(matches!(proof.verdict, Verdict::Free(Reason::Acyclic)), "{forbid:?}");
            assert_eq!((proof.channels, proof.dependencies), size, "{forbid:?}");
        }
        let longest = all_routes(&roaming(MESH, forbid, false)).iter().map(Vec::len).max();
        assert!(longest > Some(7), "{forbid:?} has no route beyond the diameter");
        assert!(!prove(&roaming(MESH, forbid, true)).unwrap().verdict.is_free(), "{forbid:?}");
    }
}
