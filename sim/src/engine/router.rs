//! What every node does in a cycle.
//!
//! 1. A head at the front of its buffer chooses, afresh each cycle, among the output channels that
//!    are free and have room. A later flit needs a credit of the channel that its head took.
//! 2. Each input port picks one of its VCs that can move, round-robin.
//! 3. Each output port picks one of the inputs that ask for it, round-robin.
//! 4. The winners move. Only they advance the arbiters.

use std::cmp::Reverse;
use std::hint::select_unpredictable;

use nocsmith_net::ids::ones;
use nocsmith_net::spec::Switching;
use nocsmith_net::{LinkId, NodeId};

use super::Engine;
use super::lists::{List, Wheel};
use super::state::{BODY, HEAD, claim, slot};

/// The channels that each step has to look at.
pub(super) struct Lists {
    pub occupied: List,
    pub unrouted: List,
    choosing: List,
    contenders: List,
    heads: List,
}

impl Lists {
    pub fn new(channels: usize) -> Self {
        let [occupied, unrouted, choosing, contenders, heads] = [channels; 5].map(List::new);
        Self { occupied, unrouted, choosing, contenders, heads }
    }
}

impl Engine<'_> {
    #[inline]
    pub(super) fn run_routers(&mut self) {
        self.receive_flits();
        self.route_heads();
        if self.network.routes.adaptive {
            self.choose_ports();
        }
        self.allocate();
        self.take_channels();
        self.move_flits();
    }

    #[inline]
    fn receive_flits(&mut self) {
        let Self { wheel, channels, router: Lists { occupied, unrouted, .. }, now, .. } = self;
        for &id in wheel.take(Wheel::ROUTER_FLITS, *now) {
            let channel = &mut channels[id as usize];
            unrouted.push_if((channel.count == 0) & (channel.wants == 0), id);
            occupied.push_if(!channel.listed, id);
            channel.count += 1;
            channel.listed = true;
        }
    }

    /// Looks up the route of each head that has just come to the front of its buffer.
    #[inline]
    fn route_heads(&mut self) {
        let Self { network, channels, links, rings, packets, vc_bits, ring_bits, .. } = self;
        let Lists { unrouted, choosing, .. } = &mut self.router;
        let routes = &network.routes;
        let stores_first = network.router.switching == Switching::StoreAndForward;
        unrouted.retain(|id| {
            let channel = &mut channels[id as usize];
            let flit = |depth| rings[slot(id, channel.read.wrapping_add(depth), *ring_bits)];
            if stores_first && !(0..channel.count).any(|depth| flit(depth).last()) {
                return true;
            }
            let link = LinkId(id >> *vc_bits);
            let node = NodeId(links[link.index()].target);
            let packet = &mut packets[flit(0).packet()];
            let entry = routes.entry(node, link, packet.header);
            channel.decision =
                routes.tables[routes.table_id(link, channel.vc.into())][entry as usize];
            let decision = &routes.decisions[channel.decision as usize];
            packet.header = decision.rewrite.apply(packet.header);
            if let Some(candidate) = decision.candidates.first() {
                channel.output = network.topology.node(node).outputs[usize::from(candidate.port)].0;
                channel.wants = HEAD * u64::from(candidate.vcs);
            }
            let chooses = decision.candidates.len() > 1;
            choosing.push_if(chooses & !channel.choosing, id);
            channel.choosing |= chooses;
            false
        });
    }

    /// Points each waiting head that has several candidates at the best one that is free now.
    fn choose_ports(&mut self) {
        let Self { network, channels, links, vc_bits, .. } = self;
        self.router.choosing.retain(|id| {
            let channel = &channels[id as usize];
            let waits = channel.wants >= HEAD;
            if waits {
                let node = network.topology.node(NodeId(links[(id >> *vc_bits) as usize].target));
                let mut best = None;
                for candidate in &network.routes.decisions[channel.decision as usize].candidates {
                    let output = node.outputs[usize::from(candidate.port)];
                    let preference = network.preference(output);
                    let free = candidate.vcs & (links[output.index()].available / HEAD) as u32;
                    let credits = |vc| channels[output.index() << *vc_bits | vc as usize].credits;
                    let room: u32 = ones(free).map(|vc| preference[usize::from(credits(vc))]).sum();
                    let merit = (Reverse(candidate.rank), room);
                    if free != 0 && best.is_none_or(|(best_merit, _, _)| merit > best_merit) {
                        best = Some((merit, output, candidate.vcs));
                    }
                }
                // With nothing free, the earlier choice is not free either.
                if let Some((_, output, vcs)) = best {
                    let channel = &mut channels[id as usize];
                    (channel.output, channel.wants) = (output.0, HEAD * u64::from(vcs));
                }
            }
            channels[id as usize].choosing = waits;
            waits
        });
    }

    /// Leaves the winners of both arbitrations in `contenders`, and the heads among them in `heads`.
    #[inline]
    fn allocate(&mut self) {
        let Self { channels, links, router: Lists { occupied, contenders, heads, .. }, .. } = self;
        let (now, vc_bits) = (self.now, self.vc_bits);
        contenders.len = 0;
        occupied.retain(|id| {
            let channel = &mut channels[id as usize];
            channel.listed = channel.count > 0;
            let can_move =
                channel.listed & (links[channel.output as usize].available & channel.wants != 0);
            let input = &mut links[(id >> vc_bits) as usize];
            let own = select_unpredictable(can_move, claim(now, input.last_vc, channel.vc), 0);
            input.input_claim = input.input_claim.max(own);
            contenders.push_if(can_move, id);
            channel.listed
        });
        contenders.retain(|id| {
            let channel = &channels[id as usize];
            let input = &links[(id >> vc_bits) as usize];
            let (wins, port) =
                (input.input_claim == claim(now, input.last_vc, channel.vc), input.port);
            let output = &mut links[channel.output as usize];
            let own = select_unpredictable(wins, claim(now, output.last_port, port), 0);
            output.output_claim = output.output_claim.max(own);
            wins
        });
        contenders.retain(|id| {
            let channel = &channels[id as usize];
            let (port, output) =
                (links[(id >> vc_bits) as usize].port, &links[channel.output as usize]);
            let wins = output.output_claim == claim(now, output.last_port, port);
            heads.push_if(wins & !channel.holds_output(), id);
            wins
        });
    }

    /// Gives each winning head the best free VC of its port.
    #[inline]
    fn take_channels(&mut self) {
        let Self { network, channels, links, rings, packets, vc_bits, ring_bits, .. } = self;
        for &id in self.router.heads.take() {
            let channel = &channels[id as usize];
            let output = &links[channel.output as usize];
            let packet = &mut packets[rings[slot(id, channel.read, *ring_bits)].packet()];
            packet.nodes += 1;
            packet.stages += u32::from(output.stages);
            let free = ((output.available & channel.wants) / HEAD) as u32;
            let preference = network.preference(LinkId(channel.output));
            let first = (channel.output as usize) << *vc_bits;
            let merits = channels[first..first + (1 << *vc_bits)].iter().map(|next| {
                let merit =
                    (preference[usize::from(next.credits)] + 1) << 5 | u32::from(31 - next.vc);
                select_unpredictable(free >> next.vc & 1 == 1 && next.head_credits > 0, merit, 0)
            });
            channels[id as usize].wants = BODY << (31 - merits.max().unwrap_or(0) % 32);
        }
    }

    #[inline]
    fn move_flits(&mut self) {
        let Self {
            channels, links, rings, wheel, router: Lists { contenders, unrouted, .. }, ..
        } = self;
        let (now, vc_bits, ring_bits) = (self.now, self.vc_bits, self.ring_bits);
        for &id in contenders.as_slice() {
            let channel = &mut channels[id as usize];
            let flit = rings[slot(id, channel.read, ring_bits)];
            let output = channel.output;
            let next_id = output << vc_bits | channel.wants.trailing_zeros();
            channel.read = channel.read.wrapping_add(1);
            channel.count -= 1;
            channel.wants = select_unpredictable(flit.last(), 0, channel.wants);
            unrouted.push_if(flit.last() & (channel.count > 0), id);

            let input = &mut links[(id >> vc_bits) as usize];
            input.last_vc = channel.vc;
            wheel.push(Wheel::CREDITS, now + u64::from(input.credit_delay), id);
            let port = input.port;
            let output = &mut links[output as usize];
            output.last_port = port;

            let next = &mut channels[next_id as usize];
            rings[slot(next_id, next.written, ring_bits)] = flit;
            output.send(next, flit);
            wheel.push(output.arrival, now + u64::from(output.flit_delay), next_id);
        }
    }
}
