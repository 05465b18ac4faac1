//! Where pictures put things, and what they do with the user's text.

use nocsmith_net::draw::Picture;
use nocsmith_net::{EndpointId, NodeId};

use crate::support::*;

fn place(svg: &str, label: &str) -> [f64; 2] {
    let document = roxmltree::Document::parse(svg).unwrap();
    let mut texts = document.descendants().filter(|node| node.has_tag_name("text"));
    let text = texts.find(|node| node.text().is_some_and(|text| text.trim() == label)).unwrap();
    ["x", "y"].map(|axis| text.attribute(axis).unwrap().parse().unwrap())
}

#[test]
fn a_mesh_is_a_grid_with_north_up_and_a_kus_is_its_stages() {
    let mesh = Picture::new(&network(MESH, "xy").topology, "").svg();
    let [origin, east, north] = ["r0_0", "r3_0", "r0_3"].map(|name| place(&mesh, name));
    assert!(
        east[0] > origin[0]
            && east[1] == origin[1]
            && north[1] < origin[1]
            && north[0] == origin[0]
    );
    let kus = Picture::new(&network("kind = 'kus', m = 3", "self-routing").topology, "").svg();
    let [demux, up, down, mux] = ["demux0", "sw1", "sw5", "mux2"].map(|name| place(&kus, name)[0]);
    assert!(demux < up && up == down && down < mux);
}

#[test]
fn no_node_of_a_kus_with_one_way_units_hides_another() {
    let file = "topology = { kind = 'kus', m = 6, actives = 3, passives = 26 }
        endpoint = [
            { name = 'plc[3]' },
            { name = 'probe[18]', direction = 'send-only' },
            { name = 'valve[8]', direction = 'receive-only' },
        ]";
    let topology = nocsmith_net::Network::from_toml(file).unwrap().topology;
    let svg = Picture::new(&topology, "").svg();
    let places: Vec<_> = topology.nodes.iter().map(|node| place(&svg, &node.name)).collect();
    for (index, [x, y]) in places.iter().enumerate() {
        let is_clear = |other: &[f64; 2]| other[0] != *x || (other[1] - y).abs() >= 28.0;
        assert!(places[..index].iter().all(is_clear), "{}", topology.nodes[index].name);
    }
}

#[test]
fn labels_stay_text() {
    let (network, label) = (network(MESH, "xy"), "</text><script>&\"");
    let mut picture = Picture::new(&network.topology, label);
    picture.node(NodeId(0)).label = Some(label.to_owned());
    picture.endpoint(EndpointId(0)).tooltip = Some(format!("{label}\u{1}"));
    let svg = picture.svg();
    assert!(!svg.contains("<script") && place(&svg, label)[0].is_finite());
}

#[test]
fn each_packet_of_a_deadlock_has_the_colour_of_a_link_that_it_holds() {
    let file = "topology = { kind = 'ring', nodes = 8, one_way = true }
        routing = { algorithm = 'minimal', ordered = false }
        router.vcs = 2";
    let network = nocsmith_net::Network::from_toml(file).unwrap();
    let verdict = nocsmith_net::proof::prove(&network).unwrap().verdict;
    let nocsmith_net::proof::Verdict::Possible { packets, .. } = &verdict else { panic!() };
    let mut picture = Picture::of_verdict(&network, &verdict);
    assert_eq!(picture.legend.len(), 16);
    for (packet, (colour, _)) in packets.iter().zip(picture.legend.clone()) {
        let colour = Some(colour);
        assert!(packet.holds.iter().any(|held| picture.link(held.link).colour == colour));
    }
}
