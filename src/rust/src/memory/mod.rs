//! All dealings with memory. `limit` and `child` keep R alive when memory runs out. `allocator`,
//! `pages` and `heap` are tuning that the benchmark shows to pay.

mod allocator;
mod child;
mod heap;
mod limit;
mod pages;

pub use child::run_in_child;
pub use heap::Room;
pub use limit::is_limited;
pub use pages::prepare;
