//! An input port: its buffer, the requests of its virtual channels, and the choice among them.

use std::collections::BTreeMap;

use nocsmith_net::ids::ones;
use nocsmith_net::routing::Decision;
use nocsmith_net::spec::Buffers;
use nocsmith_net::transport::Flow;

use super::choice::{Target, choose};
use super::output::Output;
use super::{InputShape, RouterShape};
use crate::link::{Backward, Flit, Header};
use crate::netlist::{Builder, Signal, Wire};
use crate::parts::arbiter::round_robin;
use crate::parts::fifo::control_queue;
use crate::parts::level::Level;
use crate::parts::skid_buffer::skid_buffer;
use crate::parts::vc_buffer::VcBuffer;

struct InputChannel<'m> {
    /// The output channel that the front flit can move to now, if any.
    requests: BTreeMap<Target, Signal<'m>>,
    /// The output channels that the front flit's route names, free or not.
    routes: BTreeMap<Target, Signal<'m>>,
    /// The output channel that the packet at the front owns, if any.
    owns: BTreeMap<Target, Signal<'m>>,
    last: Signal<'m>,
    full: Signal<'m>,
    pop: Wire<'m>,
}

pub struct Input<'m> {
    pub name: &'m str,
    /// Whether the flit that the port has chosen moves.
    pub granted: Wire<'m>,
    /// For a plain register, whether it holds a flit that does not move.
    pub stalled: Wire<'m>,
    pub flow: Flow,
    /// Whether that flit ends its packet.
    pub last: Signal<'m>,
    /// That flit as it crosses the switch.
    pub flit: Flit<'m>,
    pub header: Header<'m>,
    channels: Vec<InputChannel<'m>>,
    chosen: Vec<Signal<'m>>,
}

impl<'m> Input<'m> {
    pub fn new(
        m: &'m Builder,
        router: &RouterShape,
        shape: &'m InputShape,
        here: Header<'m>,
        outputs: &[Option<Output<'m>>],
    ) -> Self {
        let (name, link) = (shape.name.as_str(), shape.link);
        let forward = link.receive(m, name);
        let push = forward.valid.bits();
        let candidates = (0..push.len()).flat_map(|position| shape.decoder.candidates(position));
        let onward =
            candidates.filter_map(|candidate| router.outputs[usize::from(candidate.port)].link);
        let passed = onward.fold(0, |bits, link| bits | link.header);
        let ports: Vec<String> = router.outputs.iter().map(|output| output.name.clone()).collect();
        let header = Header { packed: forward.flit.header, present: link.header };
        let decoded = shape.decoder.build(m, name, header, here, passed, &ports);

        let channels = ones(link.vcs).enumerate().map(|(position, vc)| {
            let arrival = Arrival {
                push: push[position],
                last: forward.last,
                wants: decoded[position].wants,
            };
            InputChannel::new(
                m,
                &format!("{name}_vc{vc}"),
                router,
                shape,
                position,
                arrival,
                outputs,
            )
        });
        let channels: Vec<InputChannel> = channels.collect();
        let granted = m.wire(&format!("{name}_granted"), 1);
        let stalled = m.wire(&format!("{name}_stalled"), 1);
        let chosen = if let [_] = channels[..] {
            vec![m.bit(true)]
        } else {
            let can_move: Vec<Signal> =
                channels.iter().map(|channel| m.any(channel.requests.values().copied())).collect();
            round_robin(m, &format!("{name}_arbiter"), &can_move, granted.get())
        };
        channels
            .iter()
            .zip(&chosen)
            .for_each(|(channel, &chosen)| channel.pop.drive(chosen & granted.get()));
        let pop: Vec<Signal> = channels.iter().map(|channel| channel.pop.get()).collect();

        let room = match link.transport.flow {
            Flow::Credits => m.concat(pop.iter().copied()).delayed(&format!("{name}_credit")),
            Flow::ReadyValid => m.concat(channels.iter().map(|channel| !channel.full)),
            Flow::Register => !stalled.get(),
        };
        let acknowledged = channels.iter().filter(|_| link.acknowledged).map(|channel| {
            let acknowledge = |&(port, vc): &Target| {
                outputs[port].iter().map(move |output| output.channel(vc).acknowledge)
            };
            m.any(channel.owns.iter().map(|(target, &owns)| owns & m.any(acknowledge(target))))
        });
        link.answer(
            m,
            name,
            Backward { room, acknowledge: m.concat(acknowledged).delayed(&format!("{name}_ack")) },
        );

        let rewritten = decoded.iter().any(|vc| vc.header.differs_from(decoded[0].header));
        let header = if rewritten {
            m.pick(push.iter().zip(&decoded).map(|(&push, vc)| (push, vc.header)))
        } else {
            decoded[0].header
        };
        let source =
            forward.flit.source.slice(0, if shape.from_endpoint { 0 } else { link.source_bits });
        // Writing whenever there is room keeps the late `valid` away from the wide write enable.
        let write = if link.transport.flow != Flow::Credits && push.len() == 1 {
            room
        } else {
            m.any(push.iter().copied())
        };
        let data = m.concat([forward.flit.payload, source, header]);
        let (depth, pipelined, buffer) =
            (link.transport.depth, router.pipelined, format!("{name}_buffer"));
        let front = if (push.len(), depth, pipelined, m.library.style.buffers)
            == (1, 2, false, Buffers::Auto)
        {
            skid_buffer(m, &buffer, push[0], data, channels[0].full)
        } else {
            VcBuffer { depth, pipelined, write, data, push, chosen: chosen.clone(), pop }
                .build(m, &buffer)
        };
        let [payload, source, header] =
            front.split([link.payload_bits, source.width(), header.width()]);
        Self {
            name,
            granted,
            stalled,
            flow: link.transport.flow,
            last: m.pick(
                chosen.iter().zip(&channels).map(|(&chosen, channel)| (chosen, channel.last)),
            ),
            flit: Flit {
                header,
                source: if shape.from_endpoint { forward.flit.source } else { source },
                payload,
            },
            header: Header { packed: header, present: passed },
            channels,
            chosen,
        }
    }

    /// Whether any packet turns from this input to `port`.
    pub fn reaches(&self, port: usize) -> bool {
        self.channels.iter().any(|channel| channel.requests.keys().any(|target| target.0 == port))
    }

    /// Whether the front flit of an input with one virtual channel is for `port`.
    pub fn is_routed_to(&self, port: usize) -> Signal<'m> {
        let routes = self.channels[0].routes.iter().filter(|(target, _)| target.0 == port);
        self.last.builder.any(routes.map(|(_, &routed)| routed))
    }

    pub fn asks_for_port(&self, port: usize) -> Signal<'m> {
        self.asks(|target| target.0 == port)
    }

    pub fn asks_for(&self, port: usize, vc: u32) -> Signal<'m> {
        self.asks(|target| *target == (port, vc))
    }

    fn asks(&self, include: impl Fn(&Target) -> bool) -> Signal<'m> {
        let m = self.last.builder;
        m.any(self.channels.iter().zip(&self.chosen).map(|(channel, &chosen)| {
            chosen
                & m.any(
                    channel
                        .requests
                        .iter()
                        .filter(|(target, _)| include(target))
                        .map(|(_, &asks)| asks),
                )
        }))
    }

    /// For each virtual channel that can own an output channel, whether it does.
    pub fn owners(&self, port: usize, vc: u32) -> impl Iterator<Item = Signal<'m>> {
        self.channels.iter().filter_map(move |channel| channel.owns.get(&(port, vc)).copied())
    }
}

/// A flit being written into one virtual channel.
struct Arrival<'m> {
    push: Signal<'m>,
    last: Signal<'m>,
    wants: Signal<'m>,
}

impl<'m> InputChannel<'m> {
    fn new(
        m: &'m Builder,
        name: &str,
        router: &RouterShape,
        port: &InputShape,
        position: usize,
        arrival: Arrival<'m>,
        outputs: &[Option<Output<'m>>],
    ) -> Self {
        let depth = port.link.transport.depth;
        let pop = m.wire(&format!("{name}_pop"), 1);
        let queue = control_queue(
            m,
            name,
            depth,
            arrival.push,
            m.concat([arrival.wants, arrival.last]),
            pop.get(),
        );
        let [wants, last] = queue.front.split([arrival.wants.width(), 1]);
        let in_packet = m.register(&format!("{name}_in_packet"), 1, 0).set_if(pop.get(), !last);
        let may_start = if router.stores_whole_packets {
            Level::new(
                m,
                &format!("{name}_tails"),
                depth,
                0,
                arrival.push & arrival.last,
                pop.get() & last,
            )
            .at_least(1)
        } else {
            m.bit(true)
        };

        let (decisions, candidates): (Vec<&Decision>, _) =
            (port.decoder.decisions(position).collect(), port.decoder.candidates(position));
        let mut heads: BTreeMap<Target, Signal> = BTreeMap::new();
        for (target, request) in choose(m, outputs, &decisions, &candidates, &wants.bits()) {
            heads.entry(target).and_modify(|known| *known = *known | request).or_insert(request);
        }
        // Every flit carries its packet's header. Where that leaves no choice, a flit's own route
        // names the channel that its head took, and only assertions need it remembered.
        let no_choice = decisions.iter().all(|decision| {
            decision.candidates.iter().map(|c| c.vcs.count_ones()).sum::<u32>() <= 1
        });
        let [mut requests, mut routes, mut owns] = [(); 3].map(|()| BTreeMap::new());
        for (&(output, vc), &head) in &heads {
            let target = format!("{}_vc{vc}", router.outputs[output].name);
            let owner = m.register(&format!("{name}_owns_{target}"), 1, 0);
            let routed_there = candidates
                .iter()
                .zip(wants.bits())
                .filter(|(c, _)| usize::from(c.port) == output && c.vcs >> vc & 1 == 1);
            let routed_there = m.any(routed_there.map(|(_, wanted)| wanted));
            let takes_body =
                m.any(outputs[output].iter().map(|output| output.channel(vc).takes_body));
            let request = if no_choice {
                in_packet.select(routed_there & takes_body, head & may_start)
            } else {
                owner.q & queue.level.at_least(1) & takes_body | !in_packet & head & may_start
            };
            let request = request.named(&format!("{name}_asks_{target}"));
            owner.set_if(pop.get(), request & !last);
            requests.insert((output, vc), request);
            routes.insert((output, vc), routed_there);
            owns.insert((output, vc), owner.q);
        }
        let owned: Vec<Signal> = owns.values().copied().collect();
        m.assert(
            &format!("{name}_owns_one_channel_in_a_packet"),
            m.at_most_one(&owned) & m.any(owned).equals(in_packet),
        );
        m.assert(
            &format!("{name}_takes_no_pruned_turn"),
            !arrival.push | m.any(arrival.wants.bits()),
        );
        Self { requests, routes, owns, last, full: queue.level.is_full(), pop }
    }
}
