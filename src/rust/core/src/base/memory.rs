//! Refusals for lack of memory. Under R any allocation may fail, and the job then ends with
//! [`no_room`]; trying a large need beforehand only saves the work up to there.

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
