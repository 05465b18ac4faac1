use nocsmith_plan::cost::LinearModel;

const MODEL: LinearModel = LinearModel { alpha: 12.0, delta: 4.0, tau: 1.0 };

#[test]
fn a_message_of_1024_over_five_hops() {
    assert_eq!(MODEL.wormhole(1024.0, 5.0), 1056.0);
    assert_eq!(MODEL.store_and_forward(1024.0, 5.0), 5200.0);
    assert_eq!(MODEL.best_packet(1024.0, 5.0), 64.0);
    assert_eq!(MODEL.pipelined(1024.0, 5.0, 64.0), 1600.0);
}

#[test]
fn the_same_message_over_four_paths_of_seven_hops() {
    let share = 1024.0 / 4.0;
    assert_eq!(MODEL.wormhole(share, 7.0), 296.0);
    assert_eq!(MODEL.store_and_forward(share, 7.0), 1904.0);
    assert!((MODEL.pipelined(share, 7.0, MODEL.best_packet(share, 7.0)) - 665.53).abs() < 0.005);
}

#[test]
fn no_whole_number_of_packets_beats_the_best() {
    for (length, hops) in [(256, 7.0), (1000, 3.0), (5, 2.0), (3, 60.0), (64, 1.0)] {
        let whole = f64::from(length);
        let time = |count: f64| MODEL.pipelined(whole, hops, whole / count);
        let least = (1..=length).map(|count| time(count.into())).fold(f64::INFINITY, f64::min);
        assert_eq!(time(MODEL.best_packet_count(whole, hops)), least);
    }
}
