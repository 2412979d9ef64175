//! Writes a trace, chunk by chunk, as a folder of Parquet tables.
//!
//! Several writers can share a folder, each taking its own blocks of ranks. They need not talk:
//! states and call paths have IDs that every writer arrives at alone.

mod call_paths;
mod file;
mod partitions;
mod rows;
#[cfg(test)]
mod tests;

use crate::base::{Control, Result};
use crate::model::schema::{index, Rows};
use crate::model::{Chunk, LinkedMessage, Paths, RankShare};
use call_paths::CallPaths;
use partitions::Partitions;
use rows::{CollectiveRow, Row, StateRow};
use std::path::Path;

/// The most rows that a writer holds back of each table: about 120 MB in all.
const HELD_STATES: usize = 1 << 20;
const HELD_OTHERS: usize = 1 << 18;

pub struct Writer<'a> {
    share: RankShare,
    control: &'a Control,
    paths: CallPaths,
    states: Partitions<StateRow>,
    messages: Partitions<LinkedMessage>,
    collectives: Partitions<CollectiveRow>,
}

impl<'a> Writer<'a> {
    /// `folder` must exist, and is never made anew: removing it stops all its writers.
    pub fn new(folder: &Path, share: RankShare, control: &'a Control) -> Result<Self> {
        Ok(Self {
            share,
            control,
            paths: CallPaths::default(),
            states: Partitions::new(folder, HELD_STATES)?,
            messages: Partitions::new(folder, HELD_OTHERS)?,
            collectives: Partitions::new(folder, HELD_OTHERS)?,
        })
    }

    /// Like `new`, after it has removed all that was written of this share before.
    pub fn afresh(folder: &Path, share: RankShare, control: &'a Control) -> Result<Self> {
        let writer = Self::new(folder, share, control)?;
        writer.states.discard(share)?;
        writer.messages.discard(share)?;
        writer.collectives.discard(share).map(|()| writer)
    }

    pub fn add(&mut self, chunk: &Chunk) -> Result<()> {
        self.add_calls(chunk)?;
        let mut owned = (0..chunk.model.messages.len()).filter(|&row| chunk.owns_message[row]);
        owned.try_for_each(|row| self.add_message(chunk.linked_message(row)))
    }

    pub fn add_message(&mut self, message: LinkedMessage) -> Result<()> {
        match self.share.has(message.rank()) {
            true => self.messages.push(message, &self.paths, self.control),
            false => Ok(()),
        }
    }

    /// Adds all of a chunk but its messages.
    pub fn add_calls(&mut self, chunk: &Chunk) -> Result<()> {
        let Self { share, control, paths, .. } = self;
        let (model, states) = (&chunk.model, &chunk.model.states);
        let is_own = |state: usize| chunk.owns_state[state] && share.has(states.rank[state]);

        let path_of = paths.add(&states.routine, &states.group, &states.parent);
        for state in (0..states.len()).filter(|&state| is_own(state)) {
            self.states.push(StateRow::of(chunk, state, path_of[state]), paths, control)?;
        }
        for (row, &state) in model.collectives.state.iter().enumerate() {
            if let Some(state) = index(state).filter(|&state| is_own(state)) {
                let row = CollectiveRow::of(chunk, row, state, path_of[state]);
                self.collectives.push(row, paths, control)?;
            }
        }
        Ok(())
    }

    /// Returns the call paths that it met, for [`complete`].
    pub fn finish(self) -> Result<Paths<'static>> {
        self.states.finish(&self.paths, self.control)?;
        self.messages.finish(&self.paths, self.control)?;
        self.collectives.finish(&self.paths, self.control)?;
        Ok(self.paths.into_table())
    }
}

/// Once all writers have finished: writes their call paths, and a file without rows for a table
/// that has none, so that queries still find its columns.
pub fn complete(folder: &Path, trees: &[Paths], control: &Control) -> Result<()> {
    let mut paths = CallPaths::default();
    for tree in trees {
        paths.add(&tree.routine, &tree.group, &tree.parent);
    }
    Partitions::<StateRow>::new(folder, 0)?.ensure_file(&paths, control)?;
    Partitions::<LinkedMessage>::new(folder, 0)?.ensure_file(&paths, control)?;
    Partitions::<CollectiveRow>::new(folder, 0)?.ensure_file(&paths, control)?;
    paths.write(&folder.join("paths"), control)
}
