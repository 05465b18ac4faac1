//! One netlist, before and after a repair.

use crate::support::Project;

const TOP: &str = "rtl/programmable_mesh.v";
const FAULT: &str = "--set faults.links=[[4,5]]";

/// Garbles all that crosses the link from router 4 to 5 while `verify` has its repair loaded, which
/// is after every other load. Each load ends by allowing endpoint 8 to address itself.
const BROKEN_LINK: &str = "
  reg broken = 1'b0;
  always @(posedge clk)
    if (config_write && idle && config_address == 'h88 && config_data[0]) broken <= !broken;
endmodule";

#[test]
fn one_netlist_carries_all_traffic_before_and_after_a_link_breaks() {
    let project = Project::example("programmable_mesh.toml");
    project.json("gen net.toml -o .");
    project.tool("verilator", "--lint-only -Wall -f files.f").expect(0);
    let (top, input) = (project.read(TOP), ".from_west_payload_i(r1_1_to_r2_1_payload");
    assert!(top.contains(input));
    let top = top.replace(input, &format!("{input} ^ {{32{{broken}}}}"));
    project.write(TOP, &top.replace("endmodule", BROKEN_LINK));

    let run = project.json(&format!("verify net.toml --rtl . --cycles 6000 {FAULT}"));
    assert!(run["mismatches"] == 0 && run["reloads"] == 3, "{run}");
    assert!(run["packets"].as_u64() > Some(2000), "{run}");
    // The repair of another link still uses the broken one.
    project.run("verify net.toml --rtl . --set faults.links=[[0,1]]").expect(1);
}

#[test]
fn tables_writes_a_proved_image() {
    let project = Project::example("programmable_mesh.toml");
    let written = project.json(&format!("tables net.toml {FAULT} -o repair.hex"));
    assert_eq!(written["deadlock"], "free");
    let (image, data_bits) = (project.read("repair.hex"), written["data_bits"].as_u64().unwrap());
    let words = image.lines().filter(|line| !line.starts_with("//"));
    let writes = words.map(|line| u64::from_str_radix(line, 16).unwrap()).map(
        |word| serde_json::json!({ "address": word >> data_bits, "data": word % (1 << data_bits) }),
    );
    let listed = project.json(&format!("tables net.toml {FAULT}"));
    assert_eq!(writes.collect::<serde_json::Value>(), listed["writes"]);

    let unsafe_repair = "--set faults.routers=[4] --set routing.repair=xy -o bad.hex";
    project.run(&format!("tables net.toml {unsafe_repair}")).expect(1);
    assert!(!project.path("bad.hex").exists());
    let too_wide = "--set faults.routers=[4] --set routing.repair=hop-count";
    let refused = project.run(&format!("tables net.toml {too_wide}")).expect(2);
    assert!(refused.stderr.contains("needs 4 virtual channels"), "{}", refused.stderr);
}
