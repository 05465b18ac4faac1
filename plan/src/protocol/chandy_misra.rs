//! Chandy and Misra: a router that learns of a shorter path tells all its neighbours.

use nocsmith_net::{Result, Topology};

use super::channels::Channels;
use super::{Tables, Traffic};

/// "My distance to `target` is `distance`."
pub struct MyDistance {
    target: u32,
    distance: u64,
}

pub fn run(topology: &Topology, mut channels: Channels<MyDistance>) -> Result<(Tables, Traffic)> {
    let routers = channels.routers();
    let mut tables = Tables::alone(routers);
    let mut largest = 0;
    let mut announce = |channels: &mut Channels<MyDistance>, router, target, distance: u64| {
        largest = distance.max(largest);
        channels
            .ports_of(router)
            .for_each(|port| channels.send(port, MyDistance { target, distance }));
    };
    (0..routers).for_each(|router| announce(&mut channels, router, router as u32, 0));
    while let Some((port, MyDistance { target, distance })) = channels.receive(u64::MAX)? {
        let port = &channels.ports[port];
        let (router, distance) = (port.router, distance + port.weight);
        if tables.rows[router].improve(target as usize, distance, port.neighbour as u32) {
            announce(&mut channels, router, target, distance);
        }
    }

    let mut traffic = channels.traffic(&[("mydist", channels.sent)], 2 * channels.sent, largest);
    traffic.time.bound = Some(routers as f64);
    // With unequal weights the worst order of delivery costs exponentially many messages.
    let weights = topology.links.iter().filter_map(|link| link.nodes().map(|_| link.weight));
    if weights.clone().min() == weights.max() {
        let per_channel = (routers * (routers - 1)) as u64;
        let messages = channels.ports.len() as u64 * per_channel;
        traffic.busiest_link.bound = Some(2 * per_channel);
        traffic.messages.bound = Some(messages);
        traffic.bits.bound = Some(2 * messages * u64::from(traffic.word_bits));
    }
    Ok((tables, traffic))
}
