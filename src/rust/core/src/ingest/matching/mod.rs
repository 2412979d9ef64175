//! Message matching: finds the receive of each send.
//!
//! A trace logs the two ends of a message on different ranks, with nothing to link them. The link
//! follows from the MPI standard's rule that messages do not overtake each other ("Order", under
//! the semantics of point-to-point and of non-blocking communication). So within a *channel*, which
//! is one sender, receiver, tag and communicator, the n-th send belongs to the n-th posted receive.
//!
//! For example, rank 0 sends A with tag 1, B with tag 2 and C with tag 1. Rank 1 receives tag 2,
//! tag 1 and tag 1. It gets B, A and C.
//!
//! `matcher` applies that rule. It fails if the tracer has left out ends, which `unrecorded_calls`
//! and `channel_counts` notice and `lost_records` repairs.

pub mod channel_counts;
pub mod lost_records;
pub mod matcher;
pub mod unrecorded_calls;
