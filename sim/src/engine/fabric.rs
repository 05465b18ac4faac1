//! The state of all links and channels. Channel `link << vc_bits | vc` is VC `vc` of `link`.

use nocsmith_net::Network;
use nocsmith_net::ids::bits_for;

use super::Flit;
use super::lists::{Event, Scheduler, Wheel};
use super::table::Table;

/// The sender's view of a channel: its credits, less [`OWNED`] while a packet owns it. A flit may
/// move if this is above the flit's *need*, so one comparison serves heads and bodies alike.
pub(super) type Level = i16;
pub(super) const OWNED: Level = 1 << 14;
/// The need of a flit that follows its head: one credit.
pub(super) const FOLLOWS: Level = -OWNED;
/// The need for a channel that the flit does not want.
pub(super) const NEVER: Level = Level::MAX;

/// The buffer at the far end of a virtual channel, and the packet at its front.
#[derive(Clone, Default)]
pub(super) struct Channel {
    /// The link that the front packet asks for or owns.
    pub output: u32,
    /// Flits that have arrived and not left.
    pub count: u16,
    pub read: u16,
    /// Runs ahead of `read + count` by the flits that are on the link.
    pub written: u16,
    /// The VC of `output` that the front packet owns.
    pub output_vc: u8,
    pub owns_output: bool,
    /// Whether the front packet's route has been looked up.
    pub routed: bool,
    /// Whether the channel is in the list of occupied ones.
    pub listed: bool,
    /// Whether it is in the list of heads that choose among ports.
    pub choosing: bool,
}

/// One link, as an output of the node that it leaves and an input of the node that it reaches.
#[derive(Clone, Default)]
pub(super) struct Link {
    /// The strongest claims so far on the input and on the output. See [`claim`].
    pub input_claim: u64,
    pub output_claim: u64,
    pub flits: u64,
    /// When its flits and its credits arrive. See [`Event::after`].
    pub flit_event: u16,
    pub credit_event: u16,
    /// The port that it reaches.
    pub port: u8,
    /// Round-robin state: the VC that last left this input, and the input that last won this output.
    pub last_vc: u8,
    pub last_port: u8,
}

/// After a reset, requester 0 comes first.
const NO_WINNER: u8 = u8::MAX;

/// A round-robin arbiter grants the greatest claim: that of the first requester after the `last`
/// winner. The cycle in the upper bits makes older claims lose, so nothing needs clearing.
#[inline(always)]
pub(super) fn claim(now: u64, last: u8, requester: u8) -> u64 {
    now << 8 | u64::from(last.wrapping_sub(requester))
}

/// The first bit of `requests` after the `last` winner, going round.
#[inline]
pub(super) fn round_robin(requests: u32, last: u8) -> u8 {
    let start = u32::from(last) + 1;
    ((requests.rotate_right(start).trailing_zeros() + start) % u32::BITS) as u8
}

pub(super) struct Fabric {
    pub vc_bits: u32,
    pub links: Box<[Link]>,
    pub channels: Box<[Channel]>,
    pub levels: Box<[Level]>,
    /// For each channel, what a head needs in order to take it.
    pub head_needs: Box<[Level]>,
    /// For each channel, what its front flit needs of each VC of its output.
    pub needs: Box<[Level]>,
    /// Each channel's buffer is a ring of `1 << ring_bits` flits.
    pub rings: Box<[Flit]>,
    pub ring_bits: u32,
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
        let links = topology.link_ids().map(|id| {
            let (to, transport) = (topology.link(id).to, network.transport(id));
            for vc in 0..transport.vcs {
                levels[id.index() << vc_bits | vc as usize] = transport.depth as Level;
                head_needs[id.index() << vc_bits | vc as usize] = network.head_credits(id, vc) as Level - 1;
            }
            let arrival = if to.node().is_some() { Event::RouterFlit } else { Event::SinkFlit };
            Link {
                flit_event: arrival.after(transport.flit_delay),
                credit_event: Event::Credit.after(transport.credit_delay),
                port: to.port().unwrap_or(0),
                last_vc: NO_WINNER,
                last_port: NO_WINNER,
                ..Link::default()
            }
        });
        Self {
            vc_bits,
            links: links.collect(),
            channels: vec![Channel::default(); count].into(),
            levels: levels.into(),
            head_needs: head_needs.into(),
            needs: vec![NEVER; count << vc_bits].into(),
            rings: vec![Flit::default(); count << ring_bits].into(),
            ring_bits,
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
            links: Table(&mut self.links),
            channels: Table(&mut self.channels),
            levels: Table(&mut self.levels),
            rings: Table(&mut self.rings),
            ring_size: 1 << self.ring_bits,
            wheel: self.wheel.scheduler(),
        }
    }
}

/// Takes flits out of buffers and puts them on links.
pub(super) struct Mover<'a> {
    pub links: Table<'a, Link>,
    pub channels: Table<'a, Channel>,
    pub levels: Table<'a, Level>,
    rings: Table<'a, Flit>,
    ring_size: u32,
    wheel: Scheduler<'a>,
}

impl Mover<'_> {
    #[inline(always)]
    fn slot(&self, id: u32, position: u16) -> u32 {
        id * self.ring_size + (u32::from(position) & (self.ring_size - 1))
    }

    /// The flit that is `depth` places behind the front of a buffer.
    #[inline(always)]
    pub fn peek(&self, id: u32, depth: u16) -> Flit {
        self.rings[self.slot(id, self.channels[id].read.wrapping_add(depth))]
    }

    /// Removes the front flit of the channel `id` of `link`, and returns its credit.
    #[inline(always)]
    pub fn pop(&mut self, link: u32, id: u32) {
        let channel = &mut self.channels[id];
        channel.read = channel.read.wrapping_add(1);
        channel.count -= 1;
        self.wheel.push(self.links[link].credit_event, id);
    }

    /// Sends a flit on the channel `id` of `link`.
    #[inline(always)]
    pub fn send(&mut self, link: u32, id: u32, flit: Flit) {
        let written = self.channels[id].written;
        self.channels[id].written = written.wrapping_add(1);
        let slot = self.slot(id, written);
        self.rings[slot] = flit;
        self.levels[id] -= 1;
        self.links[link].flits += 1;
        self.wheel.push(self.links[link].flit_event, id);
    }
}
