//! A network inside a rust-hdl design: four stations pass numbered beats round a 2x2 mesh.
//!
//!     cargo run --features rust-hdl --example rust_hdl -- ring.v

#[cfg(test)]
mod tests;

use anyhow::{Result, ensure};
use nocsmith::net::Network;
use nocsmith::rust_hdl::NetworkBlock;
use rust_hdl::prelude::*;

const NETWORK: &str = r#"
name = "mesh"
topology = { kind = "mesh", size = [2, 2] }
router = { data_bits = 8 }
"#;

/// Sends the numbers 0 to 199 to the next station in packets of four, and checks those that it gets.
#[derive(LogicBlock)]
struct Station {
    clock: Signal<In, Clock>,
    reset: Signal<In, Bit>,
    /// Whether a beat leaves, or arrives, in this cycle.
    sends: Signal<In, Bit>,
    receives: Signal<In, Bit>,
    data_in: Signal<In, Bits<8>>,
    last_in: Signal<In, Bit>,
    source: Signal<In, Bits<2>>,
    valid: Signal<Out, Bit>,
    data_out: Signal<Out, Bits<8>>,
    last_out: Signal<Out, Bit>,
    destination: Signal<Out, Bits<2>>,
    ready: Signal<Out, Bit>,
    passed: Signal<Out, Bit>,
    after: Constant<Bits<2>>,
    before_this: Constant<Bits<2>>,
    sent: DFF<Bits<8>>,
    received: DFF<Bits<8>>,
    wrong: DFF<Bit>,
    pausing: DFF<Bit>,
}

impl Station {
    fn new(id: usize) -> Self {
        Self {
            after: Constant::new(((id + 1) % 4).to_bits()),
            before_this: Constant::new(((id + 3) % 4).to_bits()),
            clock: Signal::default(),
            reset: Signal::default(),
            sends: Signal::default(),
            receives: Signal::default(),
            data_in: Signal::default(),
            last_in: Signal::default(),
            source: Signal::default(),
            valid: Signal::default(),
            data_out: Signal::default(),
            last_out: Signal::default(),
            destination: Signal::default(),
            ready: Signal::default(),
            passed: Signal::default(),
            sent: DFF::default(),
            received: DFF::default(),
            wrong: DFF::default(),
            pausing: DFF::default(),
        }
    }
}

impl Logic for Station {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, sent, received, wrong, pausing);
        self.valid.next = self.sent.q.val() != 200;
        self.data_out.next = self.sent.q.val();
        self.last_out.next = (self.sent.q.val() & 3) == 3;
        self.destination.next = self.after.val();
        self.ready.next = !self.pausing.q.val();
        self.passed.next = (self.received.q.val() == 200) & !self.wrong.q.val();
        self.pausing.d.next = !self.pausing.q.val();
        if self.sends.val() {
            self.sent.d.next = self.sent.q.val() + 1;
        }
        if self.receives.val() {
            self.received.d.next = self.received.q.val() + 1;
            self.wrong.d.next = self.wrong.q.val()
                | (self.data_in.val() != self.received.q.val())
                | (self.last_in.val() != ((self.received.q.val() & 3) == 3))
                | (self.source.val() != self.before_this.val());
        }
        if self.reset.val() {
            self.sent.d.next = 0.into();
            self.received.d.next = 0.into();
            self.wrong.d.next = false;
        }
    }
}

#[derive(LogicBlock)]
struct Ring {
    clk: Signal<In, Clock>,
    rst: Signal<In, Bit>,
    /// High once every station has got all its beats, and all were right.
    passed: Signal<Out, Bit>,
    network: NetworkBlock<4, 8, 2>,
    stations: [Station; 4],
}

impl Ring {
    fn new(network: &str) -> Result<Self> {
        let mut ring = Self {
            clk: Signal::default(),
            rst: Signal::default(),
            passed: Signal::default(),
            network: NetworkBlock::new(&Network::from_toml(network)?)?,
            stations: std::array::from_fn(Station::new),
        };
        ring.connect_all();
        Ok(ring)
    }

    /// Returns the cycles from the reset until the ring has passed.
    fn simulate(&mut self) -> Result<u32> {
        for cycle in 0..2000 {
            self.rst.next = cycle == 0;
            for clk in [false, true] {
                self.clk.next = clk.into();
                ensure!(simulate(self, 100), "the design does not settle");
            }
            if self.passed.val() {
                return Ok(cycle);
            }
        }
        anyhow::bail!("the beats did not all arrive as they were sent")
    }
}

impl Logic for Ring {
    #[hdl_gen]
    fn update(&mut self) {
        self.network.clock.next = self.clk.val();
        self.network.reset.next = self.rst.val();
        for i in 0..4 {
            self.stations[i].clock.next = self.clk.val();
            self.stations[i].reset.next = self.rst.val();
            self.network.endpoints[i].s_valid.next = self.stations[i].valid.val();
            self.network.endpoints[i].s_data.next = self.stations[i].data_out.val();
            self.network.endpoints[i].s_last.next = self.stations[i].last_out.val();
            self.network.endpoints[i].s_dest.next = self.stations[i].destination.val();
            self.network.endpoints[i].m_ready.next = self.stations[i].ready.val();
            self.stations[i].sends.next =
                self.stations[i].valid.val() & self.network.endpoints[i].s_ready.val();
            self.stations[i].receives.next =
                self.stations[i].ready.val() & self.network.endpoints[i].m_valid.val();
            self.stations[i].data_in.next = self.network.endpoints[i].m_data.val();
            self.stations[i].last_in.next = self.network.endpoints[i].m_last.val();
            self.stations[i].source.next = self.network.endpoints[i].m_id.val();
        }
        self.passed.next = self.stations[0].passed.val()
            & self.stations[1].passed.val()
            & self.stations[2].passed.val()
            & self.stations[3].passed.val();
    }
}

fn main() -> Result<()> {
    let mut ring = Ring::new(NETWORK)?;
    println!("800 beats went round in {} cycles", ring.simulate()?);
    if let Some(path) = std::env::args_os().nth(1).map(std::path::PathBuf::from) {
        nocsmith::output::write_file(&path, generate_verilog(&ring).as_bytes())?;
        println!("wrote {}; its top module is `top`", path.display());
    }
    Ok(())
}
