//! The ports of the top module, by name.

use nocsmith_net::Network;
use nocsmith_net::topology::Endpoint;

/// The input with a bit for each redundant path that is out of service.
pub const PATH_DOWN: &str = "path_down";

/// With programmable routes: the input that keeps sources from beginning packets, the output that
/// says that the held network is empty, and the write port of the tables.
pub const HOLD: &str = "hold";
pub const IDLE: &str = "idle";
pub const CONFIG_WRITE: &str = "config_write";
pub const CONFIG_ADDRESS: &str = "config_address";
pub const CONFIG_DATA: &str = "config_data";

/// The signals that a beat carries unchanged from source to sink, each with its width.
pub fn carried(network: &Network) -> Vec<(&'static str, u32)> {
    let router = &network.router;
    let keep = if network.spec.router.tkeep { router.data_bits / 8 } else { 0 };
    let all =
        [("tdata", router.data_bits), ("tkeep", keep), ("tuser", network.spec.router.tuser_bits)];
    all.into_iter().filter(|(_, width)| *width > 0).collect()
}

pub fn carried_bits(network: &Network) -> u32 {
    carried(network).iter().map(|(_, width)| width).sum()
}

/// The carried signals and, above them, the flag of a truncated packet where a source can set it.
pub fn payload_bits(network: &Network) -> u32 {
    carried_bits(network) + u32::from(network.sources_truncate())
}

/// A signal of the stream into the network, such as `s_axis_ep0_tvalid`.
pub fn slave(endpoint: &Endpoint, signal: &str) -> String {
    format!("s_axis_{}_{signal}", endpoint.name)
}

/// A signal of the stream out of the network.
pub fn master(endpoint: &Endpoint, signal: &str) -> String {
    format!("m_axis_{}_{signal}", endpoint.name)
}

/// One of an endpoint's flags: `dropped`, `truncated` or `discarded`.
pub fn flag(endpoint: &Endpoint, flag: &str) -> String {
    format!("{}_{flag}", endpoint.name)
}
