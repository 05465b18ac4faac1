//! Active units send requests at random, and passive units answer each in the cycle after it ends.

use std::collections::VecDeque;

use nocsmith_net::{EndpointId, Network};

use super::{Matrix, OpenLoop};
use crate::driver::{Delivery, Next, Packet, Workload};

/// Unanswered requests at which an active unit waits. It bounds the queues of replies.
const MOST_OUTSTANDING: u32 = 256;

pub struct RequestReply<'a> {
    network: &'a Network,
    requests: OpenLoop<'a>,
    reply_flits: u32,
    outstanding: Vec<u32>,
    replies: Vec<VecDeque<Packet>>,
}

impl<'a> RequestReply<'a> {
    pub fn new(network: &'a Network, matrix: &'a Matrix, load: f64) -> Self {
        let (traffic, topology) = (&network.spec.traffic, &network.topology);
        let mut requests = OpenLoop::new(matrix, load, traffic.packet_flits, network.spec.run.seed);
        let passives = topology.endpoint_ids().filter(|&id| topology.endpoint(id).passive);
        passives.for_each(|passive| requests.silence(passive));
        Self {
            network,
            requests,
            reply_flits: traffic.reply_flits.unwrap_or(traffic.packet_flits),
            outstanding: vec![0; topology.endpoints.len()],
            replies: vec![VecDeque::new(); topology.endpoints.len()],
        }
    }

    /// The cycles from a request's creation to the end of its reply, if `delivery` is a reply.
    pub fn round_trip(network: &Network, delivery: &Delivery) -> Option<u64> {
        let is_reply = network.topology.endpoint(delivery.source).passive;
        is_reply.then(|| delivery.delivered - delivery.packet.tag)
    }
}

impl Workload for RequestReply<'_> {
    fn next(&mut self, source: EndpointId, now: u64) -> Next {
        let replies = &mut self.replies[source.index()];
        match replies.front() {
            Some(reply) if reply.created > now => return Next::At(reply.created),
            Some(_) => return replies.pop_front().map_or(Next::Sleep, Next::Send),
            None if self.outstanding[source.index()] == MOST_OUTSTANDING => {
                return Next::At(now + 1);
            }
            None => {}
        }
        let next = self.requests.next(source, now);
        self.outstanding[source.index()] += u32::from(matches!(next, Next::Send(_)));
        next
    }

    fn delivered(&mut self, delivery: &Delivery, wake: &mut Vec<EndpointId>) {
        let receiver = delivery.packet.destination;
        if self.network.topology.endpoint(receiver).passive {
            self.replies[receiver.index()].push_back(Packet {
                destination: delivery.source,
                flits: self.reply_flits,
                created: delivery.delivered + 1,
                tag: delivery.packet.created,
            });
            wake.push(receiver);
        } else {
            self.outstanding[receiver.index()] -= 1;
        }
    }

    fn backlog(&self, source: EndpointId, now: u64) -> u64 {
        self.requests.backlog(source, now) + self.replies[source.index()].len() as u64
    }
}
