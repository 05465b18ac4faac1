//! Takes programmable routes through hold, drain, load and resume in mid-traffic.

use nocsmith_net::Network;
use nocsmith_net::routing::Algorithms;
use nocsmith_net::routing::programmable::{ConfigPort, Write};
use nocsmith_net::spec::Spec;
use nocsmith_net::topology::Reference;
use nocsmith_sim::traffic::{Random, random};
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::Plan;
use super::pins::{Config, Pins, Values};

/// When the loads begin, in twelfths of the run. Resets follow the first, and must not undo it.
const STARTS: [u64; 3] = [2, 6, 9];

pub struct Image {
    network: Network,
    writes: Vec<Write>,
}

/// The images to load in turn: a repair, the healthy routes, and a repair. These are of the file's
/// faults, or else of one dead link and of one dead router. None unless the routes are programmable.
pub fn images(network: &Network, seed: u64) -> Vec<Image> {
    if !network.spec.routing.programmable {
        return Vec::new();
    }
    let repair = |mut spec: Spec| {
        // Only the default is safe without a proof.
        spec.routing.repair = None;
        network.repaired(spec, &Algorithms::default()).ok()
    };
    let links = network.topology.linked_pairs();
    let link = links.choose(&mut random(seed, 0)).filter(|_| network.spec.faults.is_empty());
    let dead_link = link.and_then(|&link| repair(network.spec.clone().with_dead_links(&[link])));
    // Only a dead router makes the sources refuse packets, and their address books differ.
    let dead_router = link.and_then(|[_, router]| {
        let mut spec = network.spec.clone();
        spec.faults.routers.push(Reference::Id(router.0));
        repair(spec)
    });
    let image = |routes: &Network| {
        let network = routes.loaded().expect("programmable routes fit their own circuit");
        Image { writes: ConfigPort::new(&network).writes(&network), network }
    };
    let [first, last] = [&dead_link, &dead_router].map(|drawn| drawn.as_ref().unwrap_or(network));
    [first, network.as_built(), last].map(image).into()
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Running,
    Draining,
    /// With the number of words written.
    Loading(usize),
}

pub struct Reloads<'a> {
    images: &'a [Image],
    pins: Option<Config>,
    random: Random,
    cycles: u64,
    phase: Phase,
    done: usize,
    /// The cycles spent on reloads, which do not count as cycles of traffic.
    pub paused: u64,
}

impl<'a> Reloads<'a> {
    pub fn new(images: &'a [Image], pins: &Pins, plan: &Plan) -> Self {
        let (random, cycles) = (random(plan.seed, u64::MAX - 1), plan.cycles);
        Self {
            images,
            pins: pins.config,
            random,
            cycles,
            phase: Phase::Running,
            done: 0,
            paused: 0,
        }
    }

    pub fn is_busy(&self) -> bool {
        self.phase != Phase::Running
    }

    pub fn most_writes(&self) -> u64 {
        self.images.iter().map(|image| image.writes.len() as u64).max().unwrap_or(0)
    }

    fn image(&self) -> &'a Image {
        &self.images[self.done]
    }

    pub fn drive(&mut self, inputs: &mut Values) {
        let Some(pins) = self.pins else { return };
        let was_held = inputs.is_set(pins.hold);
        // Between loads come short holds, and writes that must be ignored.
        let pauses = self.random.random_ratio(if was_held { 30 } else { 1 }, 40);
        inputs.set(pins.hold, self.is_busy() || pauses);
        let write = match self.phase {
            Phase::Loading(written) => self.image().writes.get(written).copied(),
            _ => (!was_held)
                .then(|| Write { address: self.random.random(), data: self.random.random() }),
        };
        inputs.set(pins.write, write.is_some());
        if let Some(Write { address, data }) = write {
            inputs.set(pins.address, address);
            inputs.set(pins.data, data);
        }
    }

    /// Ends `cycle`. Returns the network that the circuit has become, if a load has just ended.
    pub fn observe(&mut self, cycle: u64, outputs: &Values) -> Option<&'a Network> {
        let pins = self.pins?;
        self.paused += u64::from(self.is_busy());
        let is_due = |&start: &u64| cycle + 1 - self.paused >= self.cycles * start / 12;
        match self.phase {
            Phase::Running if STARTS.get(self.done).is_some_and(is_due) => {
                self.phase = Phase::Draining;
            }
            Phase::Draining if outputs.is_set(pins.idle) => self.phase = Phase::Loading(0),
            Phase::Loading(written) if written + 1 < self.image().writes.len() => {
                self.phase = Phase::Loading(written + 1);
            }
            Phase::Loading(_) => {
                let loaded = &self.image().network;
                (self.phase, self.done) = (Phase::Running, self.done + 1);
                return Some(loaded);
            }
            _ => {}
        }
        None
    }
}
