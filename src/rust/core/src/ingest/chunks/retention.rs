//! What a cut does with the ends of messages.

use crate::ingest::builder::ends::End;
use crate::ingest::Process;

/// What becomes of a send, a receive or a paired message at a cut.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Retention {
    /// Its partner is not certain yet. It is left out of the chunk, and stays in the process.
    Unresolved,
    /// It is in the chunk, and also stays, for a call that a later chunk owns.
    Kept,
    Finished,
    /// It was cancelled, and is dropped.
    Void,
}

impl Retention {
    pub fn is_in_chunk(self) -> bool {
        matches!(self, Self::Kept | Self::Finished)
    }

    pub fn stays(self) -> bool {
        matches!(self, Self::Unresolved | Self::Kept)
    }
}

/// The retention of each send, receive and paired message of one process.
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
