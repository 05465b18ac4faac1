use nocsmith::net::Network;

use super::MESH;
use crate::support::Project;

fn staged(text: &str) -> Vec<(String, u32)> {
    let network = Network::from_toml(text).unwrap();
    let stages = |link| (network.topology.link_name(link), network.transport(link).stages);
    let mut links: Vec<_> = network.topology.link_ids().map(stages).filter(|l| l.1 > 0).collect();
    links.sort();
    links
}

#[test]
fn only_the_named_link_is_pipelined() {
    let ring =
        "topology = { kind = 'ring', nodes = 6 }\n[[link]]\nfrom = 'r5'\nto = 0\nstages = 3\n";
    assert_eq!(staged(ring), [("r0 -> r5".to_owned(), 3), ("r5 -> r0".to_owned(), 3)]);
    assert_eq!(staged(&format!("{ring}one_way = true")), [("r5 -> r0".to_owned(), 3)]);
}

#[test]
fn a_pipelined_link_stays_in_lockstep() {
    for (topology, from, to) in [
        ("{ kind = 'mesh', size = [2, 2] }", "r0_0", "r1_0"),
        ("{ kind = 'ring', nodes = 4 }", "r3", "r0"),
        ("{ kind = 'kus', m = 3 }", "demux0", "sw2"),
    ] {
        let link = format!("[[link]]\nfrom = '{from}'\nto = '{to}'\nstages = 3");
        let project = Project::new(&format!("topology = {topology}\n{link}"));
        let report = project.json("verify net.toml --simulator builtin --cycles 600");
        assert!(report["mismatches"] == 0 && report["packets"].as_u64() > Some(0), "{report}");
    }
}

#[test]
fn a_wrong_entry_is_explained() {
    for (entries, cause) in [
        ("{ from = 0, to = 3, stages = 1 }", "no link leads from r0_0 to r1_1; r0_0 leads to"),
        ("{ from = 0, to = 1, stages = 999 }", "from 0 to 128"),
        ("{ from = 0, to = 1, stages = 1 }, { from = 1, to = 0, stages = 2 }", "has two entries"),
    ] {
        let error = Network::from_toml(&format!("link = [{entries}]\n{MESH}")).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
