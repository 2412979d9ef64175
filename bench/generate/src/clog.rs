//! CLOG version 1, as MPICH 1.2.7 writes it.

use crate::blocks::Blocks;
use crate::blocks::Field::{self, Int, Text};
use crate::trace::{Event, Log, State, MESSAGE_BYTES, RECEIVE_EVENT, SEND_EVENT};
use std::{fs::File, io::Result, path::Path};

/// A record's type, and its length in units of 8 bytes.
type Kind = (i32, i32);
const END_OF_FILE: Kind = (-2, 3);
const END_OF_BLOCK: Kind = (-1, 3);
const RAW_EVENT: Kind = (1, 7);
const COMMUNICATOR: Kind = (4, 5);
const STATE_DEFINITION: Kind = (6, 10);
const SOURCE_LOCATION: Kind = (7, 9);
const LOGGING_BEGAN: i32 = 101;
const END_OF_FILE_TIME: f64 = 1e6;

pub struct Clog(Blocks);

impl Clog {
    pub fn create(path: &Path, ranks: i32) -> Result<Self> {
        let mut log = Self(Blocks::new(File::create(path)?));
        for rank in 0..ranks {
            log.record(0.0, rank, SOURCE_LOCATION, &[Int(0), Int(1), Text("clog.c", 40)])?;
            log.record(0.0, rank, COMMUNICATOR, &[LOGGING_BEGAN, -1, 0, 0].map(Int))?;
        }
        Ok(log)
    }

    fn record(&mut self, time: f64, rank: i32, kind: Kind, body: &[Field]) -> Result<()> {
        if self.0.is_full() {
            self.0.close(time, header(END_OF_BLOCK, 0))?;
        }
        self.0.push(time, header(kind, rank), body)
    }
}

impl Log for Clog {
    fn write(&mut self, time: f64, rank: i32, event: Event) -> Result<()> {
        let envelope = |tag| format!("{tag} {MESSAGE_BYTES}");
        let (number, data, text) = match event {
            Event::Enter(state) => (definition(state).0, 0, String::new()),
            Event::Leave(state) => (definition(state).0 + 1, 0, String::new()),
            Event::Send { peer, tag } => (SEND_EVENT, peer, envelope(tag)),
            Event::Receive { peer, tag } => (RECEIVE_EVENT, peer, envelope(tag)),
        };
        let body = [Int(number), Int(data), Int(0), Int(0), Text(&text, 16)];
        self.record(time, rank, RAW_EVENT, &body)
    }

    fn close(mut self, time: f64) -> Result<()> {
        for (start, name) in State::ALL.map(definition) {
            let (id, end) = (Int(start / 2), Int(start + 1));
            let body = [id, Int(start), end, Int(0), Text("red", 24), Text(name, 16)];
            self.record(time, 0, STATE_DEFINITION, &body)?;
        }
        self.0.close(END_OF_FILE_TIME, header(END_OF_FILE, 0))
    }
}

fn header((kind, length): Kind, rank: i32) -> [i32; 4] {
    [kind, length, rank, 0]
}

/// The start event and the name.
fn definition(state: State) -> (i32, &'static str) {
    match state {
        State::Compute => (501, "compute"),
        State::Refine => (503, "refine"),
        State::Allreduce => (5, "ALLREDUCE"),
        State::Isend => (145, "ISEND"),
        State::Recv => (155, "RECV"),
        State::Send => (161, "SEND"),
        State::Wait => (211, "WAIT"),
    }
}
