//! Matches sends with receives, also where the tracer has left some of them out.

pub mod channel_counts;
pub mod lost_records;
pub mod matcher;
pub mod silent_calls;
