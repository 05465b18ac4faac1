//! `place`, `collective` and `tables --protocol`.

mod collective;
mod place;
mod protocol;
