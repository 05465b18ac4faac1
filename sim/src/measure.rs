//! One run: warm up, measure, drain, and judge whether the network kept up.

use hdrhistogram::Histogram;
use nocsmith_net::spec::Pattern;
use nocsmith_net::{EndpointId, Network, Result};
use serde::{Deserialize, Serialize};

use crate::bounds::Bounds;
use crate::driver::{Delivery, Driver, Workload};
use crate::traffic::{Matrix, OpenLoop, RequestReply};

const DEFAULT_LOAD: f64 = 0.1;
const DEFAULT_SHARE_OF_BOUND: f64 = 0.3;
const CYCLES_BETWEEN_DEADLOCK_CHECKS: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Steady,
    /// Some source's backlog keeps growing.
    Saturated,
    /// Some flits can never move again.
    Deadlocked,
}

/// Cycles from a packet's creation to the delivery of its last flit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Latency {
    pub mean: f64,
    pub p50: u64,
    pub p99: u64,
    pub max: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub status: Status,
    /// All cycles simulated: warm-up, measurement and drain.
    pub cycles: u64,
    /// Flits a cycle for each endpoint that sends.
    pub offered_load: f64,
    pub accepted_load: f64,
    /// The measured packets that arrived.
    pub packets: u64,
    /// Links between routers.
    pub mean_hops: Option<f64>,
    /// Only for a steady run: otherwise it would be a mean over the lucky packets.
    pub latency: Option<Latency>,
    /// From a request's creation to the end of its reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub round_trip: Option<Latency>,
    #[serde(flatten)]
    pub bounds: Bounds,
    /// The channels whose flits can never move again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub deadlocked_channels: Vec<String>,
}

/// Runs the traffic of the network's file.
pub fn simulate(network: &Network) -> Result<Report> {
    let traffic = &network.spec.traffic;
    let matrix = Matrix::new(network, traffic)?;
    let replies = traffic.pattern == Pattern::RequestReply;
    let reply_flits = traffic.reply_flits.filter(|_| replies).unwrap_or(traffic.packet_flits);
    let bounds = Bounds::new(network, &matrix, f64::from(traffic.packet_flits + reply_flits) / 2.0);
    let load = traffic.load.unwrap_or(DEFAULT_LOAD.min(DEFAULT_SHARE_OF_BOUND * bounds.ideal_load));
    let run = Run::new(network, &bounds, replies);
    let senders = matrix.senders();
    Ok(if replies {
        run.finish(RequestReply::new(network, &matrix, load), load, senders, bounds)
    } else {
        let workload = OpenLoop::new(&matrix, load, traffic.packet_flits, network.spec.run.seed);
        run.finish(workload, load, senders, bounds)
    })
}

struct Latencies {
    histogram: Histogram<u64>,
    sum: u64,
}

impl Latencies {
    fn new() -> Self {
        Self { histogram: Histogram::new(3).expect("3 figures is a valid precision"), sum: 0 }
    }

    #[inline]
    fn record(&mut self, cycles: u64) {
        self.histogram.record(cycles).expect("the histogram grows as needed");
        self.sum += cycles;
    }

    fn summary(&self) -> Option<Latency> {
        (!self.histogram.is_empty()).then(|| Latency {
            mean: self.sum as f64 / self.histogram.len() as f64,
            p50: self.histogram.value_at_quantile(0.5),
            p99: self.histogram.value_at_quantile(0.99),
            max: self.histogram.max(),
        })
    }
}

struct Run<'a> {
    network: &'a Network,
    driver: Driver<'a>,
    /// Packets created in these cycles are measured.
    window: std::ops::Range<u64>,
    latencies: Latencies,
    round_trips: Option<Latencies>,
    hops: u64,
    deadlocked: Vec<String>,
}

impl<'a> Run<'a> {
    fn new(network: &'a Network, bounds: &Bounds, replies: bool) -> Self {
        let run = &network.spec.run;
        let start = run.warmup_cycles.unwrap_or(1000.max(10 * bounds.zero_load_latency as u64));
        Self {
            network,
            driver: Driver::new(network),
            window: start..start + run.cycles,
            latencies: Latencies::new(),
            round_trips: replies.then(Latencies::new),
            hops: 0,
            deadlocked: Vec::new(),
        }
    }

    /// Runs up to `cycle`, or until a deadlock is found.
    fn run_to(&mut self, workload: &mut impl Workload, cycle: u64) {
        let Self { network, driver, window, latencies, round_trips, hops, .. } = self;
        let mut observe = |delivery: &Delivery| {
            if window.contains(&delivery.packet.created) {
                latencies.record(delivery.delivered - delivery.packet.created);
                *hops += u64::from(delivery.hops);
                if let Some(round_trips) = round_trips {
                    RequestReply::round_trip(network, delivery)
                        .inspect(|&trip| round_trips.record(trip));
                }
            }
        };
        while driver.now < cycle && self.deadlocked.is_empty() {
            driver.step(workload, &mut observe);
            if driver.now.is_multiple_of(CYCLES_BETWEEN_DEADLOCK_CHECKS) {
                self.deadlocked = deadlocked_channels(network, driver);
            }
        }
    }

    fn backlogs(&self, workload: &impl Workload) -> Vec<u64> {
        let sources = self.network.topology.endpoint_ids();
        sources.map(|source| workload.backlog(source, self.driver.now)).collect()
    }

    fn finish(
        mut self,
        mut workload: impl Workload,
        load: f64,
        senders: usize,
        bounds: Bounds,
    ) -> Report {
        let (start, end) = (self.window.start, self.window.end);
        let middle = start + (end - start) / 2;
        self.run_to(&mut workload, start);
        let delivered_before = self.driver.flits_delivered;
        self.run_to(&mut workload, middle);
        let earlier = self.backlogs(&workload);
        self.run_to(&mut workload, end);
        let delivered = self.driver.flits_delivered - delivered_before;
        let packets =
            load * (end - middle) as f64 / f64::from(self.network.spec.traffic.packet_flits);
        let mut saturated =
            self.backlog_grows(&earlier, &self.backlogs(&workload), middle, packets, senders);

        // The measured packets finish under the same load.
        let patience = (end - start).max(1000).max(20 * bounds.zero_load_latency as u64);
        let stride = (bounds.zero_load_latency as u64 / 4).max(8);
        while !saturated
            && self.deadlocked.is_empty()
            && (self.driver.is_sending_older_than(end) || self.driver.carries_older_than(end))
        {
            self.run_to(&mut workload, self.driver.now + stride);
            saturated = self.driver.now > end + patience;
        }
        self.deadlocked = deadlocked_channels(self.network, &self.driver);
        let status = match (self.deadlocked.is_empty(), saturated) {
            (false, _) => Status::Deadlocked,
            (_, true) => Status::Saturated,
            _ => Status::Steady,
        };
        let steady =
            |latencies: &Latencies| latencies.summary().filter(|_| status == Status::Steady);
        let packets = self.latencies.histogram.len();
        Report {
            status,
            cycles: self.driver.now,
            offered_load: load,
            accepted_load: delivered as f64 / (senders as f64 * (end - start) as f64),
            packets,
            mean_hops: (packets > 0).then(|| self.hops as f64 / packets as f64),
            latency: steady(&self.latencies),
            round_trip: self.round_trips.as_ref().and_then(steady),
            bounds,
            deadlocked_channels: self.deadlocked,
        }
    }

    /// Whether backlogs have grown since `cycle` by more than chance explains, given that a source
    /// has created about `packets` since.
    fn backlog_grows(
        &self,
        earlier: &[u64],
        later: &[u64],
        cycle: u64,
        packets: f64,
        senders: usize,
    ) -> bool {
        let growths =
            || later.iter().zip(earlier).map(|(&later, &earlier)| later as f64 - earlier as f64);
        let never_caught_up = |(source, growth): (usize, f64)| {
            self.driver.busy_since(EndpointId::new(source), cycle)
                && growth > (0.02 * packets).max(8.0)
        };
        // In a short run no single source shows it, but all of them together do.
        let all = packets * senders as f64;
        growths().enumerate().any(never_caught_up)
            || growths().sum::<f64>() > 0.02 * all + 3.0 * all.sqrt()
    }
}

fn deadlocked_channels(network: &Network, driver: &Driver) -> Vec<String> {
    let channels = driver.engine.deadlocked_channels().into_iter();
    channels.map(|(link, vc)| network.channel_name(link, vc)).collect()
}
