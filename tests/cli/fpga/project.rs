//! The constraints, the vendors' scripts and the FuseSoC core.

use nocsmith::flow::tool::find_fpga_tool;
use nocsmith::hw::Design;
use nocsmith::hw::netlist::{Module, Op, PowerUp};

use super::{CROSSING, PAIR, build};
use crate::support::Project;

/// Runs a vendor's script in plain Tcl. Each unknown command prints its words, with `|` between.
const RECORDER: &str = r#"
package provide ::quartus::project 1.0
package provide ::quartus::flow 1.0
proc unknown {command args} {
  set file [lindex $args end]
  if {[string match read_* $command]} {
    if {[llength $file] != 1} {error "$command would read several files"}
    set file [lindex $file 0]
  }
  if {[regexp {^(read_|set_global_assignment -name \w+_FILE)} "$command $args"]} {
    if {![file exists $file]} {error "no file $file"}
    if {[string match *dc $file]} {source $file}
  }
  puts [join [list $command {*}$args] |]
  return [expr {$command eq "get_property" ? 1 : $file}]
}
set script [lindex $argv 0]
set argv [lrange $argv 1 end]
incr argc -1
source $script
"#;

fn record(project: &Project, script: &str) -> String {
    project.write("recorder.tcl", RECORDER);
    project.tool("tclsh", &format!("recorder.tcl {script}")).expect(0).stdout
}

#[test]
fn every_constraint_file_has_the_files_clock() {
    let project = Project::new(&format!("clock_mhz = 150\n{PAIR}"));
    project.run("gen net.toml -o .").expect(0);
    for (ending, line) in [
        ("xdc", "create_clock -name {clk} -period 6.666 [get_ports {clk}]"),
        ("sdc", "create_clock -name {clk} -period 6.666 [get_ports {clk}]"),
        ("lpf", "FREQUENCY PORT \"clk\" 150 MHz;"),
        ("pcf", "set_frequency clk 150"),
    ] {
        let text = project.read(&format!("constraints/noc.{ending}"));
        assert!(text.lines().any(|known| known == line), "{text}");
    }
}

#[test]
fn the_vendor_scripts_read_every_file_from_a_folder_with_an_awkward_name() {
    let (project, folder) = (Project::new(&format!("{PAIR}{CROSSING}")), "a [b] $c {d");
    project.run(&format!("gen net.toml -o '{folder}'")).expect(0);
    let modules = project.read(&format!("{folder}/files.f")).lines().count();

    let vivado = record(&project, &format!("'{folder}/scripts/vivado.tcl' xc7k70t"));
    assert_eq!(vivado.matches("read_verilog|").count(), modules);
    assert!(vivado.contains("synth_design|-top|noc|-part|xc7k70t|"), "{vivado}");
    let quartus = record(&project, &format!("'{folder}/scripts/quartus.tcl'"));
    assert_eq!(quartus.matches("|VERILOG_FILE|").count(), modules);
    assert!(quartus.contains("|FAMILY|Cyclone V\n"), "{quartus}");
    for log in [vivado, quartus] {
        assert!(log.contains("create_clock|-name|clk|-period|10.000|clk"), "{log}");
        assert!(log.contains("create_clock|-name|ep1_clk|-period|8.000|ep1_clk"), "{log}");
        let limits: Vec<&str> =
            log.lines().filter(|line| line.starts_with("set_max_delay")).collect();
        assert!(limits.len() == 2 && limits.iter().all(|line| line.ends_with("|8.000")), "{log}");
    }
}

/// Each register below `module` as Vivado names it, and whether it is part of a synchroniser.
fn registers(design: &Design, module: &Module, path: &str) -> Vec<(String, bool)> {
    let own = module.cells.iter().filter_map(|cell| {
        let Op::Register { power_up, .. } = cell.op else { return None };
        Some((format!("{path}{}_reg", cell.name.as_ref()?), power_up == PowerUp::Synchroniser))
    });
    let below = module.instances.iter().flat_map(|instance| {
        registers(design, &design.modules[instance.module], &format!("{path}{}/", instance.name))
    });
    own.chain(below).collect()
}

#[test]
fn the_patterns_of_the_crossing_constraints_find_the_circuits_registers() {
    let text = format!("{PAIR}{CROSSING}");
    let (project, (_, design)) = (Project::new(&text), build(&text));
    project.run("gen net.toml -o .").expect(0);
    let registers = registers(&design, design.top(), "");
    let xdc = project.read("constraints/noc_crossings.xdc");
    let parts: Vec<&str> =
        xdc.split("NAME =~ *").skip(1).map(|rest| rest.split('*').next().unwrap()).collect();
    assert_eq!(parts.len(), 4);
    for part in &parts {
        assert!(registers.iter().any(|(name, _)| name.contains(part)), "{part}");
    }
    let synchronisers = registers.iter().filter(|(_, synchronises)| *synchronises);
    let (first, second): (Vec<_>, Vec<_>) =
        synchronisers.partition(|(name, _)| name.contains(parts[0]));
    assert_eq!(first.len(), second.len());
}

#[test]
fn nextpnr_takes_each_clock_from_the_lpf_and_the_pcf() {
    let narrow = "--set router.data_bits=1";
    let project = Project::new(&format!("clock_mhz = 33\n{PAIR}{CROSSING}"));
    project.run(&format!("gen net.toml -o . {narrow}")).expect(0);
    for (target, options) in [
        ("ecp5", "--package CABGA381 --25k --lpf-allow-unconstrained --lpf constraints/noc.lpf"),
        ("ice40", "--package ct256 --hx8k --pcf-allow-unconstrained --pcf constraints/noc.pcf"),
    ] {
        project
            .run(&format!("synth net.toml {narrow} --target {target} --area-only --keep {target}"))
            .expect(0);
        let nextpnr = find_fpga_tool(&format!("nextpnr-{target}")).unwrap();
        let options =
            format!("{options} --json {target}/mapped.json --timing-allow-fail --no-route");
        let log = project.tool(nextpnr.to_str().unwrap(), &options).expect(0).stderr;
        assert!(log.contains(" at 33.00 MHz") && log.contains(" at 125.00 MHz"), "{log}");
    }
}

#[test]
fn fusesoc_lints_and_simulates_a_network_whose_name_is_a_yaml_word() {
    let project = Project::new(&format!("name = \"on\"\n{PAIR}{CROSSING}"));
    project.run("gen net.toml -o .").expect(0);
    project.write("fusesoc.conf", "[main]\ncache_root = cache\n");
    let run = |target| {
        let arguments = format!("--config fusesoc.conf --cores-root . run --target {target} on");
        project.tool("fusesoc", &arguments).expect(0).stdout
    };
    assert!(run("lint").contains("verilator"));
    assert!(run("sim").contains("PASS: 80 packets"));
}
