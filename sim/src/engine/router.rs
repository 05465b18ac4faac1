//! What every node does in a cycle.
//!
//! 1. A head at the front of its buffer chooses, afresh each cycle, among the output channels that
//!    are free and have room. A later flit needs a credit of the channel that its head took.
//! 2. Each input port picks one of its VCs that can move, round-robin.
//! 3. Each output port picks one of the inputs that ask for it, round-robin.
//! 4. The winners move. Only they advance the arbiters.
//!
//! The passes are compiled once for each `V`, the VCs of a link rounded up to a power of two.

use std::hint::select_unpredictable;

use nocsmith_net::spec::Switching;

use super::Engine;
use super::fabric::{
    ENOUGH, FOLLOWS, FREE, Fabric, Level, NEVER, Need, Stage, any_has_room, credits, priority,
};
use super::lists::{Event, List};
use super::lookup::exclusions;
use super::table::{Shared, Table};

/// The channels, and the outputs, that each pass has to look at.
pub(super) struct Routers {
    pub occupied: List,
    unrouted: List,
    choosing: List,
    movable: List,
    heads: List,
    claimed_outputs: List,
    /// For each channel, 1 if its front flit can move in this cycle.
    can_move: Box<[u8]>,
    /// For each channel, the index of its front packet's choice.
    pub choice_of: Box<[u32]>,
}

impl Routers {
    pub fn new(channels: usize) -> Self {
        let [occupied, unrouted, choosing, movable, heads, claimed_outputs] =
            [channels; 6].map(List::new);
        let (can_move, choice_of) = (vec![0; channels].into(), vec![0; channels].into());
        Self { occupied, unrouted, choosing, movable, heads, claimed_outputs, can_move, choice_of }
    }
}

/// An array over channels, as an array over links.
#[inline(always)]
fn by_link<const V: usize>(values: &mut [Level]) -> Table<'_, [Level; V]> {
    Table(values.as_chunks_mut().0)
}

/// How attractive each VC is to a head with `needs`, plus one; 0 if it may not take it.
#[inline(always)]
fn attractions<const V: usize>(
    levels: &[Level; V],
    needs: &[Need; V],
    preference: Option<&[u32]>,
) -> [u32; V] {
    let if_free = |vc: usize, attraction: u32| {
        select_unpredictable(levels[vc] + needs[vc] >= ENOUGH, attraction + 1, 0)
    };
    match preference {
        None => std::array::from_fn(|vc| if_free(vc, credits(levels[vc]).into())),
        Some(table) => {
            std::array::from_fn(|vc| if_free(vc, table[usize::from(credits(levels[vc]))]))
        }
    }
}

#[inline(always)]
fn masked<const V: usize>(needs: &[Need; V], masks: &[Need; V]) -> [Need; V] {
    std::array::from_fn(|vc| needs[vc] & masks[vc])
}

/// Whether some place is set in both, eight places at a time.
#[inline(always)]
fn have_in_common<const V: usize>(these: &[u8; V], those: &[u8; V]) -> bool {
    let word = |bytes: &[u8]| {
        let mut word = [0; 8];
        word[..bytes.len()].copy_from_slice(bytes);
        u64::from_le_bytes(word)
    };
    these
        .chunks(8)
        .zip(those.chunks(8))
        .fold(0, |any, (these, those)| any | word(these) & word(those))
        != 0
}

struct Tables<const V: usize>;

impl<const V: usize> Tables<V> {
    /// By the last winner of an input and a VC, the VCs that go before that one.
    const AHEAD: &[[[u8; V]; V]; V] = &{
        let (mut ahead, mut index) = ([[[0; V]; V]; V], 0);
        while index < V * V * V {
            let (last, vc, other) = (index / V / V, index / V % V, index % V);
            ahead[last][vc][other] =
                (priority(last as u8, other as u8) > priority(last as u8, vc as u8)) as u8;
            index += 1;
        }
        ahead
    };

    /// By the VC that a packet owns, the needs of its later flits.
    const FOLLOWING: &[[Need; V]; V] = &{
        let (mut needs, mut vc) = ([[NEVER; V]; V], 0);
        while vc < V {
            needs[vc][vc] = FOLLOWS;
            vc += 1;
        }
        needs
    };
}

impl Engine<'_> {
    pub(super) fn run_routers(&mut self) {
        match self.fabric.vc_bits {
            0 => self.run_routers_with::<1>(),
            1 => self.run_routers_with::<2>(),
            2 => self.run_routers_with::<4>(),
            3 => self.run_routers_with::<8>(),
            4 => self.run_routers_with::<16>(),
            _ => self.run_routers_with::<32>(),
        }
    }

    #[inline(never)]
    fn run_routers_with<const V: usize>(&mut self) {
        self.receive_flits();
        self.route_heads::<V>();
        if self.network.routes.adaptive {
            self.choose_ports::<V>();
        }
        self.find_movable::<V>();
        self.arbitrate::<V>();
        self.take_channels::<V>();
        self.move_flits::<V>();
    }

    #[inline(always)]
    fn receive_flits(&mut self) {
        let mut channels = Table(&mut self.fabric.channels);
        let (mut occupied, mut unrouted) =
            (self.routers.occupied.appender(), self.routers.unrouted.appender());
        for &id in self.fabric.wheel.take(Event::RouterFlit) {
            let channel = &mut channels[id];
            unrouted
                .push_if(channel.count | (channel.stage as u16 ^ Stage::Unrouted as u16) == 0, id);
            occupied.push_if(!channel.listed, id);
            channel.count += 1;
            channel.listed = true;
        }
    }

    /// Looks up the route of each head that has just come to the front of its buffer.
    #[inline(never)]
    fn route_heads<const V: usize>(&mut self) {
        let Self {
            fabric,
            lookup,
            packets,
            routers: Routers { unrouted, choosing, choice_of, .. },
            ..
        } = self;
        let stores_first = self.network.router.switching == Switching::StoreAndForward;
        let adaptive = self.network.routes.adaptive;
        let (mut choosing, mut choice_of) = (choosing.appender(), Table(choice_of));
        unrouted.retain(|&mut id| {
            let (link, mover) = (id / V as u32, fabric.mover());
            if stores_first
                && !(0..mover.channels[id].count).any(|depth| mover.peek(id, depth).last())
            {
                by_link::<V>(&mut fabric.needs)[id] = [NEVER; V];
                return true;
            }
            let packet = &mut packets[mover.peek(id, 0).packet()];
            let (index, stages) = lookup.choice(link, id % V as u32, packet.header);
            let choice = Shared(&lookup.choices).at(index);
            packet.header = choice.rewrite.apply(packet.header);
            packet.nodes += 1;
            packet.stages += stages;

            let (output, channel) =
                (lookup.output(link, choice.port), &mut Table(&mut fabric.channels)[id]);
            (channel.next, channel.stage, choice_of[id]) =
                (output * V as u32, Stage::Waiting, index);
            if adaptive {
                choosing.push_if(choice.has_others & !channel.choosing, id);
                channel.choosing |= choice.has_others;
            }
            let excluded = by_link::<V>(&mut lookup.exclusions)[index];
            by_link::<V>(&mut fabric.needs)[id] =
                masked(&by_link::<V>(&mut fabric.head_needs)[output], &excluded);
            false
        });
    }

    /// Points each waiting head that has several candidates at the best one that is free now.
    #[inline(always)]
    fn choose_ports<const V: usize>(&mut self) {
        let Self {
            fabric: Fabric { channels, levels, head_needs, needs, .. },
            lookup,
            routers,
            ..
        } = self;
        let (levels, head_needs, mut needs) =
            (by_link::<V>(levels), by_link::<V>(head_needs), by_link::<V>(needs));
        let (mut channels, choice_of) = (Table(channels), Table(&mut routers.choice_of));
        routers.choosing.retain(|&mut id| {
            let channel = &mut channels[id];
            channel.choosing = channel.stage == Stage::Waiting;
            if !channel.choosing {
                return false;
            }
            // With nothing free, the earlier choice is not free either, and can stay.
            let mut best = (0, channel.next, needs[id]);
            for candidate in &lookup.choices[choice_of[id] as usize].decision.candidates {
                let output = lookup.output(id / V as u32, candidate.port);
                let mut excluded = exclusions(candidate.vcs, V);
                let wanted = masked(
                    &head_needs[output],
                    &std::array::from_fn(|_| excluded.next().unwrap_or(NEVER)),
                );
                let attractions = attractions(&levels[output], &wanted, lookup.preference(output));
                let sum: u32 =
                    attractions.iter().map(|attraction| attraction.saturating_sub(1)).sum();
                let merit = u32::from(u8::MAX - candidate.rank) << 24 | (sum + 1);
                best = select_unpredictable(
                    (attractions != [0; V]) & (merit > best.0),
                    (merit, output * V as u32, wanted),
                    best,
                );
            }
            (_, channel.next, needs[id]) = best;
            true
        });
    }

    #[inline(always)]
    fn find_movable<const V: usize>(&mut self) {
        let Fabric { channels, levels, needs, .. } = &mut self.fabric;
        let (mut channels, levels, needs) =
            (Table(channels), by_link::<V>(levels), by_link::<V>(needs));
        let Routers { occupied, movable, can_move, .. } = &mut self.routers;
        let (mut movable, mut can_move) = (movable.appender(), Table(can_move));
        occupied.retain(|&mut id| {
            let channel = &mut channels[id];
            let occupied = channel.count > 0;
            let moves = any_has_room(&levels[channel.next / V as u32], &needs[id]) & occupied;
            (channel.listed, can_move[id]) = (occupied, moves.into());
            movable.push_if(moves, id);
            occupied
        });
    }

    /// Each channel that wins its input claims its output, which keeps the strongest claim.
    #[inline(never)]
    fn arbitrate<const V: usize>(&mut self) {
        let Fabric { channels, arbiters, .. } = &mut self.fabric;
        let (channels, mut arbiters) = (Table(channels), Table(arbiters));
        let Routers { movable, heads, claimed_outputs, can_move, .. } = &mut self.routers;
        let (mut heads, mut claimed_outputs) = (heads.appender(), claimed_outputs.appender());
        let can_move = Table(can_move.as_chunks_mut::<V>().0);
        for &id in movable.take() {
            let (channel, input) = (&channels[id], id / V as u32);
            let ahead =
                &Tables::<V>::AHEAD[usize::from(arbiters[input].last_vc) % V][id as usize % V];
            let beaten = V > 1 && have_in_common(&can_move[input], ahead);
            let output = channel.next / V as u32;
            let arbiter = &mut arbiters[output];
            let (claim, earlier) = (arbiter.turn.wrapping_add(channel.bid), arbiter.claim);
            arbiter.claim = earlier.max(select_unpredictable(beaten, 0, claim));
            claimed_outputs.push_if(earlier | u32::from(beaten) == 0, output);
            heads.push_if(channel.stage == Stage::Waiting, id);
        }
    }

    /// Each head that has won takes the best free VC of its port.
    #[inline(always)]
    fn take_channels<const V: usize>(&mut self) {
        let Fabric { channels, arbiters, levels, needs, .. } = &mut self.fabric;
        let (mut channels, arbiters) = (Table(channels), Table(arbiters));
        let (mut levels, mut needs) = (by_link::<V>(levels), by_link::<V>(needs));
        let heads = &mut self.routers.heads;
        heads.retain(|&mut id| arbiters[channels[id].next / V as u32].is_won_by(&channels[id]));
        for &id in heads.take() {
            let output = channels[id].next / V as u32;
            let attractions =
                attractions(&levels[output], &needs[id], self.lookup.preference(output));
            let ranked = (0..V).map(|vc| attractions[vc] * V as u32 + (V - 1 - vc) as u32);
            let vc = V - 1 - ranked.fold(0, u32::max) as usize % V;
            channels[id].next += vc as u32;
            needs[id] = Tables::<V>::FOLLOWING[vc];
            levels[output][vc] -= FREE;
        }
    }

    #[inline(never)]
    fn move_flits<const V: usize>(&mut self) {
        let (mut mover, mut unrouted) = (self.fabric.mover(), self.routers.unrouted.appender());
        for &output in self.routers.claimed_outputs.take() {
            let id = mover.arbiters[output].grant();
            mover.arbiters[id / V as u32].last_vc = id as u8;
            let (flit, channel) = (mover.peek(id, 0), &mut mover.channels[id]);
            channel.stage = select_unpredictable(flit.last(), Stage::Unrouted, Stage::Moving);
            unrouted.push_if(u16::from(flit.last()) * channel.count > 1, id);
            let next = channel.next;
            mover.pop(id);
            // A last flit frees the channel.
            mover.send(next, flit, FREE * Level::from(flit.last()));
        }
    }
}
