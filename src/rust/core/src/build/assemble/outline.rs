//! What a format knows beyond its records.

pub struct Communicator {
    pub id: i32,
    pub name: Option<String>,
    /// `NA_INT` where its collectives cannot be matched up.
    pub size: i32,
}

pub struct Outline<'a> {
    pub communicators: Vec<Communicator>,
    /// Whether peers are ranks in a communicator that the file does not name.
    pub peers_are_local: bool,
    /// The usual reason, in this format, for messages that lack an end.
    pub unmatched_reason: &'a str,
    pub event_name: &'a dyn Fn(i32) -> Option<String>,
    pub counter_name: &'a dyn Fn(i32) -> Option<String>,
}

impl Default for Outline<'_> {
    fn default() -> Self {
        Self {
            communicators: Vec::new(),
            peers_are_local: false,
            unmatched_reason: "",
            event_name: &|_| None,
            counter_name: &|_| None,
        }
    }
}
