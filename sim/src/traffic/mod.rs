//! The workloads that `[traffic]` describes.

mod matrix;
mod open_loop;
mod request_reply;

pub use matrix::{Matrix, Share, Target};
pub use open_loop::OpenLoop;
pub use request_reply::RequestReply;

use rand::SeedableRng;

pub type Random = rand_xoshiro::Xoshiro256PlusPlus;

/// An independent generator for each `stream` of a seed. With one stream a source, the packets do
/// not depend on how the network treats them.
pub fn random(seed: u64, stream: u64) -> Random {
    Random::seed_from_u64(seed.wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(32) ^ stream)
}
