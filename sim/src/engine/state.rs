//! The state of links, channels and packets.

use std::hint::select_unpredictable;
use std::ops::{Index, IndexMut};

use nocsmith_net::Network;

use super::lists::Wheel;

/// Names a packet while it is under way. The number is used again once its last flit is accepted.
pub type PacketId = u32;

/// A flit. Its data is the caller's to keep, by packet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flit(u32);

impl Flit {
    #[inline]
    pub(super) fn new(packet: PacketId, last: bool, truncated: bool) -> Self {
        Self(packet << 3 | u32::from(truncated) << 1 | u32::from(last))
    }

    /// The flit that a guard adds to close a packet.
    pub(super) fn filler(packet: PacketId) -> Self {
        Self(Self::new(packet, true, true).0 | 4)
    }

    /// Whether a guard added the flit. Its data is zero.
    pub fn is_filler(self) -> bool {
        self.0 & 4 == 4
    }

    #[inline]
    pub fn packet(self) -> PacketId {
        self.0 >> 3
    }

    #[inline]
    pub fn last(self) -> bool {
        self.0 & 1 == 1
    }

    /// Whether this last flit closes a packet that was cut short.
    #[inline]
    pub fn truncated(self) -> bool {
        self.0 & 2 == 2
    }
}

/// What the network knows of a packet.
#[derive(Clone, Copy, Default)]
pub(super) struct Travel {
    pub header: u32,
    pub source: u32,
    /// The nodes that its head has left.
    pub nodes: u32,
    /// The link stages that its head has passed.
    pub stages: u32,
}

/// The packets under way.
#[derive(Default)]
pub(super) struct Packets {
    travels: Vec<Travel>,
    free: Vec<PacketId>,
}

impl Packets {
    #[inline]
    pub fn admit(&mut self, travel: Travel) -> PacketId {
        let Some(id) = self.free.pop() else {
            self.travels.push(travel);
            return self.travels.len() as PacketId - 1;
        };
        self[id] = travel;
        id
    }

    #[inline]
    pub fn release(&mut self, id: PacketId) {
        self.free.push(id);
    }

    pub fn is_empty(&self) -> bool {
        self.travels.len() == self.free.len()
    }
}

impl Index<PacketId> for Packets {
    type Output = Travel;

    #[inline]
    fn index(&self, id: PacketId) -> &Travel {
        &self.travels[id as usize]
    }
}

impl IndexMut<PacketId> for Packets {
    #[inline]
    fn index_mut(&mut self, id: PacketId) -> &mut Travel {
        &mut self.travels[id as usize]
    }
}

/// Bit `v` of an availability mask: a packet that owns VC `v` may send.
pub(super) const BODY: u64 = 1;
/// Bit `32 + v`: a new packet may take VC `v`.
pub(super) const HEAD: u64 = 1 << 32;

/// One virtual channel: its buffer at the far end of the link, and the sender's count of it.
#[derive(Clone, Default)]
#[repr(align(32))]
pub(super) struct Channel {
    /// The bits of `Link::available` of which the front flit needs any; 0 until it is routed.
    pub wants: u64,
    /// The link that the front flit asks for.
    pub output: u32,
    /// The table entry of the packet at the front.
    pub decision: u32,
    /// Flits that have arrived and not left.
    pub count: u16,
    pub read: u16,
    /// Runs ahead of `read + count` by the flits that are on the link.
    pub written: u16,
    pub credits: u16,
    /// The credits that a head needs: `head_credits`, or `u16::MAX` while a packet owns the channel.
    pub threshold: u16,
    pub head_credits: u16,
    pub vc: u8,
    /// Whether the channel is in the list of occupied ones.
    pub listed: bool,
    /// Whether it is in the list of heads that choose among ports.
    pub choosing: bool,
}

impl Channel {
    /// Whether the packet at the front owns an output channel.
    #[inline]
    pub fn holds_output(&self) -> bool {
        self.wants as u32 != 0
    }
}

/// One link, as an output of the node that it leaves and an input of the node that it reaches.
#[derive(Clone, Default)]
pub(super) struct Link {
    /// See [`BODY`] and [`HEAD`].
    pub available: u64,
    /// The strongest claims so far on the input and on the output. See [`claim`].
    pub input_claim: u64,
    pub output_claim: u64,
    pub flits: u64,
    /// The node that the link reaches, or else the endpoint.
    pub target: u32,
    /// The port that it reaches.
    pub port: u8,
    /// Round-robin state: the VC that last left this input, and the input that last won this output.
    pub last_vc: u8,
    pub last_port: u8,
    pub flit_delay: u8,
    pub credit_delay: u8,
    pub stages: u8,
    /// The kind of event that its flits arrive as.
    pub arrival: u8,
}

impl Link {
    /// Accounts for a flit sent on one of the link's channels. A last flit frees the channel.
    #[inline]
    pub fn send(&mut self, channel: &mut Channel, flit: Flit) {
        channel.written = channel.written.wrapping_add(1);
        channel.credits -= 1;
        channel.threshold = select_unpredictable(flit.last(), channel.head_credits, u16::MAX);
        self.flits += 1;
        self.refresh(channel);
    }

    /// Brings `available` up to date with one of the link's channels.
    #[inline]
    pub fn refresh(&mut self, channel: &Channel) {
        let body = BODY * u64::from(channel.credits > 0);
        let head = HEAD * u64::from(channel.credits >= channel.threshold);
        self.available =
            self.available & !((BODY | HEAD) << channel.vc) | (body | head) << channel.vc;
    }
}

/// A round-robin arbiter grants the greatest claim: that of the first requester after the `last`
/// winner. The cycle in the upper bits makes older claims lose, so nothing needs clearing.
#[inline]
pub(super) fn claim(now: u64, last: u8, requester: u8) -> u64 {
    now << 6 | u64::from(last.wrapping_sub(requester) & 63)
}

/// After a reset, requester 0 comes first.
pub(super) const NO_WINNER: u8 = 63;

/// The first bit of `requests` after the `last` winner, going round.
#[inline]
pub(super) fn round_robin(requests: u32, last: u8) -> u8 {
    let start = (u32::from(last) + 1) % u32::BITS;
    ((requests.rotate_right(start).trailing_zeros() + start) % u32::BITS) as u8
}

#[inline]
pub(super) fn slot(channel: u32, position: u16, ring_bits: u32) -> usize {
    (channel as usize) << ring_bits | usize::from(position) & ((1 << ring_bits) - 1)
}

pub(super) fn initial(network: &Network, vc_bits: u32) -> (Vec<Link>, Vec<Channel>) {
    let topology = &network.topology;
    let mut channels = vec![Channel::default(); topology.links.len() << vc_bits];
    let links = topology.link_ids().map(|id| {
        let (to, transport) = (topology.link(id).to, network.transport(id));
        let mut link = Link {
            target: to.node().map(|node| node.0).or(to.endpoint().map(|sink| sink.0)).unwrap_or(0),
            port: to.port().unwrap_or(0),
            last_vc: NO_WINNER,
            last_port: NO_WINNER,
            flit_delay: transport.flit_delay as u8,
            credit_delay: transport.credit_delay as u8,
            stages: transport.stages as u8,
            arrival: if to.node().is_some() { Wheel::ROUTER_FLITS } else { Wheel::SINK_FLITS },
            ..Link::default()
        };
        for vc in 0..transport.vcs {
            let channel = &mut channels[id.index() << vc_bits | vc as usize];
            channel.vc = vc as u8;
            channel.credits = transport.depth as u16;
            channel.head_credits = network.head_credits(id, vc) as u16;
            channel.threshold = channel.head_credits;
            link.refresh(channel);
        }
        link
    });
    (links.collect(), channels)
}
