//! Feeds the engine whole packets from a [`Workload`], and tells of each that arrives.

use nocsmith_net::{EndpointId, Network};

use crate::engine::{Engine, Taken};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Packet {
    pub destination: EndpointId,
    pub flits: u32,
    /// The cycle in which it joined its source's queue.
    pub created: u64,
    /// For the workload's own use.
    pub tag: u64,
}

/// What a source does next.
#[derive(Clone, Copy, Debug)]
pub enum Next {
    Send(Packet),
    /// Nothing before this cycle, unless the source is woken.
    At(u64),
    /// Nothing until the source is woken.
    Sleep,
}

/// A packet whose last flit has been accepted.
#[derive(Clone, Copy, Debug)]
pub struct Delivery {
    pub source: EndpointId,
    pub packet: Packet,
    /// The cycle in which the network took its first flit.
    pub injected: u64,
    pub delivered: u64,
    /// Links between nodes that it crossed.
    pub hops: u32,
}

/// The packets of a run. Sources pull them one at a time, so a backlog need not be stored.
pub trait Workload {
    /// Called in cycle 0, when `source` has finished a packet, and when its time or a wake-up has
    /// come. It may be called early.
    fn next(&mut self, source: EndpointId, now: u64) -> Next;

    /// Push to `wake` the sources that may now have something to send. They are asked in this
    /// same cycle; to model a registered reply, answer with [`Next::At`].
    fn delivered(&mut self, _delivery: &Delivery, _wake: &mut Vec<EndpointId>) {}

    /// The `tready` of `sink` for a flit that it is shown in this cycle.
    fn accepts(&mut self, _sink: EndpointId, _last: bool, _now: u64) -> bool {
        true
    }

    /// The packets created before `now` that [`next`](Self::next) has not yet handed out.
    fn backlog(&self, _source: EndpointId, _now: u64) -> u64 {
        0
    }
}

/// Alarms further off than this ring early, and are set again.
const CALENDAR_CYCLES: u64 = 256;
/// The delivery cycle of a packet that has not arrived.
const UNDER_WAY: u64 = u64::MAX;

#[derive(Clone)]
struct Sender {
    packet: Packet,
    /// Flits still to send. 0 between packets.
    remaining: u32,
    /// Whether it is in the list of active sources.
    active: bool,
    alarm: u64,
    /// The latest cycle in which it had nothing to send.
    idle_at: u64,
}

pub struct Driver<'a> {
    pub engine: Engine<'a>,
    /// The cycle that [`step`](Self::step) runs next.
    pub now: u64,
    /// Flits accepted by sinks so far.
    pub flits_delivered: u64,
    /// Packets that were refused, cut short or thrown away so far.
    pub packets_dropped: u64,
    senders: Vec<Sender>,
    active: Vec<EndpointId>,
    woken: Vec<EndpointId>,
    calendar: Vec<Vec<EndpointId>>,
    alarms: usize,
    under_way: Vec<Delivery>,
}

impl<'a> Driver<'a> {
    pub fn new(network: &'a Network) -> Self {
        let topology = &network.topology;
        let packet = Packet { destination: EndpointId(0), flits: 0, created: 0, tag: 0 };
        let sender = Sender { packet, remaining: 0, active: false, alarm: u64::MAX, idle_at: 0 };
        Self {
            engine: Engine::new(network),
            now: 0,
            flits_delivered: 0,
            packets_dropped: 0,
            senders: vec![sender; topology.endpoints.len()],
            active: Vec::new(),
            woken: topology.endpoint_ids().filter(|&id| topology.entry(id).is_some()).collect(),
            calendar: vec![Vec::new(); CALENDAR_CYCLES as usize],
            alarms: 0,
            under_way: Vec::new(),
        }
    }

    /// Runs one cycle, and shows `observe` each packet that arrives in it.
    #[inline]
    pub fn step(&mut self, workload: &mut impl Workload, mut observe: impl FnMut(&Delivery)) {
        let Self { engine, under_way, woken, flits_delivered, now, .. } = self;
        engine.step(|sink, flit, hops| {
            let accepted = workload.accepts(sink, flit.last(), *now);
            *flits_delivered += u64::from(accepted);
            if accepted && flit.last() {
                let delivery = &mut under_way[flit.packet() as usize];
                (delivery.delivered, delivery.hops) = (*now, hops);
                workload.delivered(delivery, woken);
                observe(delivery);
            }
            accepted
        });
        for &(_, packet) in self.engine.discarded() {
            self.under_way[packet as usize].delivered = self.now;
            self.packets_dropped += 1;
        }
        self.wake_sources();
        let mut active = std::mem::take(&mut self.active);
        let mut kept = 0;
        for index in 0..active.len() {
            let source = active[index];
            active[kept] = source;
            kept += usize::from(self.run_source(source, workload));
        }
        active.truncate(kept);
        self.active = active;
        self.now += 1;
    }

    #[inline]
    fn wake_sources(&mut self) {
        for source in self.calendar[(self.now % CALENDAR_CYCLES) as usize].drain(..) {
            self.alarms -= 1;
            if self.senders[source.index()].alarm == self.now {
                self.woken.push(source);
            }
        }
        for source in self.woken.drain(..) {
            let sender = &mut self.senders[source.index()];
            if !std::mem::replace(&mut sender.active, true) {
                sender.idle_at = self.now;
                self.active.push(source);
            }
        }
    }

    /// Returns whether the source stays active.
    #[inline(always)]
    fn run_source(&mut self, source: EndpointId, workload: &mut impl Workload) -> bool {
        let sender = &mut self.senders[source.index()];
        if sender.remaining == 0 {
            let next = workload.next(source, self.now);
            let Next::Send(packet) = next else {
                if let Next::At(cycle) = next {
                    sender.alarm = cycle.clamp(self.now + 1, self.now + CALENDAR_CYCLES - 1);
                    self.calendar[(sender.alarm % CALENDAR_CYCLES) as usize].push(source);
                    self.alarms += 1;
                }
                sender.active = false;
                return false;
            };
            (sender.packet, sender.remaining) = (packet, packet.flits);
        }
        let packet = sender.packet;
        match self.engine.offer(source, packet.destination, sender.remaining == 1) {
            Taken::No => return true,
            Taken::Sent(id) if sender.remaining == packet.flits => {
                let delivery =
                    Delivery { source, packet, injected: self.now, delivered: UNDER_WAY, hops: 0 };
                if self.under_way.len() <= id as usize {
                    self.under_way.resize(id as usize + 1, Delivery { delivered: 0, ..delivery });
                }
                self.under_way[id as usize] = delivery;
            }
            Taken::Sent(_) => {}
            Taken::Dropped => self.packets_dropped += u64::from(sender.remaining == 1),
        }
        sender.remaining -= 1;
        true
    }

    /// Whether the network is empty and every source sleeps, so that nothing more will happen.
    pub fn is_finished(&self) -> bool {
        self.engine.is_empty()
            && self.active.is_empty()
            && self.woken.is_empty()
            && self.alarms == 0
    }

    /// Whether `source` has had something to send in every cycle since `cycle`.
    pub fn busy_since(&self, source: EndpointId, cycle: u64) -> bool {
        let sender = &self.senders[source.index()];
        sender.active && sender.idle_at <= cycle
    }

    /// Whether some source is still sending packets created before `cycle`.
    pub fn is_sending_older_than(&self, cycle: u64) -> bool {
        self.active.iter().any(|source| self.senders[source.index()].packet.created < cycle)
    }

    /// Whether a packet created before `cycle` is in the network.
    pub fn carries_older_than(&self, cycle: u64) -> bool {
        self.under_way.iter().any(|slot| slot.delivered == UNDER_WAY && slot.packet.created < cycle)
    }
}
