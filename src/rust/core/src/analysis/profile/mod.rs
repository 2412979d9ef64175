//! Sums that both a profile and a trace can give: by routine, call path, call site and peer.

pub mod activity;
pub mod call_paths;
pub mod routines;
pub mod sites;
pub mod stated;
pub mod traffic;
pub mod tree;
