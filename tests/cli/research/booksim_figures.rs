//! Figures measured from BookSim 2 (commit 28f43299) under dimension-order routing: seed 1, 4,000
//! cycles of warm-up and 12,000 measured. The tests and the benchmark compare against them.

/// What all the configurations share. The router has four stages unless a case says otherwise.
const COMMON: &str = "
    n = 2; routing_function = dim_order; packet_size = 4; injection_rate_uses_flits = 1;
    vc_allocator = separable_input_first; sw_allocator = separable_input_first;
    warmup_periods = 1; sample_period = 4000; max_samples = 4; seed = 1;";

pub struct Case {
    pub name: &'static str,
    settings: &'static str,
    /// Cycles through a router. A packet passes one more router than links, and ours has no such
    /// stages, so this is also the fixed difference in latency.
    pub stages: u32,
    /// Offered load, mean latency and mean routers passed, at loads up to about half of saturation.
    pub points: [(f64, f64, f64); 3],
    /// The highest accepted load of a stable run.
    pub saturation: f64,
    /// The load at which the busiest link is full.
    pub channel_bound: f64,
}

impl Case {
    pub fn config(&self) -> String {
        let fast = if self.stages == 2 { "routing_delay = 0; speculative = 1;" } else { "" };
        format!("{COMMON}\n{}\n{fast}\n", self.settings)
    }

    pub fn loads(&self) -> String {
        self.points.map(|(load, ..)| load.to_string()).join(",")
    }
}

pub const CASES: [Case; 7] = [
    Case {
        name: "4x4 mesh, uniform, 2 VCs of 8, 2 stages",
        settings: "topology = mesh; k = 4; num_vcs = 2; vc_buf_size = 8; traffic = uniform;",
        stages: 2,
        points: [(0.075, 16.09, 3.519), (0.22, 17.49, 3.51), (0.365, 19.66, 3.492)],
        saturation: 0.7204,
        channel_bound: 1.0,
    },
    Case {
        name: "8x8 mesh, uniform, 4 VCs of 4, 2 stages",
        settings: "topology = mesh; k = 8; num_vcs = 4; vc_buf_size = 4; traffic = uniform;",
        stages: 2,
        points: [(0.04, 24.25, 6.211), (0.12, 26.23, 6.284), (0.2, 28.87, 6.241)],
        saturation: 0.3957,
        channel_bound: 0.5,
    },
    Case {
        name: "8x8 mesh, bitcomp, 4 VCs of 4, 2 stages",
        settings: "topology = mesh; k = 8; num_vcs = 4; vc_buf_size = 4; traffic = bitcomp;",
        stages: 2,
        points: [(0.025, 32.55, 8.981), (0.07, 34.17, 9.0), (0.115, 36.49, 8.981)],
        saturation: 0.2310,
        channel_bound: 0.25,
    },
    Case {
        name: "8x8 mesh, uniform, 4 VCs of 4, 4 stages",
        settings: "topology = mesh; k = 8; num_vcs = 4; vc_buf_size = 4; traffic = uniform;",
        stages: 4,
        points: [(0.04, 36.51, 6.211), (0.12, 38.12, 6.284), (0.2, 39.98, 6.242)],
        saturation: 0.3892,
        channel_bound: 0.5,
    },
    Case {
        name: "8x8 mesh, uniform, 2 VCs of 4, 4 stages",
        settings: "topology = mesh; k = 8; num_vcs = 2; vc_buf_size = 4; traffic = uniform;",
        stages: 4,
        points: [(0.03, 36.62, 6.256), (0.095, 37.48, 6.219), (0.16, 39.28, 6.258)],
        saturation: 0.3142,
        channel_bound: 0.5,
    },
    Case {
        name: "8x8 mesh, transpose, 4 VCs of 4, 4 stages",
        settings: "topology = mesh; k = 8; num_vcs = 4; vc_buf_size = 4; traffic = transpose;",
        stages: 4,
        points: [(0.015, 36.52, 6.271), (0.045, 36.73, 6.212), (0.08, 37.72, 6.219)],
        saturation: 0.1553,
        channel_bound: 1.0 / 7.0,
    },
    Case {
        name: "8x8 torus, uniform, 4 VCs of 8, 4 stages",
        settings: "topology = torus; k = 8; num_vcs = 4; vc_buf_size = 8; traffic = uniform;",
        stages: 4,
        points: [(0.055, 34.49, 4.996), (0.17, 35.91, 5.002), (0.28, 38.12, 5.007)],
        saturation: 0.5553,
        channel_bound: 1.0,
    },
];
