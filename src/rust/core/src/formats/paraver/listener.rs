//! The interface between the walk over a trace and its two passes. Times are in the file's ticks.

use super::header::ThreadId;
use crate::base::Result;

/// An event's type and value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pair {
    pub event: i64,
    pub value: i64,
}

#[derive(Debug, Clone, Copy)]
pub struct State {
    pub begin: i64,
    pub end: i64,
    pub state: i64,
}

#[derive(Debug, Clone, Copy)]
pub struct Message {
    pub sender: ThreadId,
    pub receiver: ThreadId,
    pub sent: i64,
    pub posted: i64,
    pub received: i64,
    /// The size as printed, which is negative from 2 GiB on.
    pub bytes: i64,
    pub tag: i64,
}

impl Message {
    /// Arrows between the threads of one task are transfers to a GPU, or tasks' dependencies.
    pub fn is_mpi(&self) -> bool {
        self.sender.task != self.receiver.task || self.sender.thread == self.receiver.thread
    }
}

/// One thread's part in a collective.
#[derive(Debug, Clone, Copy)]
pub struct Participation {
    pub call: i64,
    pub communicator: i32,
    pub start: i64,
    pub end: i64,
    pub bytes_sent: f64,
    pub bytes_received: f64,
    pub is_flagged_as_root: bool,
}

/// Receives the records of a trace. Threads are numbered in the order in which they are added.
pub trait Listener {
    /// What the listener returns for an entry, and gets back with the collective of that call.
    type Mark: Copy;

    fn add_thread(&mut self, id: ThreadId);
    fn state(&mut self, thread: usize, state: State);
    fn message(&mut self, message: Message);
    /// `details` are the other events that belong to this entry.
    fn enter(
        &mut self,
        thread: usize,
        entry: Pair,
        time: i64,
        details: &[Pair],
    ) -> Result<Self::Mark>;
    fn leave(&mut self, thread: usize, entry: Pair, start: i64, end: i64) -> Result<()>;
    /// Is called when the collective's call ends, or else at the end of the file.
    fn collective(&mut self, thread: usize, mark: Self::Mark, part: Participation);
    fn event(&mut self, thread: usize, event: Pair, time: i64);

    /// Is called for a counter's value, before the entries and exits of the same instant.
    fn reading(&mut self, _thread: usize, _counter: Pair, _time: i64) {}
    /// Is called for an exit that has no entry.
    fn stray_end(&mut self, _thread: usize) {}
    fn comment(&mut self, _text: &[u8]) {}
    /// The members are tasks of one application, from 1. An intercommunicator has none.
    fn communicator(&mut self, _id: i32, _members: &[i64]) {}
    /// Is called after each block of lines.
    fn end_block(&mut self) -> Result<()> {
        Ok(())
    }
}
