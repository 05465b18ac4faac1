//! Every key that BookSim knows.

/// The keys that the import reads, as `key=default`.
pub(super) const READ: &str = "topology=torus k=8 n=2 c=1 x=8 y=8 xr=1 yr=1 use_noc_latency=1 \
    network_file= routing_function=none num_vcs=16 vc_buf_size=8 routing_delay=1 vc_alloc_delay=1 \
    sw_alloc_delay=1 st_prepare_delay=0 st_final_delay=1 credit_delay=0 speculative=0 \
    vc_allocator=islip sw_allocator=islip traffic=uniform perm_seed=0 injection_rate=0.1 \
    injection_rate_uses_flits=0 packet_size=1 packet_size_rate=1 injection_process=bernoulli \
    burst_alpha=0.5 burst_beta=0.5 burst_r1=-1.0 use_read_write=0 write_fraction=0.5 \
    read_request_size=1 write_request_size=1 read_reply_size=1 write_reply_size=1 \
    warmup_periods=3 sample_period=1000 max_samples=10 seed=0";

/// The others, with why they are not carried over. `key=value` names the value that asks for
/// nothing but what nocsmith does anyway.
pub(super) const OTHERS: &[(&str, &str)] = &[
    ("subnets=1", "there is one network"),
    ("classes=1 class_priority=0", "only the first traffic class is imported"),
    ("link_failures=0 fail_seed", "links do not fail at random: list them under [faults]"),
    ("router=iq noq=0 in_ports out_ports", "there is one kind of router, with input queues"),
    ("vct=0", "wormhole switching is kept: see `router.switching`"),
    (
        "input_speedup=1 output_speedup=1 internal_speedup=1",
        "the switch moves one flit a cycle through each port",
    ),
    (
        "buf_size=-1 buffer_policy=private output_buffer_size=-1 private_bufs=-1 private_buf_size \
         private_buf_start_vc private_buf_end_vc max_held_slots=-1 feedback_aging_scale \
         feedback_offset",
        "each VC has a buffer of its own, and outputs have none",
    ),
    ("wait_for_tail_credit=0", "a VC is free again once the tail has entered it"),
    ("hold_switch_for_packet=0", "the switch is arbitrated flit by flit"),
    ("priority=none vc_priority_donation=0", "arbiters are round-robin, without priorities"),
    (
        "vc_busy_when_full=1 vc_prioritize_empty=1 vc_shuffle_requests spec_check_elig=1 \
         spec_check_cred=1 spec_mask_by_reqs spec_sw_allocator",
        "a head takes the emptiest free VC in the cycle in which it wins the switch",
    ),
    (
        "read_request_begin_vc read_request_end_vc write_request_begin_vc write_request_end_vc \
         read_reply_begin_vc read_reply_end_vc write_reply_begin_vc write_reply_end_vc \
         read_request_subnet=0 read_reply_subnet=0 write_request_subnet=0 write_reply_subnet=0",
        "requests and replies share all VCs",
    ),
    (
        "sim_type=latency batch_size batch_count max_outstanding_requests=0",
        "a run measures latency and throughput at a load; `traffic.outstanding` closes the loop",
    ),
    ("sim_count=1", "`nocsmith sweep --seeds N` repeats a run"),
    ("include_queuing=1", "latency is reported both with and without source queueing"),
    (
        "latency_thres warmup_thres acc_warmup_thres stopping_thres acc_stopping_thres \
         deadlock_warn_timeout",
        "a fixed number of cycles is measured, and saturation and deadlock need no threshold",
    ),
    (
        "measure_stats=1 pair_stats=0 print_activity=0 print_csv_results=0 viewer_trace=0 \
         watch_file watch_flits watch_packets watch_transactions watch_out stats_out \
         injected_flits_out received_flits_out stored_flits_out sent_flits_out \
         outstanding_credits_out ejected_flits_out active_packets_out used_credits_out \
         free_credits_out max_credits_out sent_packets_out",
        "it chooses BookSim's output: see `--json` and `sim --report`",
    ),
    (
        "sim_power=0 power_output_file tech_file channel_width channel_sweep=0 H_INVD2 W_INVD2 \
         H_DFQD1 W_DFQD1 H_ND2D1 W_ND2D1 H_SRAM W_SRAM Vdd R IoffSRAM IoffP IoffN Cg_pwr Cd_pwr \
         Cgdl Cg Cd LAMBDA MetalPitch Rw Cw_gnd Cw_cpl wire_length",
        "there is no power model",
    ),
    (
        "alloc_iters=1 arb_type=round_robin output_delay=0 channel_file limit physical_subnetworks",
        "it has no effect in BookSim either",
    ),
];

/// The keys of a list, each with its value if it has one.
pub(super) fn entries(list: &str) -> impl Iterator<Item = (&str, Option<&str>)> + Clone {
    let words = list.split_ascii_whitespace();
    words.map(|word| word.split_once('=').map_or((word, None), |(key, value)| (key, Some(value))))
}
