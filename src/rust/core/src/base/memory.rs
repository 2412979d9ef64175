//! Refusals for lack of memory.
//!
//! A reader calls [`need_room`] before it allocates a size that a file states or implies. A size
//! that the machine cannot hold is then an error, where a failed allocation would end the process.

use crate::base::{Error, Result};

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
    Error::no_room()
}
