//! An endpoint's sending side: it writes the header, picks a VC, and drops what it must refuse.

use nocsmith_net::spec::Switching;
use nocsmith_net::{EndpointId, Network};

use super::fabric::round_robin;
use super::packets::Travel;
use super::{Engine, Flit, PacketId};

/// What became of an offered beat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Taken {
    /// `tready` is low.
    No,
    Sent(PacketId),
    /// It was consumed and thrown away.
    Dropped,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Idle,
    Sending,
    Dropping,
}

#[derive(Clone, Default)]
struct Source {
    link: u32,
    /// The VC of the latest packet.
    vc: u8,
    phase: Phase,
    packet: PacketId,
    /// Beats of the packet sent so far, and the most that it may have.
    beats: u32,
    most_beats: u32,
    /// Cycles in which the packet could have gone on, and the endpoint offered nothing.
    stalls: u32,
    /// `tready` is low before this cycle: the source waits for an acknowledgement, or has just
    /// closed a packet itself.
    ready_at: u64,
    offered_at: u64,
    /// No packet begins before this cycle.
    begins_at: u64,
    min_interval: u32,
    /// The cycle in which `dropped` is high.
    flag_at: u64,
}

pub(super) struct Sources {
    states: Vec<Source>,
    /// The sources whose stalls are limited, each with its limit.
    watched: Vec<(EndpointId, u32)>,
    sends_probes: bool,
}

impl Sources {
    pub fn new(network: &Network) -> Self {
        let topology = &network.topology;
        let states = topology.endpoint_ids().map(|id| Source {
            link: topology.endpoint(id).injection.map_or(u32::MAX, |link| link.0),
            vc: u8::MAX,
            most_beats: network.guard(id).max_packet_flits.unwrap_or(0),
            min_interval: network.guard(id).min_interval.unwrap_or(0),
            ..Source::default()
        });
        let senders = topology.endpoint_ids().filter(|&id| topology.entry(id).is_some());
        Self {
            states: states.collect(),
            watched: senders.filter_map(|id| Some((id, network.guard(id).stall_cycles?))).collect(),
            sends_probes: network.router.switching == Switching::Circuit,
        }
    }

    /// The acknowledgement reaches `source` in `cycle`, and a register takes note of it.
    pub fn acknowledge(&mut self, source: u32, cycle: u64) {
        self.states[source as usize].ready_at = cycle + 1;
    }

    /// Keeps `source` from beginning a packet in `cycle`.
    pub fn hold_back(&mut self, source: EndpointId, cycle: u64) {
        let begins_at = &mut self.states[source.index()].begins_at;
        *begins_at = (*begins_at).max(cycle + 1);
    }
}

impl Engine<'_> {
    /// The `tready` of `source` in this cycle, before any offer.
    #[inline]
    pub fn is_ready(&self, source: EndpointId) -> bool {
        let state = &self.sources.states[source.index()];
        let has_room = match state.phase {
            Phase::Idle => !self.sources.sends_probes && self.may_begin(state),
            Phase::Sending => self.levels(state)[usize::from(state.vc)] > 0,
            Phase::Dropping => true,
        };
        has_room & (self.now >= state.ready_at)
    }

    #[inline]
    fn may_begin(&self, state: &Source) -> bool {
        self.levels(state).iter().any(|&free| free > 0) && self.now >= state.begins_at
    }

    /// The free slots in each VC of the source's link.
    #[inline]
    fn levels(&self, state: &Source) -> &[i16] {
        &self.fabric.levels[(state.link as usize) << self.fabric.vc_bits..][..1 << self.fabric.vc_bits]
    }

    /// The `dropped` output of `source` in this cycle, before any offer.
    pub fn flags_drop(&self, source: EndpointId) -> bool {
        self.sources.states[source.index()].flag_at == self.now
    }

    /// Offers one beat at `source`, at most once a cycle. `destination` may be any number.
    #[inline]
    pub fn offer(&mut self, source: EndpointId, destination: EndpointId, last: bool) -> Taken {
        let ready = self.is_ready(source);
        let state = &self.sources.states[source.index()];
        let was_sending = state.phase == Phase::Sending;
        if state.phase == Phase::Idle && self.may_begin(state) {
            self.begin_packet(source, destination);
        }
        let state = &mut self.sources.states[source.index()];
        assert!(std::mem::replace(&mut state.offered_at, self.now) < self.now, "two offers in one cycle");
        if !ready {
            return Taken::No;
        }
        if state.phase == Phase::Dropping {
            if last {
                (state.phase, state.flag_at) = (Phase::Idle, self.now + 1);
            }
            return Taken::Dropped;
        }
        // `watch_sources` has counted this cycle as a stall in advance.
        state.stalls = state.stalls.wrapping_sub(was_sending.into());
        state.beats = state.beats.wrapping_add(1).max(1);
        let truncated = !last & (state.beats == state.most_beats);
        state.phase = match (truncated, last) {
            (true, _) => Phase::Dropping,
            (_, true) => Phase::Idle,
            _ => Phase::Sending,
        };
        let packet = state.packet;
        self.inject(source, Flit::new(packet, last | truncated, truncated));
        Taken::Sent(packet)
    }

    /// Closes the packet of each guarded source that has stalled for too long.
    #[inline]
    pub(super) fn watch_sources(&mut self) {
        for index in 0..self.sources.watched.len() {
            let (source, most_stalls) = self.sources.watched[index];
            let ready = self.is_ready(source);
            let state = &mut self.sources.states[source.index()];
            if state.phase != Phase::Sending || !ready {
                continue;
            }
            if state.stalls < most_stalls {
                state.stalls += 1;
                continue;
            }
            (state.phase, state.ready_at) = (Phase::Dropping, self.now + 1);
            let packet = state.packet;
            self.inject(source, Flit::filler(packet));
        }
    }

    #[inline]
    fn begin_packet(&mut self, source: EndpointId, destination: EndpointId) {
        let levels = self.levels(&self.sources.states[source.index()]).iter().enumerate();
        let with_room = levels.fold(0, |vcs, (vc, &free)| vcs | u32::from(free > 0) << vc);
        let state = &mut self.sources.states[source.index()];
        state.begins_at = self.now + u64::from(state.min_interval);
        let mut header = self.network.header(source, destination);
        if let Some(failover) = &mut self.failover {
            header = header.and_then(|header| failover.reroute(source, destination, header));
        }
        let Some(header) = header else {
            state.phase = Phase::Dropping;
            return;
        };
        let packet = self.packets.admit(Travel { header, source: source.0, ..Travel::default() });
        (state.phase, state.packet, state.beats, state.stalls) = (Phase::Sending, packet, 0, 0);
        state.vc = round_robin(with_room, state.vc);
        if self.sources.sends_probes {
            state.ready_at = u64::MAX;
            self.inject(source, Flit::new(packet, false, false));
        }
    }

    #[inline(always)]
    fn inject(&mut self, source: EndpointId, flit: Flit) {
        let Source { link, vc, .. } = self.sources.states[source.index()];
        let id = link << self.fabric.vc_bits | u32::from(vc);
        self.fabric.mover().send(link, id, flit);
    }
}
