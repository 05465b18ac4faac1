//! Which algorithms could route round a network's faults.

use rayon::prelude::*;

use super::CutOff;
use crate::Network;
use crate::proof::prove;
use crate::routing::Algorithms;

/// In a larger network only the algorithms that always cope are tried.
const MOST_ENDPOINTS_FOR_ALL_ALGORITHMS: usize = 256;

/// The algorithms that are proved free and miss only the pairs that are cut off, with their VCs.
pub fn coping_algorithms(network: &Network, algorithms: &Algorithms) -> Vec<(&'static str, u32)> {
    let mut names: Vec<&str> = algorithms.names().collect();
    if network.topology.endpoints.len() > MOST_ENDPOINTS_FOR_ALL_ALGORITHMS {
        names = vec!["shortest", "up-down"];
    }
    let cut_off = CutOff::find(network).pairs;
    let copes = |name| {
        let mut spec = network.spec.clone().routed_by(Some(name));
        (spec.router.vcs, spec.routing.ordered) = (None, None);
        let other = Network::build_with(spec, algorithms).ok()?;
        let proof = prove(&other).ok()?;
        (proof.is_sound() && proof.reach.unreachable_pairs == cut_off)
            .then_some((name, other.routes.vcs))
    };
    names.into_par_iter().filter_map(copes).collect()
}
