//! The length of the route that each packet takes through an idle network.

use nocsmith_net::Network;
use nocsmith_net::walk::Walk;

/// The hops of a pair that has no route.
pub const NO_ROUTE: u16 = u16::MAX;

/// The links between routers on the route of every pair, indexed by `from * endpoints + to`.
pub fn all_hops(network: &Network) -> Vec<u16> {
    let endpoints = network.topology.endpoint_ids();
    let count = endpoints.len();
    let mut all = vec![NO_ROUTE; count * count];
    let mut walk = Walk::new(network);
    let (mut hops, mut chain): (Vec<Option<u16>>, Vec<usize>) = (Vec::new(), Vec::new());
    for to in endpoints.clone() {
        walk.explore(endpoints.clone(), to);
        hops.clear();
        hops.extend(walk.states.iter().map(|state| state.delivers.then_some(0)));
        for (root, from) in walk.sources.iter().enumerate() {
            let mut state = root;
            while hops[state].is_none() {
                // This is also what a loop finds when it comes round.
                hops[state] = Some(NO_ROUTE);
                chain.push(state);
                state = walk.successors(state).first().map_or(state, |&next| next as usize);
            }
            while let Some(before) = chain.pop() {
                hops[before] = hops[state].map(|hops| hops.saturating_add(1));
                state = before;
            }
            all[from.index() * count + to.index()] = hops[root].unwrap_or(NO_ROUTE);
        }
        all[to.index() * (count + 1)] = 0;
    }
    all
}
