//! Checks from the circuit's ports alone that each packet arrives once, whole, at the right place
//! and, where that is promised, in order; and that each one refused is flagged.

use std::collections::VecDeque;

use nocsmith_net::{EndpointId, Network};
use rustc_hash::FxHashMap;

use super::pins::{Pins, Stream, Values};

type Check = Result<(), String>;

#[derive(Default)]
struct Sent {
    words: Vec<u64>,
    beats: u32,
    ended: bool,
    /// Whether the source flagged it. It may then arrive cut short, or not at all.
    flagged: bool,
    /// Whether its arrival, cut short, was seen before its end.
    arrived: bool,
}

#[derive(Clone, Default)]
struct Sending {
    /// The destination of the packet under way, or of the one that ended in the last cycle.
    destination: Option<EndpointId>,
    just_ended: bool,
}

#[derive(Clone, Default)]
struct Receiving {
    source: Option<EndpointId>,
    words: Vec<u64>,
    /// The beat that was shown and not taken.
    stalled: Option<Vec<u64>>,
    /// Packets that the guard says it has thrown away, and packets found missing.
    discarded: u64,
    missing: u64,
}

pub struct Scoreboard<'a> {
    network: &'a Network,
    pins: &'a Pins,
    pairs: FxHashMap<(EndpointId, EndpointId), VecDeque<Sent>>,
    sending: Vec<Sending>,
    receiving: Vec<Receiving>,
    /// Whether all redundant paths have been down at once since the reset.
    was_cut_off: bool,
    pub flits: u64,
    pub packets: u64,
    pub dropped: u64,
}

impl<'a> Scoreboard<'a> {
    pub fn new(network: &'a Network, pins: &'a Pins) -> Self {
        let count = network.topology.endpoints.len();
        let (sending, receiving) =
            (vec![Sending::default(); count], vec![Receiving::default(); count]);
        Self {
            network,
            pins,
            pairs: FxHashMap::default(),
            sending,
            receiving,
            was_cut_off: false,
            flits: 0,
            packets: 0,
            dropped: 0,
        }
    }

    pub fn reset(&mut self) {
        *self = Self {
            flits: self.flits,
            packets: self.packets,
            dropped: self.dropped,
            ..Self::new(self.network, self.pins)
        };
    }

    fn pair_name(&self, source: EndpointId, destination: EndpointId) -> String {
        let name = |id: EndpointId| {
            self.network
                .topology
                .endpoints
                .get(id.index())
                .map_or(format!("id {}", id.0), |e| e.name.clone())
        };
        format!("from {} to {}", name(source), name(destination))
    }

    pub fn observe(&mut self, inputs: &Values, outputs: &Values) -> Check {
        self.was_cut_off |=
            self.pins.path_down.is_some_and(|pin| inputs.get(pin).count_ones() == pin.width);
        self.pins
            .sources
            .iter()
            .try_for_each(|source| self.watch_source(source, inputs, outputs))?;
        self.pins.sinks.iter().try_for_each(|sink| self.watch_sink(sink, inputs, outputs))
    }

    fn watch_source(&mut self, pins: &Stream, inputs: &Values, outputs: &Values) -> Check {
        let (source, flagged) = (pins.endpoint, pins.lost.is_some_and(|pin| outputs.is_set(pin)));
        let state = &mut self.sending[source.index()];
        if std::mem::take(&mut state.just_ended) {
            let destination = state.destination.take().expect("a packet has just ended");
            self.judge_end(source, destination, flagged)?;
        } else if flagged {
            return Err(format!(
                "{} flags a drop where no packet has ended",
                self.network.topology.endpoint(source).name
            ));
        }
        if inputs.is_set(pins.valid) && outputs.is_set(pins.ready) {
            let state = &mut self.sending[source.index()];
            let begins = state.destination.is_none();
            let destination =
                *state.destination.get_or_insert(EndpointId(inputs.get(pins.address) as u32));
            let packets = self.pairs.entry((source, destination)).or_default();
            packets.extend(begins.then(Sent::default));
            let packet = packets.back_mut().expect("a packet under way is kept");
            packet.words.extend(inputs.words_of(&pins.data));
            packet.beats += 1;
            (packet.ended, state.just_ended) = (inputs.is_set(pins.last), inputs.is_set(pins.last));
        }
        Ok(())
    }

    /// Checks the `dropped` flag of the packet that ended in the last cycle.
    fn judge_end(&mut self, source: EndpointId, destination: EndpointId, flagged: bool) -> Check {
        let (network, guard) = (self.network, self.network.guard(source));
        let packets =
            self.pairs.get_mut(&(source, destination)).expect("a packet under way is kept");
        let packet = packets.back_mut().expect("a packet under way is kept");
        let refused = network.header(source, destination).is_none();
        let must_flag = refused || guard.max_packet_flits.is_some_and(|most| packet.beats > most);
        let may_flag = must_flag
            || guard.stall_cycles.is_some()
            || self.was_cut_off && network.failover_field(source, destination).is_some();
        packet.flagged = flagged;
        if refused || packet.arrived {
            packets.pop_back();
        }
        self.dropped += u64::from(flagged);
        match flagged {
            true if !may_flag => {
                Err(format!("a good packet {} was dropped", self.pair_name(source, destination)))
            }
            false if must_flag => Err(format!(
                "a packet {} cannot arrive whole, and was not flagged",
                self.pair_name(source, destination)
            )),
            _ => Ok(()),
        }
    }

    fn watch_sink(&mut self, pins: &Stream, inputs: &Values, outputs: &Values) -> Check {
        let name = &self.network.topology.endpoint(pins.endpoint).name;
        let state = &mut self.receiving[pins.endpoint.index()];
        state.discarded += u64::from(pins.lost.is_some_and(|pin| outputs.is_set(pin)));
        let (valid, ready) = (outputs.is_set(pins.valid), inputs.is_set(pins.ready));
        let beat = || {
            outputs.words_of(&pins.data).chain([outputs.get(pins.last), outputs.get(pins.address)])
        };
        if state
            .stalled
            .as_ref()
            .is_some_and(|stalled| !valid || !beat().eq(stalled.iter().copied()))
        {
            return Err(format!("a beat changed while {name} stalled it"));
        }
        if !(valid && ready) {
            state.stalled = state.stalled.take().or_else(|| valid.then(|| beat().collect()));
            return Ok(());
        }
        state.stalled = None;
        let source = EndpointId(outputs.get(pins.address) as u32);
        if *state.source.get_or_insert(source) != source {
            return Err(format!("two packets interleave at {name}"));
        }
        self.flits += 1;
        let truncated = pins.truncated.is_some_and(|pin| outputs.is_set(pin));
        // A guard closes a packet with a beat of zeros.
        if !(truncated && outputs.words_of(&pins.data).all(|word| word == 0)) {
            state.words.extend(outputs.words_of(&pins.data));
        }
        if !outputs.is_set(pins.last) {
            return Ok(());
        }
        state.source = None;
        let words = std::mem::take(&mut state.words);
        self.packets += 1;
        self.match_arrival(source, pins, &words, truncated)
    }

    fn match_arrival(
        &mut self,
        source: EndpointId,
        sink: &Stream,
        words: &[u64],
        truncated: bool,
    ) -> Check {
        let (destination, guarded) = (sink.endpoint, sink.lost.is_some());
        let packets = self.pairs.entry((source, destination)).or_default();
        let fits = |sent: &Sent| {
            let whole = sent.ended && !sent.flagged && sent.words == words;
            let may_be_cut = guarded || sent.flagged || !sent.ended;
            !sent.arrived
                && if truncated { may_be_cut && sent.words.starts_with(words) } else { whole }
        };
        let Some(place) = packets.iter().position(fits) else {
            return Err(format!(
                "a packet arrived {} that was not sent so",
                self.pair_name(source, destination)
            ));
        };
        packets[place].arrived = true;
        if packets[place].ended
            && !(self.sending[source.index()].destination == Some(destination)
                && place + 1 == packets.len())
        {
            packets.remove(place);
        }
        // Narrow data can make a packet that was cut short fit the wrong one, so only whole ones count.
        if self.network.routes.ordered && !truncated {
            let overtaken = packets.drain(..place).filter(|sent| !sent.flagged).count() as u64;
            self.receiving[destination.index()].missing += overtaken;
            if overtaken > 0 && !guarded {
                return Err(format!(
                    "a packet {} overtook another, or that one is lost",
                    self.pair_name(source, destination)
                ));
            }
        }
        Ok(())
    }

    /// Checks that nothing is left. `all_sent` says whether every source got rid of its packets.
    pub fn finish(&mut self, all_sent: bool) -> Check {
        let mut pairs: Vec<_> = self.pairs.iter().collect();
        pairs.sort_by_key(|(pair, _)| **pair);
        for (&(source, destination), packets) in pairs {
            let left = packets.iter().filter(|sent| !sent.flagged).count() as u64;
            let Some(sink) = self.receiving.get_mut(destination.index()).filter(|_| left > 0)
            else {
                continue;
            };
            sink.missing += left;
            if sink.missing > sink.discarded {
                return Err(format!(
                    "a packet {} never arrived: it is lost, or the network is deadlocked",
                    self.pair_name(source, destination)
                ));
            }
        }
        if all_sent { Ok(()) } else { Err("a source is blocked for ever".to_owned()) }
    }
}
