//! Worst-case latencies of periodic flows.
