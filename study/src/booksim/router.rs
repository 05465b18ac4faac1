//! BookSim's pipeline, buffers and routing functions.

use nocsmith_net::{Result, limits};

use super::{Config, Section};

/// The cycles of a hop that our router takes itself. The rest become link stages.
const HOP_CYCLES: u32 = 2;
const LONGEST_DELAY: u32 = 1000;

pub(super) struct Pipeline {
    /// Cycles through one of BookSim's routers.
    cycles: u32,
}

impl Pipeline {
    pub fn new(config: &mut Config) -> Result<Self> {
        let mut delay = |key, least| config.number(key, least..=LONGEST_DELAY);
        let (vc, switch) = (delay("vc_alloc_delay", 1)?, delay("sw_alloc_delay", 1)?);
        let rest = delay("routing_delay", 0)?
            + delay("st_prepare_delay", 0)?
            + delay("st_final_delay", 1)?;
        let allocation = if config.flag("speculative")? { vc.max(switch) } else { vc + switch };
        Ok(Self { cycles: rest + allocation })
    }

    /// The link stages that make a hop as long as BookSim's over a link of `cycles`, which the
    /// setting `key` leads to.
    pub fn stages(&self, config: &mut Config, key: &str, cycles: u32) -> u32 {
        let (hop, most) = (self.cycles.saturating_add(cycles), HOP_CYCLES + limits::LINK_STAGES);
        if hop > most {
            config.omit(key, format!("hops of {hop} cycles are cut to {most}, the longest here"));
        }
        hop.min(most) - HOP_CYCLES
    }

    pub fn section(&self, config: &mut Config, link_cycles: u32) -> Result<Section> {
        let vcs = config.number("num_vcs", 1..=limits::VCS)?;
        let depth = config.number("vc_buf_size", 1..=limits::BUFFER_FLITS)?;
        let stages = self.stages(config, "routing_delay", link_cycles);

        let theirs = 2 * link_cycles + 3 + config.number("credit_delay", 0..=LONGEST_DELAY)?;
        let ours = 2 * (HOP_CYCLES + stages);
        if ours != theirs {
            let effect = match depth < ours.max(theirs) {
                true => format!(
                    "; `buffer_flits = {}` would give a VC the same peak rate",
                    (depth * ours).div_ceil(theirs).min(ours)
                ),
                false => ", which these buffers cover".to_owned(),
            };
            let reason = format!("a credit's round trip takes {ours} cycles, not {theirs}{effect}");
            config.omit("credit_delay", reason);
        }
        config.omit("vc_allocator", "a head takes the emptiest free VC as it wins the switch");
        if config.text("sw_allocator") != "separable_input_first" {
            config.omit("sw_allocator", "the allocator is separable, input first, in one pass");
        }
        let mut section = Section::default();
        section.set("vcs", vcs);
        section.set("buffer_flits", depth);
        section.set("hop_cycles", HOP_CYCLES);
        section.set("link_stages", stages);
        section.set("ejection_vcs", vcs);
        Ok(section)
    }
}

/// The algorithm nearest to the routing function, on BookSim's topology `family`.
pub(super) fn algorithm(config: &mut Config, family: &str) -> Result<&'static str> {
    const KEY: &str = "routing_function";
    let (algorithm, difference) = match (family, config.text(KEY).as_str()) {
        (_, "none") => {
            return Err(config
                .error(KEY, "there is no `routing_function`")
                .help("add one, such as `routing_function=dim_order`"));
        }
        ("mesh", "dor" | "dim_order") | ("cmesh", "dor_no_express") => ("xy", ""),
        ("mesh", "xy_yx") | ("cmesh", "xy_yx_no_express") => {
            ("xy-yx", "a packet takes the order whose first link has more room, not one at random")
        }
        ("torus", "dim_order") => (
            "xy",
            "ties between the two ways round are not broken at random, and a packet changes VC at the dateline",
        ),
        ("mesh" | "torus", "dim_order_ni" | "dim_order_pni" | "dim_order_bal") => {
            ("xy", "the routes are the same, the choice of VC is not")
        }
        ("cmesh", "dor") => ("xy", "there are no express links along the edges"),
        ("cmesh", "xy_yx") => ("xy-yx", "there are no express links along the edges"),
        ("mesh", "min_adapt") => {
            ("escape", "`escape` does adapt, whereas BookSim's takes the routes of `xy` on a mesh")
        }
        ("torus", "min_adapt") => ("escape", "`escape` chooses among ports by free buffer space"),
        ("mesh", "planar_adapt") => ("planar-adaptive", "ports are chosen by free buffer space"),
        ("mesh", "adaptive_xy_yx") => ("xy-yx", "`xy-yx` is the nearest algorithm"),
        ("mesh" | "torus" | "cmesh", _) => ("xy", "there is no such algorithm, so `xy` routes"),
        ("fly", "dest_tag") | ("flatfly", "ran_min") | ("dragonflynew", "min") => ("shortest", ""),
        ("fattree", "nca" | "anca") => {
            ("shortest", "the way up is fixed for each destination, and spread over the links")
        }
        ("anynet", "min") => {
            ("shortest", "ties may go another way, and VCs are layered so that nothing deadlocks")
        }
        _ => ("shortest", "there is no such algorithm, so `shortest` routes"),
    };
    if !difference.is_empty() {
        config.omit(KEY, difference);
    }
    Ok(algorithm)
}
