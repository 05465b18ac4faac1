//! `gen`: what it writes, and what it leaves alone.

use super::MESH;
use crate::support::{Project, Run};

#[track_caller]
pub fn assert_lint_is_silent(project: &Project) {
    let lint = project.tool("verilator", "--lint-only -Wall -f files.f").expect(0);
    assert!(!(lint.stdout + &lint.stderr).contains('%'));
}

pub fn run_testbench(project: &Project) -> Run {
    let compiled =
        project.tool("iverilog", "-g2005 -Wall -o tb.vvp -c files.f tb/noc_tb.v").expect(0);
    assert_eq!(compiled.stderr, "");
    project.tool("vvp", "tb.vvp")
}

fn contents(project: &Project, folder: &str) -> Vec<(String, String)> {
    let listed = project.tool("find", &format!("{folder} -type f")).stdout;
    let mut files: Vec<_> =
        listed.lines().map(|path| (path[folder.len()..].to_owned(), project.read(path))).collect();
    files.sort();
    files
}

#[test]
fn the_same_input_gives_the_same_bytes() {
    let project = Project::example("mesh_escape.toml");
    project.json("gen net.toml -o a");
    project.json("gen net.toml -o b --set traffic.load=0.01 --set run.seed=9");
    assert_eq!(contents(&project, "a"), contents(&project, "b"));
}

#[test]
fn pipelining_a_link_changes_no_module_but_the_top() {
    let project = Project::new(&MESH.replace("2, 2", "8, 8"));
    let (mut links, mut earlier) = (Vec::new(), Vec::new());
    // The routers of the last link shared their modules with no others.
    for link in ["", "from = 'r3_3', to = 'r4_3'", "from = 'r2_2', to = 'r2_3'", "from = 0, to = 1"]
    {
        links.extend((!link.is_empty()).then(|| format!("{{ {link}, stages = 2 }}")));
        project.json(&format!("gen net.toml -o out --set \"link=[{}]\"", links.join(", ")));
        let files = [contents(&project, "out/rtl"), contents(&project, "out/include")].concat();
        let changed = |(path, text): &&(String, String)| {
            earlier.iter().any(|(known, old)| known == path && old != text)
        };
        let changed: Vec<&String> = files.iter().filter(changed).map(|(path, _)| path).collect();
        assert_eq!(changed, ["/noc.v"][..links.len().min(1)], "{link}");
        let listed = project.read("out/files.f");
        assert_eq!(listed.matches("_router_r").count(), 2 * links.len());
        earlier = files;
    }
    project.tool("verilator", "--lint-only -Wall -F out/files.f").expect(0);
}

#[test]
fn equal_routers_share_a_module() {
    let modules = |side: u32| {
        let files = Project::new(MESH)
            .json(&format!("gen net.toml -o out --set topology.size=[{side},{side}]"));
        files["files"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|file| file.as_str().unwrap().contains("_router_"))
            .count()
    };
    assert_eq!(modules(16), modules(8));
    assert!(modules(8) <= 25);
}

#[test]
fn ports_and_headers_follow_the_contract() {
    let project = Project::new(MESH);
    project.json("gen net.toml -o . --set topology.size=[5,1] --set router.data_bits=13");
    let top = project.read("rtl/noc.v");
    for port in [
        "input  wire rst",
        "input  wire [12:0] s_axis_ep4_tdata",
        "input  wire [2:0] s_axis_ep0_tdest",
        "output wire [2:0] m_axis_ep4_tid",
        "output wire ep2_dropped",
    ] {
        assert!(top.contains(port), "{port}");
    }
    project.write("ids.cpp", "#include \"include/noc_ids.h\"\nstatic_assert(NOC_EP_EP4 == 4 && NOC_ENDPOINTS == 5, \"\");\n");
    project.tool("c++", "-fsyntax-only ids.cpp").expect(0);
    project.write(
        "ids.v",
        "module ids;\n`include \"include/noc_ids.vh\"\ninitial $display(NOC_EP_EP3);\nendmodule\n",
    );
    project.tool("iverilog", "-g2005 -o ids.vvp ids.v").expect(0);
    assert_eq!(project.tool("vvp", "ids.vvp").stdout.trim(), "3");
}

#[test]
fn the_testbench_fails_on_a_fault() {
    let project = Project::new(MESH);
    project.json("gen net.toml -o .");
    let sink = project.read("rtl/noc_sink_0.v");
    project.write(
        "rtl/noc_sink_0.v",
        &sink.replace("assign tdata_o = ", "assign tdata_o = 32'd64 | "),
    );
    let run = run_testbench(&project);
    assert!(
        run.status != 0 && run.stdout.contains("FAIL") && !run.stdout.contains("PASS"),
        "{}",
        run.stdout
    );
}

#[test]
fn a_network_that_can_deadlock_is_refused_unless_allowed() {
    let project = Project::new(MESH);
    project.run("gen net.toml -o out --set routing.algorithm=minimal").expect(1);
    assert!(!project.path("out").exists());
    project.json("gen net.toml -o out --set routing.algorithm=minimal --allow-deadlock");
}

#[test]
fn edited_and_foreign_files_are_kept_unless_forced() {
    let project = Project::new(MESH);
    project.json("gen net.toml -o out");
    project.write("out/rtl/noc.v", "// mine");
    project.write("out/rtl/other.v", "// mine too");
    let before = contents(&project, "out");
    let refused = project.run("gen net.toml -o out --set router.vcs=2").expect(2);
    assert!(refused.stderr.contains("rtl/noc.v") && refused.stderr.contains("--force"));
    assert_eq!(contents(&project, "out"), before);

    project.json("gen net.toml -o out --force");
    assert!(project.read("out/rtl/noc.v").contains("module noc"));
    assert_eq!(project.read("out/rtl/other.v"), "// mine too");

    std::fs::create_dir(project.path("used")).unwrap();
    project.write("used/files.f", "mine.v\n");
    project.run("gen net.toml -o used").expect(2);
    assert_eq!(contents(&project, "used").len(), 1);
}

#[test]
fn files_of_an_earlier_run_are_removed_unless_edited() {
    let project = Project::new(MESH);
    project.json("gen net.toml -o out");
    project.write("out/rtl/noc_sink_0.v", "// mine");
    project.json("gen net.toml -o out --set name=other");
    assert!(!project.path("out/rtl/noc.v").exists());
    assert_eq!(project.read("out/rtl/noc_sink_0.v"), "// mine");
}

#[test]
fn a_failed_write_leaves_the_previous_output_whole() {
    let project = Project::new(MESH);
    project.json("gen net.toml -o out");
    let before = contents(&project, "out");
    // A limit on file size fails a write as a full disk would.
    let binary = shlex::try_quote(env!("CARGO_BIN_EXE_nocsmith")).unwrap();
    project.write(
        "small-disk.sh",
        &format!(
            "trap '' XFSZ; ulimit -f 16; exec {binary} gen net.toml -o out --set router.vcs=4"
        ),
    );
    assert!(project.tool("sh", "small-disk.sh").expect(2).stderr.contains("cannot write"));
    assert_eq!(contents(&project, "out"), before);
}
