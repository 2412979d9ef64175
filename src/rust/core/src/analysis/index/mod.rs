//! Indexes of a run that the other analyses share: its threads, call paths and segments.

pub mod call;
pub mod call_tree;
pub mod places;
pub mod routine_facts;
pub mod segments;
pub mod teams;
pub mod trace;
