use super::{MESH, lint_and_simulate, yosys};
use crate::support::Project;

/// Two routers with two inputs each, and two sinks: six buffers.
const PAIR: &str = "[topology]\nkind = \"mesh\"\nsize = [2, 1]\n[router]\ndata_bits = 8\n";

#[test]
fn yosys_infers_the_kind_of_buffer_that_was_asked_for() {
    // Each depth is one at which Yosys, left alone, chooses another kind.
    let cases = [
        ("flip-flops", 8, "-assert-none", "-assert-none"),
        ("lut-ram", 256, "-assert-min 6", "-assert-none"),
        ("block-ram", 4, "-assert-none", "-assert-count 6"),
    ];
    let project = Project::new(PAIR);
    let mut script = String::new();
    for (kind, depth, lut_ram, block_ram) in cases {
        let settings = format!("--set hardware.buffers={kind} --set router.buffer_flits={depth}");
        project.run(&format!("gen net.toml -o {kind} {settings}")).expect(0);
        let files = project.read(&format!("{kind}/files.f"));
        let files: Vec<String> = files.lines().map(|file| format!("{kind}/{file}")).collect();
        script += &format!(
            "design -reset\nread_verilog {}\nsynth_ecp5 -top noc -run :map_ffram\n\
             select {lut_ram} t:TRELLIS_DPR16X4\nselect {block_ram} t:DP16KD t:PDPW16KD\n",
            files.join(" ")
        );
        if kind != "flip-flops" {
            script += "select -assert-none t:$mem_v2\n";
        }
    }
    yosys(&project, &script).expect(0);
}

#[test]
fn no_kind_of_buffer_changes_a_cycle() {
    let routers = [
        "vcs = 2\nejection_vcs = 2",
        "hop_cycles = 1\nbuffer_flits = 2",
        "buffer_flits = 1",
        "buffer_flits = 11\ndata_bits = 1",
    ];
    for kind in ["flip-flops", "lut-ram", "block-ram"] {
        for router in routers {
            let file = format!("{MESH}[router]\n{router}\n[hardware]\nbuffers = \"{kind}\"\n");
            let project = Project::new(&file);
            let report = project.json("verify net.toml --simulator builtin --cycles 1500");
            assert!(report["flits"].as_u64() > Some(200), "{file}");
            if router == routers[0] {
                lint_and_simulate(&project, 4);
            }
        }
    }
}
