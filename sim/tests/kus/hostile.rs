//! Plays a script on the engine beat by beat, with sources that pause and sinks that stick.

use std::collections::VecDeque;

use nocsmith_net::EndpointId;
use nocsmith_sim::Engine;
use nocsmith_sim::engine::Taken;

use crate::Case;

/// A packet that its source starts on at `release`, or once it has finished the earlier ones.
#[derive(Clone, Copy, Debug)]
pub struct Send {
    pub release: u64,
    pub source: EndpointId,
    pub destination: EndpointId,
    pub flits: u32,
    /// Cycles in which the network is ready for the last beat of several and is offered nothing.
    pub pause: u64,
    /// The flow that it belongs to, if its latency counts.
    pub flow: Option<usize>,
}

/// A sink refuses each packet for `cycles`, at its first beat or at its last.
#[derive(Clone, Copy, Debug)]
pub struct Refusal {
    pub cycles: u64,
    pub at_last: bool,
}

/// Runs until every packet of a flow has arrived, or to `end`. Returns the worst latency of each
/// flow, in which a packet that is still under way counts with its age.
pub fn play(case: &Case, mut script: Vec<Send>, sinks: &[Refusal], end: u64) -> Vec<u64> {
    script.sort_by_key(|send| send.release);
    let mut engine = Engine::new(&case.network);
    let mut queues = vec![VecDeque::new(); sinks.len()];
    (0..script.len()).for_each(|index| queues[script[index].source.index()].push_back(index));
    let senders: Vec<usize> = (0..queues.len()).filter(|&id| !queues[id].is_empty()).collect();
    let (mut beats, mut refused) = (vec![0; sinks.len()], vec![0; sinks.len()]);
    let mut under_way = vec![0; script.len()];
    let mut arrived: Vec<Option<u64>> = vec![None; script.len()];
    let mut awaited = script.iter().filter(|send| send.flow.is_some()).count();
    for now in 0..end {
        engine.step(|sink, flit, _| {
            let (refusal, refused) = (sinks[sink.index()], &mut refused[sink.index()]);
            if *refused < refusal.cycles && (flit.last() || !refusal.at_last) {
                *refused += 1;
                return false;
            }
            if flit.last() {
                let index: usize = under_way[flit.packet() as usize];
                (*refused, arrived[index]) = (0, Some(now));
                awaited -= usize::from(script[index].flow.is_some());
            }
            true
        });
        if awaited == 0 {
            break;
        }
        for &source in &senders {
            let Some(&index) = queues[source].front() else { continue };
            let (send, sent) = (&mut script[index], &mut beats[source]);
            if send.release > now {
                continue;
            }
            if *sent > 0 && *sent + 1 == send.flits && send.pause > 0 {
                send.pause -= u64::from(engine.is_ready(send.source));
                continue;
            }
            match engine.offer(send.source, send.destination, *sent + 1 == send.flits) {
                Taken::No => continue,
                Taken::Sent(packet) => under_way[packet as usize] = index,
                Taken::Dropped => {}
            }
            *sent = (*sent + 1) % send.flits;
            if *sent == 0 {
                queues[source].pop_front();
            }
        }
    }
    let mut worst = vec![0; case.schedule.flows.len()];
    for (send, arrived) in script.iter().zip(arrived) {
        if let Some(flow) = send.flow {
            worst[flow] = worst[flow].max(arrived.unwrap_or(end).saturating_sub(send.release));
        }
    }
    worst
}
