//! Lets a program that is told to stop finish the files that it is writing.

use std::sync::{PoisonError, RwLock};

static WRITING: RwLock<()> = RwLock::new(());

/// Runs `write`, which [`stop_writing`] waits for. Calls must not nest.
pub fn uninterrupted<T>(write: impl FnOnce() -> T) -> T {
    let _writing = WRITING.read().unwrap_or_else(PoisonError::into_inner);
    write()
}

/// Waits for the writes under way. Later ones never start, so the process must end next.
pub fn stop_writing() {
    std::mem::forget(WRITING.write());
}
