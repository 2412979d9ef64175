//! Rust aborts the process when an allocation fails, so large needs are tried out beforehand.

use crate::base::{Error, ErrorKind, Result};

/// Whether the system would give this much now. No page is touched.
pub fn has_room(bytes: u64) -> bool {
    let mut trial = Vec::<u8>::new();
    let has_room = usize::try_from(bytes).is_ok_and(|bytes| trial.try_reserve_exact(bytes).is_ok());
    // The compiler may otherwise drop the allocation, and take it as granted.
    std::hint::black_box(trial);
    has_room
}

pub fn need_room(bytes: u64) -> Result<()> {
    has_room(bytes).then_some(()).ok_or_else(no_room)
}

pub fn no_room() -> Error {
    let message = "the result does not fit in memory. Read a part, with `ranks`, `from` and `to`.";
    Error::new(ErrorKind::Limit, message)
}
