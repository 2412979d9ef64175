//! The schema of the tables that are partitioned. `?prof_export` documents it.

use super::call_paths::CallPaths;
use super::file::{Column, Columns};
use crate::base::table::NA_INT;
use crate::model::schema::index;
use crate::model::{Chunk, LinkedMessage, NO_ID};
use std::cmp::Ordering;

pub trait Row: Sized {
    const TABLE: &'static str;

    /// The rank under which it is filed.
    fn rank(&self) -> i32;
    fn instant(&self) -> f64;
    /// The order of a file's rows.
    fn order(&self, other: &Self) -> Ordering {
        self.instant().total_cmp(&other.instant())
    }
    fn columns(rows: &[Self], paths: &CallPaths) -> Vec<Column>;
}

pub struct StateRow {
    rank: i32,
    thread: i32,
    depth: i32,
    path: u32,
    state: i64,
    start: f64,
    end: f64,
    time: f64,
    bytes: f64,
}

impl StateRow {
    pub fn of(chunk: &Chunk, row: usize, path: u32) -> Self {
        let states = &chunk.model.states;
        Self {
            rank: states.rank[row],
            thread: states.thread[row],
            depth: states.depth[row],
            path,
            state: chunk.state_id(row),
            start: states.start[row],
            end: states.end[row],
            time: states.time[row],
            bytes: states.bytes[row],
        }
    }
}

impl Row for StateRow {
    const TABLE: &'static str = "states";

    fn rank(&self) -> i32 {
        self.rank
    }

    fn instant(&self) -> f64 {
        self.start.min(self.end)
    }

    fn columns(rows: &[Self], paths: &CallPaths) -> Vec<Column> {
        let path = |row: &Self| &paths.nodes[row.path as usize];
        Columns::of(rows)
            .int("rank", |row| row.rank)
            .int("thread", |row| row.thread)
            .id("state", |row| row.state)
            .text("routine", |row| Some(path(row).routine.clone()))
            .text("routine_group", |row| Some(path(row).group.clone()))
            .id("path", |row| path(row).id)
            .int("depth", |row| row.depth)
            .real("start_time", |row| row.start)
            .real("end_time", |row| row.end)
            .real("exclusive_time", |row| row.time)
            .real("bytes_sent", |row| row.bytes)
            .done()
    }
}

impl Row for LinkedMessage {
    const TABLE: &'static str = "messages";

    fn rank(&self) -> i32 {
        if self.sender == NA_INT {
            self.receiver
        } else {
            self.sender
        }
    }

    fn instant(&self) -> f64 {
        self.sent.min(self.received)
    }

    /// Workers find the messages in another order than one process does, so ties are broken.
    fn order(&self, other: &Self) -> Ordering {
        let calls = |own: &Self| (own.sender, own.sent_in, own.receiver, own.posted_in, own.tag);
        self.instant().total_cmp(&other.instant()).then_with(|| calls(self).cmp(&calls(other)))
    }

    fn columns(rows: &[Self], _: &CallPaths) -> Vec<Column> {
        Columns::of(rows)
            .int("sender", |row| row.sender)
            .int("receiver", |row| row.receiver)
            .int("tag", |row| row.tag)
            .int("communicator", |row| row.communicator)
            .real("bytes", |row| row.bytes)
            .real("send_time", |row| row.sent)
            .real("receive_time", |row| row.received)
            .id("sent_in", |row| row.sent_in)
            .id("completed_in", |row| row.completed_in)
            .id("posted_in", |row| row.posted_in)
            .id("received_in", |row| row.received_in)
            .done()
    }
}

pub struct CollectiveRow {
    rank: i32,
    path: u32,
    communicator: i32,
    root: i32,
    state: i64,
    completed_in: i64,
    sequence: f64,
    start: f64,
    bytes_sent: f64,
    bytes_received: f64,
}

impl CollectiveRow {
    pub fn of(chunk: &Chunk, row: usize, state: usize, path: u32) -> Self {
        let (states, collectives) = (&chunk.model.states, &chunk.model.collectives);
        Self {
            rank: states.rank[state],
            path,
            communicator: collectives.communicator[row],
            root: collectives.root[row],
            state: chunk.state_id(state),
            completed_in: chunk.state_id(index(collectives.completed_in[row])),
            sequence: collectives.sequence[row],
            start: states.start[state],
            bytes_sent: collectives.bytes_sent[row],
            bytes_received: collectives.bytes_received[row],
        }
    }
}

impl Row for CollectiveRow {
    const TABLE: &'static str = "collectives";

    fn rank(&self) -> i32 {
        self.rank
    }

    fn instant(&self) -> f64 {
        self.start
    }

    fn columns(rows: &[Self], paths: &CallPaths) -> Vec<Column> {
        Columns::of(rows)
            .int("rank", |row| row.rank)
            .id("state", |row| row.state)
            .text("routine", |row| Some(paths.nodes[row.path as usize].routine.clone()))
            .real("start_time", |row| row.start)
            .int("communicator", |row| row.communicator)
            .id("sequence", |row| if row.sequence.is_nan() { NO_ID } else { row.sequence as i64 })
            .int("root", |row| row.root)
            .real("bytes_sent", |row| row.bytes_sent)
            .real("bytes_received", |row| row.bytes_received)
            .id("completed_in", |row| row.completed_in)
            .done()
    }
}
