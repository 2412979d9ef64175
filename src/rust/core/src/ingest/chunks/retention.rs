//! What a cut does with the ends of messages.

use crate::ingest::builder::ends::End;
use crate::ingest::Process;

/// What becomes of a record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// It stays, and is left out of the portion.
    Unresolved,
    /// It is in the portion, and stays for a call that a later one owns.
    Kept,
    Finished,
    /// It was cancelled.
    Void,
}

impl Fate {
    pub fn is_shown(self) -> bool {
        matches!(self, Self::Kept | Self::Finished)
    }

    pub fn stays(self) -> bool {
        matches!(self, Self::Unresolved | Self::Kept)
    }
}

/// Those of one process's records.
#[derive(Default)]
pub struct Fates {
    pub sends: Vec<Fate>,
    pub receives: Vec<Fate>,
    pub paired: Vec<Fate>,
}

impl Fates {
    pub fn at_the_end(process: &Process) -> Self {
        let fate = |end: &End| if end.happened() { Fate::Finished } else { Fate::Void };
        let paired = vec![Fate::Finished; process.paired.len()];
        Self { sends: process.sends.iter().map(fate).collect(), receives: Vec::new(), paired }
    }
}
