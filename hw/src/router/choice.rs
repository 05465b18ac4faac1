//! Which free channel a waiting head asks for in this cycle.
//!
//! It takes the lowest rank that has one. Within a rank it takes the port whose free channels
//! together are the most attractive, and there the most attractive channel. Ties go to the lowest.

use nocsmith_net::ids::{bits_for, ones};
use nocsmith_net::routing::{Candidate, Decision};

use super::output::{Output, OutputChannel};
use crate::netlist::{Builder, Signal};

/// An output port and one of its virtual channels.
pub type Target = (usize, u32);

/// Returns a request for each channel of each candidate. `wants` has a bit for each candidate.
pub fn choose<'m>(
    m: &'m Builder,
    outputs: &[Option<Output<'m>>],
    decisions: &[&Decision],
    candidates: &[Candidate],
    wants: &[Signal<'m>],
) -> Vec<(Target, Signal<'m>)> {
    let offers: Vec<Offer> =
        candidates.iter().map(|candidate| Offer::new(outputs, candidate)).collect();
    let usable: Vec<Signal> =
        offers.iter().zip(wants).map(|(offer, &wanted)| wanted & offer.any_free(m)).collect();
    let mut requests = Vec::new();
    for (index, (candidate, offer)) in candidates.iter().zip(&offers).enumerate() {
        let together = |other: &Candidate| {
            decisions
                .iter()
                .any(|d| d.candidates.contains(candidate) && d.candidates.contains(other))
        };
        let rivals =
            (0..candidates.len()).filter(|&other| other != index && together(&candidates[other]));
        let beaten = m.any(rivals.map(|other| {
            usable[other]
                & match candidates[other].rank.cmp(&candidate.rank) {
                    std::cmp::Ordering::Equal => {
                        beats(offers[other].merit(m), offer.merit(m), other < index)
                    }
                    order => m.bit(order.is_lt()),
                }
        }));
        let chosen = wants[index] & !beaten;
        let port = usize::from(candidate.port);
        requests.extend(
            offer.best_channel(m).into_iter().map(|(vc, best)| ((port, vc), chosen & best)),
        );
    }
    requests
}

fn beats<'m>(merit: Signal<'m>, other: Signal<'m>, wins_ties: bool) -> Signal<'m> {
    let width = merit.width().max(other.width());
    let (merit, other) = (merit.resize(width), other.resize(width));
    if wins_ties { !merit.less_than(other) } else { other.less_than(merit) }
}

/// The channels of one candidate. Equal logic is shared between the inputs that have it.
struct Offer<'a, 'm> {
    preference: &'a [u32],
    channels: Vec<&'a OutputChannel<'m>>,
}

impl<'a, 'm> Offer<'a, 'm> {
    fn new(outputs: &'a [Option<Output<'m>>], candidate: &Candidate) -> Self {
        let output =
            outputs[usize::from(candidate.port)].as_ref().expect("an offered port is used");
        Self {
            preference: output.shape.preference,
            channels: ones(candidate.vcs).map(|vc| output.channel(vc)).collect(),
        }
    }

    fn any_free(&self, m: &'m Builder) -> Signal<'m> {
        m.any(self.channels.iter().map(|channel| channel.takes_head))
    }

    /// How attractive `channel` is, given that it is free.
    fn attraction(&self, m: &'m Builder, channel: &OutputChannel<'m>) -> Signal<'m> {
        let possible = &self.preference[channel.head_credits as usize..];
        let width = bits_for(possible.iter().max().unwrap_or(&0) + 1);
        match channel.credits.filter(|_| possible.iter().any(|value| *value != possible[0])) {
            Some(credits) => {
                credits.map(width, |count| self.preference[count as usize].min((1 << width) - 1))
            }
            None => m.constant(possible[0].into(), width),
        }
    }

    /// The sum over the free channels, given that there is one.
    fn merit(&self, m: &'m Builder) -> Signal<'m> {
        if let [only] = self.channels[..] {
            return self.attraction(m, only);
        }
        let most = self.preference.iter().max().unwrap_or(&0) * self.channels.len() as u32;
        let parts = self.channels.iter().map(|channel| {
            self.attraction(m, channel).only_if(channel.takes_head).resize(bits_for(most + 1))
        });
        parts.reduce(|sum, part| sum + part).expect("a candidate has a channel")
    }

    /// For each channel, whether it is the best free one.
    fn best_channel(&self, m: &'m Builder) -> Vec<(u32, Signal<'m>)> {
        let best = |channel: &&OutputChannel<'m>| {
            let rivals = self.channels.iter().filter(|other| other.vc != channel.vc);
            let beaten = rivals.map(|other| {
                other.takes_head
                    & beats(
                        self.attraction(m, other),
                        self.attraction(m, channel),
                        other.vc < channel.vc,
                    )
            });
            (channel.vc, channel.takes_head & !m.any(beaten))
        };
        self.channels.iter().map(best).collect()
    }
}
