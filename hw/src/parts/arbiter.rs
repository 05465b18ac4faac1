//! The round-robin arbiter.

use crate::netlist::{Builder, Signal};

const CONTRACT: &str = "\
Round-robin arbiter. grant_o has the bit of the first request after the last winner, within the
cycle. A grant makes its requester the last winner only if advance_i is set.";

/// Up to this many requesters, a flip-flop for each pair makes every grant two 4-input LUTs.
const MOST_PAIRWISE: usize = 4;

/// Grants one of `requests`. Set `advance` only in a cycle with a request.
pub fn round_robin<'m>(
    m: &'m Builder,
    name: &str,
    requests: &[Signal<'m>],
    advance: Signal<'m>,
) -> Vec<Signal<'m>> {
    if requests.len() < 2 {
        return requests.to_vec();
    }
    let c = m.child(name, &format!("arbiter{}", requests.len()), CONTRACT);
    let requests = c.input("request", m.concat(requests.iter().copied())).bits();
    let advance = c.input("advance", advance);
    let build = if requests.len() <= MOST_PAIRWISE { pairwise } else { masked };
    let grants = build(&c, &requests, advance);
    let asked = grants.iter().zip(&requests).map(|(&grant, &request)| !grant | request);
    c.assert("grant_only_on_request", c.all(asked));
    c.assert("grant_is_one_hot", c.at_most_one(&grants));
    c.assert("a_request_is_granted", c.any(grants.iter().copied()) | !c.any(requests));
    let grants = c.output("grant", c.concat(grants)).bits();
    c.finish();
    grants
}

fn pairwise<'m>(m: &'m Builder, requests: &[Signal<'m>], advance: Signal<'m>) -> Vec<Signal<'m>> {
    let count = requests.len();
    let pairs: Vec<(usize, usize)> =
        (0..count).flat_map(|high| (0..high).map(move |low| (low, high))).collect();
    // The higher of a pair goes first if the last winner lies from the lower up to just below it.
    let higher_first = m.register("higher_first", pairs.len() as u32, 0);
    let mut grants = requests.to_vec();
    for (&(low, high), flipped) in pairs.iter().zip(higher_first.q.bits()) {
        grants[low] = grants[low] & !(requests[high] & flipped);
        grants[high] = grants[high] & !(requests[low] & !flipped);
    }
    let grants: Vec<Signal> =
        grants.iter().enumerate().map(|(i, grant)| grant.named(&format!("grant{i}"))).collect();
    let between = pairs.iter().map(|&(low, high)| m.any(grants[low..high].iter().copied()));
    higher_first.set_if(advance, m.concat(between));
    let order_after = |last| {
        pairs
            .iter()
            .enumerate()
            .map(|(bit, pair)| u64::from((pair.0..pair.1).contains(&last)) << bit)
            .sum()
    };
    m.assert(
        "order_is_a_rotation",
        m.any((0..count).map(|last| higher_first.q.is(order_after(last)))),
    );
    grants
}

fn masked<'m>(m: &'m Builder, requests: &[Signal<'m>], advance: Signal<'m>) -> Vec<Signal<'m>> {
    // For each bit, whether a lower one is set.
    let below = |bits: &[Signal<'m>]| -> Vec<Signal<'m>> {
        bits.iter()
            .scan(m.bit(false), |seen, &bit| Some(std::mem::replace(seen, *seen | bit)))
            .collect()
    };
    let request = m.concat(requests.iter().copied());
    let after_last = m.register("after_last", request.width(), 0);
    let later = (request & after_last.q).named("later");
    let eligible = later.any().select(later, request).named("eligible");
    let beaten = m.concat(below(&eligible.bits())).named("beaten");
    after_last.set_if(advance, beaten);
    (eligible & !beaten).named("grant").bits()
}
