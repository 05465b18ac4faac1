//! What each call of a valid schedule has to carry, and which earlier calls bring that.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::{Collective, Kind, Schedule};

/// A call that tells its receiver something new.
pub struct Transfer {
    /// Counted from 0.
    pub step: usize,
    pub from: usize,
    pub to: usize,
    pub messages: u64,
    /// The transfers that bring those messages to the sender.
    pub needs: Vec<usize>,
}

pub fn transfers(collective: &Collective, schedule: &Schedule) -> Vec<Transfer> {
    let Collective { graph, kind, root, members, .. } = collective;
    let nodes = graph.nodes();
    // Unless its calls are labelled, a scatter's messages travel as one until they part.
    let bundled = *kind == Kind::Scatter && schedule.calls().all(|call| call.message.is_none());
    let mut held = vec![FixedBitSet::with_capacity(nodes); nodes];
    match kind {
        Kind::Scatter if !bundled => held[*root].extend(members.iter().copied()),
        Kind::Broadcast | Kind::Scatter => held[*root].insert(*root),
        Kind::Gather | Kind::Gossip => members.iter().for_each(|&own| held[own].insert(own)),
    }
    let mut brought_by: Vec<FxHashMap<u32, u32>> = vec![FxHashMap::default(); nodes];
    let mut all: Vec<Transfer> = Vec::new();
    for (step, calls) in schedule.steps.iter().enumerate() {
        let mut arrivals = Vec::new();
        for call in calls {
            let (from, to) = call.ends();
            let fresh: Vec<u32> = (held[from].difference(&held[to]).map(|message| message as u32))
                .filter(|message| call.message.is_none_or(|only| only == *message))
                .filter(|message| !brought_by[to].contains_key(message))
                .collect();
            if fresh.is_empty() {
                continue;
            }
            let sources = fresh.iter().filter_map(|message| brought_by[from].get(message));
            let mut needs: Vec<usize> = sources.map(|&transfer| transfer as usize).collect();
            needs.sort_unstable();
            needs.dedup();
            brought_by[to].extend(fresh.iter().map(|&message| (message, all.len() as u32)));
            all.push(Transfer { step, from, to, messages: fresh.len() as u64, needs });
            arrivals.push((to, fresh));
        }
        for (to, fresh) in arrivals {
            held[to].extend(fresh.into_iter().map(|message| message as usize));
        }
    }
    if bundled {
        let mut bound_for = vec![0; nodes];
        members.iter().for_each(|&member| bound_for[member] = 1);
        for transfer in all.iter_mut().rev() {
            transfer.messages = bound_for[transfer.to];
            bound_for[transfer.from] += transfer.messages;
        }
    }
    all
}
