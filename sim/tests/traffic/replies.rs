//! Requests and their answers.

use nocsmith_sim::Status;
use nocsmith_sim::traffic::RequestReply;

use crate::support::*;

#[test]
fn on_a_kus_the_active_units_ask_and_the_passive_ones_answer_in_the_next_cycle() {
    let network = network(&format!("{KUS} traffic.packet_flits=2 traffic.reply_flits=6"));
    let all = deliveries(&network, 4000).unwrap();
    let (replies, requests): (Vec<_>, Vec<_>) = all.iter().partition(|d| d.source.0 >= 4);
    assert!(
        requests
            .iter()
            .all(|d: &&nocsmith_sim::Delivery| d.packet.destination.0 >= 4 && d.packet.flits == 2)
    );
    assert!(replies.len() > 500 && requests.len() - replies.len() < 8);
    for reply in replies {
        let request = requests.iter().find(|request| {
            (request.packet.destination, request.delivered + 1)
                == (reply.source, reply.packet.created)
        });
        let request = request.expect("every reply has a request");
        assert_eq!((reply.packet.destination, reply.packet.flits), (request.source, 6));
        assert_eq!(RequestReply::round_trip(reply), Some(reply.delivered - request.packet.created));
    }
}

#[test]
fn the_load_counts_requests_and_replies_together() {
    let answered = format!("{MESH4} traffic.pattern=hotspot traffic.hotspot_fraction=0.1");
    for settings in [KUS, &answered] {
        let report =
            run(&format!("{settings} traffic.reply_flits=8 traffic.load=0.15 run.cycles=40000"));
        assert_eq!(report.status, Status::Steady);
        assert_near(report.accepted_load, 0.15, 0.03);
        let twice = 2.0 * report.latency.unwrap().mean + 1.0;
        assert_near(report.round_trip.unwrap().mean, twice, 0.01);
    }
}

#[test]
fn an_open_loop_of_requests_saturates() {
    assert_eq!(run(&format!("{KUS} traffic.load=0.49")).status, Status::Saturated);
}

#[test]
fn a_closed_loop_holds_itself_back_by_littles_law() {
    for window in [1, 4] {
        let sizes = "traffic.packet_flits=1 traffic.reply_flits=3";
        let report = run(&format!("{MESH4} {sizes} traffic.load=1 traffic.outstanding={window}"));
        assert_eq!(report.status, Status::Steady);
        let unanswered = report.accepted_load / 4.0 * (report.round_trip.unwrap().mean + 1.0);
        // A source that has room waits a few cycles for its next request.
        let window = f64::from(window);
        assert!((0.75 * window..=window).contains(&unanswered), "{unanswered} of {window}");
    }
}
