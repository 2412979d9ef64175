//! What a cut does with the ends of messages.

use crate::ingest::builder::ends::End;
use crate::ingest::Process;

/// What becomes of a record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Retention {
    /// It stays, and is left out of the chunk.
    Unresolved,
    /// It is in the chunk, and stays for a call that a later one owns.
    Kept,
    Finished,
    /// It was cancelled.
    Void,
}

impl Retention {
    pub fn is_shown(self) -> bool {
        matches!(self, Self::Kept | Self::Finished)
    }

    pub fn stays(self) -> bool {
        matches!(self, Self::Unresolved | Self::Kept)
    }
}

/// Those of one process's records.
#[derive(Default)]
pub struct Retentions {
    pub sends: Vec<Retention>,
    pub receives: Vec<Retention>,
    pub paired: Vec<Retention>,
}

impl Retentions {
    pub fn at_the_end(process: &Process) -> Self {
        let retention =
            |end: &End| if end.happened() { Retention::Finished } else { Retention::Void };
        let paired = vec![Retention::Finished; process.paired.len()];
        Self { sends: process.sends.iter().map(retention).collect(), receives: Vec::new(), paired }
    }
}
