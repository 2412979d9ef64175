//! All dealings with memory: surviving its lack (`allocator`, `limit`), and the tuning that the
//! benchmark shows to pay (`pages`, `heap`).

mod allocator;
mod heap;
mod limit;
mod pages;

pub use allocator::{has_room_to_protect, has_run_out, watch};
pub use heap::Room;
pub use pages::prepare;
