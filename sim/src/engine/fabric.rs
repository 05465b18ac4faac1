//! The state of all links and channels. Channel `link << vc_bits | vc` is VC `vc` of `link`.

use nocsmith_net::Network;
use nocsmith_net::ids::bits_for;

use super::Flit;
use super::lists::{Event, Scheduler, Wheel};
use super::table::Table;

/// The sender's view of a channel: its credits, plus [`FREE`] unless a packet owns it.
pub(super) type Level = u16;
pub(super) const FREE: Level = 1 << 14;

/// What a flit asks of a channel, coded so that it may move if `level + need` has the bit [`ENOUGH`].
/// One addition then serves heads and bodies alike, on four VCs at once.
pub(super) type Need = u16;
pub(super) const ENOUGH: u16 = 1 << 15;
/// The need of a flit that follows its head: one credit.
pub(super) const FOLLOWS: Need = ENOUGH - 1;
/// The need for a channel that the flit does not want.
pub(super) const NEVER: Need = 0;

#[inline(always)]
pub(super) fn credits(level: Level) -> u16 {
    level % FREE
}

/// Whether any VC has the level that is needed of it.
#[inline(always)]
pub(super) fn any_has_room<const V: usize>(levels: &[Level; V], needs: &[Need; V]) -> bool {
    let word =
        |lanes: &[u16]| lanes.iter().rev().fold(0, |word, &lane| word << 16 | u64::from(lane));
    let sums =
        levels.chunks(4).zip(needs.chunks(4)).map(|(levels, needs)| word(levels) + word(needs));
    sums.fold(0, |any, sum| any | sum) & word(&[ENOUGH; 4][..V.min(4)]) != 0
}

/// The buffer at the far end of a virtual channel, and the packet at its front.
#[derive(Clone, Default)]
#[repr(align(32))]
pub(super) struct Channel {
    /// The flits sent so far. It runs ahead of `read + count` by those that are on the link.
    pub written: u64,
    pub read: u16,
    /// Where the buffer starts among the rings.
    ring: u32,
    /// The channel that the front packet owns. Until then, the first of the link that it asks for.
    pub next: u32,
    /// Added to an output's `turn`, this is the channel's claim on it.
    pub bid: u32,
    /// Flits that have arrived and not left.
    pub count: u16,
    /// When the link's flits and credits arrive. See [`Event::after`].
    flit_event: u16,
    credit_event: u16,
    pub stage: Stage,
    /// Whether the channel is in the list of occupied ones.
    pub listed: bool,
    /// Whether it is in the list of heads that choose among ports.
    pub choosing: bool,
}

/// How far the packet at the front of a buffer has come.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Stage {
    Moving,
    #[default]
    Unrouted,
    /// Its head waits for an output channel.
    Waiting,
}

/// The round-robin arbiter of one output. It grants the greatest claim: the top bits of a claim are
/// the last winner's port less the claimant's, and the rest name the claiming channel.
#[derive(Clone)]
#[repr(align(16))]
pub(super) struct Arbiter {
    /// The strongest claim so far in this cycle, or 0.
    pub claim: u32,
    /// The last winner's port, in the top bits.
    pub turn: u32,
    /// For the arbiter at the link's far end: the VC that last left, in the lowest bits.
    pub last_vc: u8,
}

/// The limits on routers, ports and VCs keep a channel's number within these bits.
const CLAIMANT_BITS: u32 = 26;
const CLAIMANT: u32 = (1 << CLAIMANT_BITS) - 1;

impl Arbiter {
    /// Channels are counted from 1 here, so that no claim is 0.
    fn bid(id: usize, port: u8) -> u32 {
        assert!(id < CLAIMANT as usize);
        (id as u32 + 1).wrapping_sub(u32::from(port) << CLAIMANT_BITS)
    }

    #[inline(always)]
    pub fn is_won_by(&self, channel: &Channel) -> bool {
        self.claim == self.turn.wrapping_add(channel.bid)
    }

    /// Ends the cycle, and returns the channel that has won.
    #[inline(always)]
    pub fn grant(&mut self) -> u32 {
        let claim = std::mem::take(&mut self.claim);
        self.turn = self.turn.wrapping_sub(claim & !CLAIMANT);
        (claim & CLAIMANT) - 1
    }
}

/// A round-robin arbiter grants the requester of greatest priority: the first after the `last`
/// winner.
#[inline(always)]
pub(super) const fn priority(last: u8, requester: u8) -> u8 {
    last.wrapping_sub(requester)
}

/// The first bit of `requests` after the `last` winner, going round.
#[inline]
pub(super) fn round_robin(requests: u32, last: u8) -> u8 {
    let start = u32::from(last) + 1;
    ((requests.rotate_right(start).trailing_zeros() + start) % u32::BITS) as u8
}

/// After a reset, requester 0 comes first.
pub(super) const NO_WINNER: u8 = 127;

pub(super) struct Fabric {
    pub vc_bits: u32,
    pub arbiters: Box<[Arbiter]>,
    pub channels: Box<[Channel]>,
    pub levels: Box<[Level]>,
    /// For each channel, what a head needs in order to take it.
    pub head_needs: Box<[Need]>,
    /// For each channel, what its front flit needs of each VC of its output.
    pub needs: Box<[Need]>,
    /// Each channel's buffer is a ring of `ring_mask + 1` flits.
    rings: Box<[Flit]>,
    ring_mask: u32,
    pub wheel: Wheel,
}

impl Fabric {
    pub fn new(network: &Network) -> Self {
        let topology = &network.topology;
        let transports = || topology.link_ids().map(|link| network.transport(link));
        let vc_bits = bits_for(transports().map(|link| link.vcs).max().unwrap_or(1));
        let ring_bits = bits_for(transports().map(|link| link.depth).max().unwrap_or(1));
        let longest_delay = transports().map(|link| link.flit_delay.max(link.credit_delay)).max();
        let count = topology.links.len() << vc_bits;
        let (mut levels, mut head_needs) = (vec![0; count], vec![NEVER; count]);
        let mut channels = vec![Channel::default(); count];
        for link in topology.link_ids() {
            let (to, transport) = (topology.link(link).to, network.transport(link));
            let arrival = if to.node().is_some() { Event::RouterFlit } else { Event::SinkFlit };
            for vc in 0..transport.vcs {
                let id = link.index() << vc_bits | vc as usize;
                levels[id] = FREE + transport.depth as Level;
                head_needs[id] = ENOUGH - FREE - network.head_credits(link, vc) as Need;
                channels[id] = Channel {
                    ring: (id << ring_bits) as u32,
                    bid: Arbiter::bid(id, to.port().unwrap_or(0)),
                    flit_event: arrival.after(transport.flit_delay),
                    credit_event: Event::Credit.after(transport.credit_delay),
                    ..Channel::default()
                };
            }
        }
        Self {
            vc_bits,
            arbiters: vec![
                Arbiter { claim: 0, turn: !CLAIMANT, last_vc: NO_WINNER };
                topology.links.len()
            ]
            .into(),

            channels: channels.into(),
            levels: levels.into(),
            head_needs: head_needs.into(),
            needs: vec![NEVER; count << vc_bits].into(),
            rings: vec![Flit::default(); count << ring_bits].into(),
            ring_mask: (1 << ring_bits) - 1,
            wheel: Wheel::new(longest_delay.unwrap_or(1), topology.links.len()),
        }
    }

    #[inline]
    pub fn receive_credits(&mut self) {
        let mut levels = Table(&mut self.levels);
        for &id in self.wheel.take(Event::Credit) {
            levels[id] += 1;
        }
    }

    #[inline(always)]
    pub fn mover(&mut self) -> Mover<'_> {
        Mover {
            arbiters: Table(&mut self.arbiters),

            channels: Table(&mut self.channels),
            levels: Table(&mut self.levels),
            rings: Table(&mut self.rings),
            ring_mask: self.ring_mask,
            wheel: self.wheel.scheduler(),
        }
    }
}

/// Takes flits out of buffers and puts them on links.
pub(super) struct Mover<'a> {
    pub arbiters: Table<'a, Arbiter>,

    pub channels: Table<'a, Channel>,
    pub levels: Table<'a, Level>,
    rings: Table<'a, Flit>,
    ring_mask: u32,
    wheel: Scheduler<'a>,
}

impl Mover<'_> {
    #[inline(always)]
    fn slot(&self, id: u32, position: u32) -> u32 {
        self.channels[id].ring | position & self.ring_mask
    }

    /// The flit that is `depth` places behind the front of a buffer.
    #[inline(always)]
    pub fn peek(&self, id: u32, depth: u16) -> Flit {
        self.rings[self.slot(id, self.channels[id].read.wrapping_add(depth).into())]
    }

    /// Removes the front flit of a buffer, and returns its credit.
    #[inline(always)]
    pub fn pop(&mut self, id: u32) {
        let channel = &mut self.channels[id];
        channel.read = channel.read.wrapping_add(1);
        channel.count -= 1;
        self.wheel.push(channel.credit_event, id);
    }

    /// Sends a flit on a channel, whose level changes by `change` besides the credit.
    #[inline(always)]
    pub fn send(&mut self, id: u32, flit: Flit, change: Level) {
        let slot = self.slot(id, self.channels[id].written as u32);
        self.rings[slot] = flit;
        self.channels[id].written += 1;
        self.levels[id] = self.levels[id] + change - 1;
        self.wheel.push(self.channels[id].flit_event, id);
    }
}
