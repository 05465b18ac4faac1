//! Memory does not grow with the length of a run.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use nocsmith_net::Network;
use nocsmith_sim::{Status, simulate};

use crate::support::*;

thread_local! {
    /// The bytes that this thread holds, and the most that it has held.
    static HELD: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(bytes: isize) {
    let (now, peak) = HELD.get();
    HELD.set((now + bytes, peak.max(now + bytes)));
}

// SAFETY: every call is passed on to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn peak_bytes(network: &Network, status: Status) -> isize {
    HELD.set((0, 0));
    assert_eq!(simulate(network).unwrap().status, status);
    HELD.get().1
}

#[test]
fn a_backlog_is_not_stored() {
    // The longer run leaves 400,000 more packets waiting. Only the histogram grows, by a few steps.
    for replies in ["", "traffic.reply_flits=1"] {
        let flood =
            format!("{MESH4} traffic.pattern=hotspot traffic.load=1 traffic.packet_flits=1");
        let peak = |cycles| {
            peak_bytes(
                &network(&format!("{flood} {replies} run.cycles={cycles}")),
                Status::Saturated,
            )
        };
        assert!(peak(60_000) < peak(6_000) + 100_000);
    }
}

#[test]
fn a_trace_with_dependencies_is_streamed() {
    let peak = |count: u32| {
        let later: Vec<[u32; 2]> = (0..count).map(|id| [id + 7, u32::MAX - id]).collect();
        let packet =
            |(id, later): (u64, _)| (3 * id, 1, id as u8 % 16, (id / 16) as u8 % 16, later);
        let packets: Vec<Traced> =
            (0..).zip(later.iter().map(|ids| &ids[..])).map(packet).collect();
        let settings = format!("{MESH4} traffic.pattern=netrace");
        peak_bytes(&with_file(&settings, "t.tra", netrace(&[&packets])).0, Status::Steady)
    };
    assert!(peak(40_000) < peak(2_000) + 20_000);
}

#[test]
fn a_trace_that_floods_the_network_is_held_in_part_and_called_saturated() {
    let packets = vec![(0, 1, 0, 1, &[][..]); 600_000];
    let settings = format!("{MESH4} traffic.pattern=netrace router.data_bits=64");
    let (network, _folder) = with_file(&settings, "t.tra", netrace(&[&packets]));
    assert!(peak_bytes(&network, Status::Saturated) < 32 << 20);
}
