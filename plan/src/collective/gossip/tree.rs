//! Optimal gossip on a tree.
//!
//! Point each link the way in which it first carries all that lies behind it. The links then all
//! point to one node, or in full duplex perhaps to one link that carries both ways at once. So any
//! gossip holds a gather to that place and then a broadcast from it, and the best place is optimal.

use crate::collective::broadcast::{Broadcast, Tree};
use crate::collective::{Call, Collective, Schedule};

pub fn gossip(collective: &Collective) -> Schedule {
    let Collective { graph, members, rules, .. } = collective;
    let tree_at =
        |root| Tree::new(&Broadcast::new(collective, graph, root), &graph.layers([root]).parent);
    let places = graph.layers([members[0]]).order.into_iter().flat_map(|root| {
        let tree = tree_at(root);
        let at_node = (2 * tree.steps[root].unwrap_or(0), root, None);
        // No other link of the root can beat the root itself.
        let at_link = tree.slowest_child(root).filter(|_| !rules.half_duplex).map(|child| {
            let side = tree.steps[child].unwrap_or(0).max(tree.steps_without_slowest(root));
            (2 * side + 1, root, Some(child))
        });
        [at_node].into_iter().chain(at_link)
    });
    let (_, root, partner) = places.min().expect("the tree holds its first member");
    let outward = tree_at(root).schedule(root, partner);
    let exchange = partner.map(|partner| Call::exchange(root, partner).to_vec());
    outward.reversed().then(exchange.into_iter().collect()).then(outward)
}
