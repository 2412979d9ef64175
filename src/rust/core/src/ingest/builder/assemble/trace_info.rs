//! What a format knows beyond its records.

use crate::model::RankShare;

#[derive(Clone)]
pub struct Communicator {
    pub id: i32,
    pub name: Option<String>,
    /// `NA_INT` where its collectives cannot be matched up.
    pub size: i32,
}

pub struct TraceInfo<'a> {
    pub communicators: Vec<Communicator>,
    /// Whether peers are ranks in a communicator that the file does not name.
    pub peers_are_local: bool,
    /// A rank's group, 0 or 1, if the communicator joins two.
    pub side: &'a (dyn Fn(i32, i32) -> Option<i32> + Sync),
    /// A rank's rank in a communicator, if that is not in the order of the world's ranks.
    pub position: &'a (dyn Fn(i32, i32) -> Option<i32> + Sync),
    /// Whether the tracer logs every message and request.
    pub is_complete: bool,
    /// The ranks that were read, if other workers read the rest. No ends are paired then.
    pub share: Option<RankShare>,
    /// The tracer's name, to start a sentence with.
    pub recorder: &'a str,
    /// A sentence that explains unmatched messages if no call in the file does.
    pub unmatched_reason: &'a str,
    pub event_name: &'a dyn Fn(i32) -> Option<String>,
    pub counter_name: &'a dyn Fn(i32) -> Option<String>,
}

impl Default for TraceInfo<'_> {
    fn default() -> Self {
        Self {
            communicators: Vec::new(),
            peers_are_local: false,
            side: &|_, _| None,
            position: &|_, _| None,
            is_complete: false,
            share: None,
            recorder: "The tracer",
            unmatched_reason: "",
            event_name: &|_| None,
            counter_name: &|_| None,
        }
    }
}
