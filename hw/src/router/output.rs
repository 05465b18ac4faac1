//! An output port: the state of its virtual channels, its arbiter and its column of the crossbar.

use nocsmith_net::ids::ones;
use nocsmith_net::transport::Flow;

use super::input::Input;
use super::{OutputShape, RouterShape};
use crate::link::{Flit, Forward, LinkShape};
use crate::netlist::{Builder, Register, Signal, Wire};
use crate::parts::arbiter::round_robin;
use crate::parts::credits;
use crate::parts::crossbar::Column;
use crate::parts::level::Level;

pub struct OutputChannel<'m> {
    pub vc: u32,
    /// Whether the packet that owns the channel may send.
    pub takes_body: Signal<'m>,
    /// Whether a new packet may take it.
    pub takes_head: Signal<'m>,
    pub head_credits: u32,
    /// `None` on a link without credits.
    pub credits: Option<Level<'m>>,
    pub acknowledge: Signal<'m>,
    owned: Register<'m>,
    send: Wire<'m>,
}

pub struct Output<'m> {
    pub shape: &'m OutputShape<'m>,
    pub link: LinkShape,
    pub channels: Vec<OutputChannel<'m>>,
    /// Room in the next buffer, where that is left out of the requests and applied to the grant.
    late_room: Signal<'m>,
}

impl<'m> Output<'m> {
    pub fn new(m: &'m Builder, router: &RouterShape, shape: &'m OutputShape) -> Option<Self> {
        let link = shape.link?;
        let backward = link.listen(m, &shape.name);
        let counts = link.transport.flow == Flow::Credits;
        // `ready` comes from far away. With one VC on every input, no choice depends on it.
        let late = !counts && router.inputs.iter().all(|input| input.link.vc_count() == 1);
        let channels = ones(link.vcs).enumerate().map(|(position, vc)| {
            let name = format!("{}_vc{vc}", shape.name);
            let (owned, send) =
                (m.register(&format!("{name}_owned"), 1, 0), m.wire(&format!("{name}_send"), 1));
            let (room, head_credits) = (backward.room.at(position), shape.head_credits[position]);
            let credits =
                counts.then(|| credits::counter(m, &name, link.transport.depth, send.get(), room));
            let has = |count| {
                credits.map_or(if late { m.bit(true) } else { room }, |credits| {
                    credits.at_least(count)
                })
            };
            let takes_head = (!owned.q & has(head_credits)).named(&format!("{name}_free"));
            let acknowledge =
                if link.acknowledged { backward.acknowledge.at(position) } else { m.bit(false) };
            OutputChannel {
                vc,
                takes_body: has(1),
                takes_head,
                head_credits,
                credits,
                acknowledge,
                owned,
                send,
            }
        });
        let late_room = if late { backward.room } else { m.bit(true) };
        Some(Self { shape, link, channels: channels.collect(), late_room })
    }

    pub fn channel(&self, vc: u32) -> &OutputChannel<'m> {
        &self.channels[self.link.position(vc)]
    }

    /// Arbitrates among the inputs that can reach this port, and drives its link. Returns each
    /// one's grant.
    pub fn serve(
        &self,
        m: &'m Builder,
        router: &RouterShape,
        port: usize,
        inputs: &[Input<'m>],
    ) -> Vec<(usize, Signal<'m>)> {
        let name = &self.shape.name;
        let (numbers, rivals): (Vec<usize>, Vec<&Input>) =
            inputs.iter().enumerate().filter(|(_, input)| input.reaches(port)).unzip();
        let requests: Vec<Signal> = rivals
            .iter()
            .map(|input| input.asks_for_port(port).named(&format!("{}_asks_{name}", input.name)))
            .collect();
        let moves =
            (m.any(requests.iter().copied()) & self.late_room).named(&format!("{name}_moves"));
        let winners = round_robin(m, &format!("{name}_arbiter"), &requests, moves);
        let of_winner = |value: &dyn Fn(&Input<'m>) -> Signal<'m>| {
            m.any(rivals.iter().zip(&winners).map(|(input, &wins)| wins & value(input)))
        };
        let last = of_winner(&|input| input.last).named(&format!("{name}_last"));
        for channel in &self.channels {
            let send = if self.channels.len() == 1 {
                moves
            } else {
                of_winner(&|input| input.asks_for(port, channel.vc))
            };
            channel.send.drive(send);
            channel.owned.set_if(channel.send.get(), !last);
            let owners: Vec<Signal> =
                rivals.iter().flat_map(|input| input.owners(port, channel.vc)).collect();
            let exclusive = m.at_most_one(&owners) & m.any(owners).equals(channel.owned.q);
            m.assert(&format!("{name}_vc{}_has_one_owner", channel.vc), exclusive);
        }
        let flits = rivals
            .iter()
            .map(|input| Flit { header: input.header.select(self.link.header), ..input.flit });
        let column = Column {
            name: name.clone(),
            inputs: flits.collect(),
            grants: winners.clone(),
            pipelined: router.pipelined,
        };
        let mut valid = m.concat(self.channels.iter().map(|channel| channel.send.get()));
        let mut last = last;
        if router.pipelined {
            (valid, last) =
                (valid.delayed(&format!("{name}_valid")), last.stored(&format!("{name}_last")));
        }
        self.link.send(m, name, Forward { valid, last, flit: column.build(m, router.lut_inputs) });
        numbers.into_iter().zip(winners.into_iter().map(|wins| wins & self.late_room)).collect()
    }
}
