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
use super::fabric::{FOLLOWS, Fabric, Level, NEVER, OWNED, claim};
use super::lists::{Event, List};
use super::lookup::exclusions;
use super::table::Table;

/// A channel that can move, with its latest claim.
#[derive(Clone, Copy, Default)]
struct Contender {
    claim: u64,
    id: u32,
    output: u32,
}

/// The channels that each pass has to look at.
pub(super) struct Routers {
    pub occupied: List,
    unrouted: List,
    choosing: List,
    contenders: List<Contender>,
    heads: List,
    /// For each channel, the index of its front packet's choice.
    pub choice_of: Box<[u32]>,
}

impl Routers {
    pub fn new(channels: usize) -> Self {
        let [occupied, unrouted, choosing, heads] = [channels; 4].map(List::new);
        Self { occupied, unrouted, choosing, heads, contenders: List::new(channels), choice_of: vec![0; channels].into() }
    }
}

/// An array over channels, as an array over links.
#[inline(always)]
fn by_link<const V: usize>(values: &mut [Level]) -> Table<'_, [Level; V]> {
    Table(values.as_chunks_mut().0)
}

/// How attractive each VC is to a head with `needs`, plus one; 0 if it may not take it.
#[inline(always)]
fn attractions<const V: usize>(levels: &[Level; V], needs: &[Level; V], preference: Option<&[u32]>) -> [u32; V] {
    let if_free = |vc: usize, attraction: u32| select_unpredictable(levels[vc] > needs[vc], attraction.wrapping_add(1), 0);
    match preference {
        None => std::array::from_fn(|vc| if_free(vc, levels[vc] as u32)),
        Some(table) => std::array::from_fn(|vc| if_free(vc, table[levels[vc].max(0) as usize])),
    }
}

#[inline(always)]
fn stricter<const V: usize>(needs: &[Level; V], others: &[Level; V]) -> [Level; V] {
    std::array::from_fn(|vc| needs[vc].max(others[vc]))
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
        self.allocate::<V>();
        self.take_channels::<V>();
        self.move_flits::<V>();
    }

    #[inline(always)]
    fn receive_flits(&mut self) {
        let mut channels = Table(&mut self.fabric.channels);
        let (mut occupied, mut unrouted) = (self.routers.occupied.appender(), self.routers.unrouted.appender());
        for &id in self.fabric.wheel.take(Event::RouterFlit) {
            let channel = &mut channels[id];
            unrouted.push_if(channel.count | u16::from(channel.routed) == 0, id);
            occupied.push_if(!channel.listed, id);
            channel.count += 1;
            channel.listed = true;
        }
    }

    /// Looks up the route of each head that has just come to the front of its buffer.
    #[inline(always)]
    fn route_heads<const V: usize>(&mut self) {
        let Self { fabric, lookup, packets, routers: Routers { unrouted, choosing, choice_of, .. }, .. } = self;
        let stores_first = self.network.router.switching == Switching::StoreAndForward;
        let (mut choosing, mut choice_of) = (choosing.appender(), Table(choice_of));
        unrouted.retain(|&mut id| {
            let (link, mover) = (id / V as u32, fabric.mover());
            if stores_first && !(0..mover.channels[id].count).any(|depth| mover.peek(id, depth).last()) {
                by_link::<V>(&mut fabric.needs)[id] = [NEVER; V];
                return true;
            }
            let packet = &mut packets[mover.peek(id, 0).packet()];
            let index = lookup.choice(link, id, packet.header);
            let choice = &lookup.choices[index];
            packet.header = choice.rewrite.apply(packet.header);
            packet.nodes += 1;
            packet.stages += lookup.inputs[link as usize].stages;

            let (output, channel) = (lookup.output(link, choice.port), &mut Table(&mut fabric.channels)[id]);
            choosing.push_if(choice.has_others & !channel.choosing, id);
            (channel.output, channel.routed, choice_of[id]) = (output, true, index as u32);
            channel.choosing |= choice.has_others;
            let excluded = by_link::<V>(&mut lookup.exclusions)[index as u32];
            by_link::<V>(&mut fabric.needs)[id] = stricter(&by_link::<V>(&mut fabric.head_needs)[output], &excluded);
            false
        });
    }

    /// Points each waiting head that has several candidates at the best one that is free now.
    #[inline(always)]
    fn choose_ports<const V: usize>(&mut self) {
        let Self { fabric: Fabric { channels, levels, head_needs, needs, .. }, lookup, routers, .. } = self;
        let (levels, head_needs, mut needs) = (by_link::<V>(levels), by_link::<V>(head_needs), by_link::<V>(needs));
        let (mut channels, choice_of) = (Table(channels), Table(&mut routers.choice_of));
        routers.choosing.retain(|&mut id| {
            let channel = &mut channels[id];
            channel.choosing = channel.routed & !channel.owns_output;
            if !channel.choosing {
                return false;
            }
            // With nothing free, the earlier choice is not free either, and can stay.
            let mut best = (0, channel.output, needs[id]);
            for candidate in &lookup.choices[choice_of[id] as usize].decision.candidates {
                let output = lookup.output(id / V as u32, candidate.port);
                let mut excluded = exclusions(candidate.vcs, V);
                let wanted = stricter(&head_needs[output], &std::array::from_fn(|_| excluded.next().unwrap_or(NEVER)));
                let attractions = attractions(&levels[output], &wanted, lookup.preferences[output as usize]);
                let sum: u32 = attractions.iter().map(|attraction| attraction.saturating_sub(1)).sum();
                let merit = u32::from(u8::MAX - candidate.rank) << 24 | (sum + 1);
                best = select_unpredictable((attractions != [0; V]) & (merit > best.0), (merit, output, wanted), best);
            }
            (_, channel.output, needs[id]) = best;
            true
        });
    }

    /// Leaves the winners of both arbitrations in `contenders`, and the heads among them in `heads`.
    #[inline(always)]
    fn allocate<const V: usize>(&mut self) {
        let Fabric { channels, links, levels, needs, .. } = &mut self.fabric;
        let (mut channels, mut links, levels, needs) = (Table(channels), Table(links), by_link::<V>(levels), by_link::<V>(needs));
        let (Routers { occupied, contenders, heads, .. }, now) = (&mut self.routers, self.now);
        let mut movable = contenders.appender();
        occupied.retain(|&mut id| {
            let channel = &mut channels[id];
            let (output, occupied) = (channel.output, channel.count > 0);
            channel.listed = occupied;
            let has_room = (0..V).fold(false, |any, vc| any | (levels[output][vc] > needs[id][vc]));
            let input = &mut links[id / V as u32];
            let claim = claim(now, input.last_vc, (id % V as u32) as u8);
            if V > 1 {
                input.input_claim = input.input_claim.max(select_unpredictable(occupied & has_room, claim, 0));
            }
            movable.push_if(occupied & has_room, Contender { claim, id, output });
            occupied
        });
        drop(movable);
        contenders.retain(|contender| {
            let input = &links[contender.id / V as u32];
            let (wins, port) = (V == 1 || input.input_claim == contender.claim, input.port);
            let output = &mut links[contender.output];
            contender.claim = claim(now, output.last_port, port);
            output.output_claim = output.output_claim.max(select_unpredictable(wins, contender.claim, 0));
            wins
        });
        let mut heads = heads.appender();
        contenders.retain(|contender| {
            let wins = links[contender.output].output_claim == contender.claim;
            heads.push_if(wins & !channels[contender.id].owns_output, contender.id);
            wins
        });
    }

    /// Gives each winning head the best free VC of its port.
    #[inline(always)]
    fn take_channels<const V: usize>(&mut self) {
        let Fabric { channels, levels, needs, .. } = &mut self.fabric;
        let (mut channels, mut levels, mut needs) = (Table(channels), by_link::<V>(levels), by_link::<V>(needs));
        for &id in self.routers.heads.take() {
            let channel = &mut channels[id];
            let (levels, needs) = (&mut levels[channel.output], &mut needs[id]);
            let attractions = attractions(levels, needs, self.lookup.preferences[channel.output as usize]);
            let ranked = (0..V).map(|vc| attractions[vc] * V as u32 + (V - 1 - vc) as u32);
            let vc = V - 1 - ranked.fold(0, u32::max) as usize % V;
            (channel.output_vc, channel.owns_output) = (vc as u8, true);
            *needs = [NEVER; V];
            needs[vc] = FOLLOWS;
            levels[vc] -= OWNED;
        }
    }

    #[inline(always)]
    fn move_flits<const V: usize>(&mut self) {
        let (mut mover, mut unrouted) = (self.fabric.mover(), self.routers.unrouted.appender());
        for &Contender { id, output, .. } in self.routers.contenders.take() {
            let (input, flit) = (id / V as u32, mover.peek(id, 0));
            mover.pop(input, id);
            let channel = &mut mover.channels[id];
            (channel.routed, channel.owns_output) = (!flit.last(), !flit.last());
            unrouted.push_if(flit.last() & (channel.count > 0), id);
            let next = output * V as u32 + u32::from(channel.output_vc) % V as u32;
            mover.send(output, next, flit);
            mover.levels[next] += OWNED * Level::from(flit.last());
            mover.links[input].last_vc = (id % V as u32) as u8;
            mover.links[output].last_port = mover.links[input].port;
        }
    }
}
