//! BookSim's traffic and the length of its runs, in our units.

use nocsmith_net::{Result, limits};
use toml::{Table, Value};

use super::config::{call, items};
use super::{Config, Section};
use crate::significant;

const RATE: &str = "injection_rate";

pub(super) fn section(config: &mut Config, endpoints: u64) -> Result<Section> {
    let mut section = Section::default();
    pattern(config, endpoints, &mut section)?;

    let (mut sizes, reply) = match config.flag("use_read_write")? {
        true => requests(config, &mut section)?,
        false => (sizes(config)?, 0),
    };
    sizes.retain(|&(_, weight)| weight > 0.0);
    let total: f64 = sizes.iter().map(|(_, weight)| weight).sum();
    if sizes.is_empty() {
        return Err(config.error("packet_size_rate", "no packet size has a rate above 0"));
    }
    let flits = sizes.iter().map(|&(flits, weight)| f64::from(flits) * weight / total).sum::<f64>()
        + f64::from(reply);
    if sizes.iter().all(|size| size.0 == sizes[0].0) {
        section.set("packet_flits", sizes[0].0);
    } else {
        let size = |&(flits, weight): &(u32, f64)| {
            table([("flits", flits.into()), ("weight", weight.into())])
        };
        section.set("packet_mix", sizes.iter().map(size).collect::<Vec<_>>());
    }

    let rate = config.number(RATE, 0.0..=f64::from(limits::PACKET_FLITS))?;
    let load = if config.flag("injection_rate_uses_flits")? { rate } else { rate * flits };
    if load > 1.0 {
        config.omit(RATE, format!("that is {load} flits a cycle, and a source sends at most 1"));
    }
    section.set("load", significant(load.min(1.0), 12));
    bursts(config, load / flits, &mut section)?;
    Ok(section)
}

fn table(entries: [(&str, Value); 2]) -> Table {
    entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

fn pattern(config: &mut Config, endpoints: u64, section: &mut Section) -> Result<()> {
    const KEY: &str = "traffic";
    let value = config.first(KEY);
    let (name, arguments) = call(&value);
    let argument = |index: usize| arguments.get(index).copied().filter(|text| !text.is_empty());
    section.set("pattern", name);
    match name {
        "uniform" | "transpose" | "bitcomp" | "bitrev" | "shuffle" => {}
        "tornado" | "neighbor" => {
            let mut read = |index, key, most| match argument(index) {
                Some(text) => config.parse(KEY, text, 1..=most),
                None => config.number(key, 1..=most),
            };
            let side = read(0, "k", limits::ENDPOINTS)? * read(2, "xr", limits::PORTS)?;
            let dimensions = read(1, "n", limits::ENDPOINTS.ilog2())?;
            if u64::from(side).saturating_pow(dimensions) == endpoints {
                section.set("shape", vec![side; dimensions as usize]);
            } else {
                config.omit(KEY, "its grid does not fit the endpoints, so they form one ring");
            }
        }
        "randperm" => {
            let seed = argument(0).map_or_else(|| config.first("perm_seed"), str::to_owned);
            section.set("permutation_seed", seed.parse::<u32>().unwrap_or(0));
            config.omit(KEY, "the same seed draws another permutation here");
        }
        "hotspot" => {
            let spots = items(argument(0).unwrap_or("-1"));
            let last = endpoints.min(limits::ENDPOINTS.into()) as i64 - 1;
            let spots = spots.iter().map(|spot| config.parse(KEY, spot, -1..=last));
            let spots: Vec<i64> = spots.collect::<Result<_>>()?;
            if spots.contains(&-1) {
                config.omit(KEY, "endpoint 0 stands for a hotspot that is drawn at random");
            }
            section.set("hotspots", spots.iter().map(|&spot| spot.max(0)).collect::<Vec<_>>());
            if let Some(weights) = argument(1) {
                section.set("hotspot_weights", stretched(config, KEY, weights, spots.len())?);
            }
        }
        _ => {
            section.set("pattern", "uniform");
            config.omit(KEY, "there is no such pattern, so traffic is uniform; try a flow table");
        }
    }
    Ok(())
}

/// `count` weights. A short list repeats its last entry.
fn stretched(config: &Config, key: &str, list: &str, count: usize) -> Result<Vec<f64>> {
    let list = items(list);
    (0..count).map(|index| config.parse(key, list[index.min(list.len() - 1)], 0.0..=1e9)).collect()
}

/// Each size of packet, with its weight.
fn sizes(config: &mut Config) -> Result<Vec<(u32, f64)>> {
    let (list, rates) = (config.first("packet_size"), config.first("packet_size_rate"));
    let size = |text| config.parse("packet_size", text, 1..=limits::PACKET_FLITS);
    let sizes: Vec<u32> = items(&list).into_iter().map(size).collect::<Result<_>>()?;
    let weights = stretched(config, "packet_size_rate", &rates, sizes.len())?;
    Ok(sizes.into_iter().zip(weights).collect())
}

/// The sizes of reads and writes with their weights, and the size of a reply.
fn requests(config: &mut Config, section: &mut Section) -> Result<(Vec<(u32, f64)>, u32)> {
    let writes = config.number("write_fraction", 0.0..=1.0)?;
    let mut size = |key| config.number(key, 1..=limits::PACKET_FLITS);
    let sizes =
        vec![(size("read_request_size")?, 1.0 - writes), (size("write_request_size")?, writes)];
    let (read, write) = (size("read_reply_size")?, size("write_reply_size")?);
    let reply = (f64::from(read) * (1.0 - writes) + f64::from(write) * writes).round() as u32;
    for (key, flits) in [("read_reply_size", read), ("write_reply_size", write)] {
        if flits != reply {
            config.omit(key, format!("all replies have the mean size, {reply}"));
        }
    }
    config.omit("use_read_write", "replies share the VCs of requests, and queue behind them");
    section.set("reply_flits", reply);
    Ok((sizes, reply))
}

/// `rate` is in packets a cycle.
fn bursts(config: &mut Config, rate: f64, section: &mut Section) -> Result<()> {
    const KEY: &str = "injection_process";
    let value = config.first(KEY);
    let (name, arguments) = call(&value);
    if name == "bernoulli" {
        return Ok(());
    } else if name != "on_off" {
        return Err(config
            .error(KEY, format!("unknown process `{name}`"))
            .help("use bernoulli or on_off"));
    }
    let mut read = |index: usize, key| match arguments.get(index) {
        Some(text) => config.parse(KEY, text, -1.0..=1.0),
        None => config.number(key, -1.0..=1.0),
    };
    // The chances of switching on, of switching off, and of a packet while on. One is left open.
    let (on, off) = match (read(0, "burst_alpha")?, read(1, "burst_beta")?, read(2, "burst_r1")?) {
        (on @ 0.0.., off @ 0.0.., ..0.0) => (on, off),
        (..0.0, off @ 0.0.., peak @ 0.0..) => (off * rate / (peak - rate), off),
        (on @ 0.0.., ..0.0, peak @ 0.0..) => (on, on * (peak - rate) / rate),
        _ => (0.0, 0.0),
    };
    if ![on, off].iter().all(|chance| (1e-6..=1.0).contains(chance)) {
        return Err(config.error(KEY, "the burst settings give no process at this rate").help(
            "set two of burst_alpha, burst_beta and burst_r1 above 0, and the third to -1.0",
        ));
    }
    let cycles = |chance: f64| significant(1.0 / chance, 6).into();
    section.set("bursts", table([("on_cycles", cycles(off)), ("off_cycles", cycles(on))]));
    Ok(())
}

pub(super) fn run(config: &mut Config) -> Result<Section> {
    let mut section = Section::default();
    if config.text("seed") == "time" {
        config.omit("seed", "results never depend on the clock: vary `run.seed`");
    } else {
        section.set("seed", config.number("seed", 0..=u32::MAX)?);
    }
    let mut count = |key, least| config.number(key, least..=i64::from(i32::MAX));
    let (period, warm) = (count("sample_period", 1)?, count("warmup_periods", 0)?);
    let measured = (count("max_samples", 1)? - warm).max(1);
    if warm == 0 {
        config.omit("warmup_periods", "warm-up has a fixed length, set by the network's size");
    } else {
        section.set("warmup_cycles", warm * period);
    }
    section.set("cycles", measured * period);
    Ok(section)
}
