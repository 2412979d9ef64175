//! Events, whatever the format that stores them.

use crate::Contents;
use std::io::Result;

const TICK_SECONDS: f64 = 1e-6;
pub const MESSAGE_BYTES: i32 = 4096;
pub const SEND_EVENT: i32 = -101;
pub const RECEIVE_EVENT: i32 = -102;

#[derive(Clone, Copy)]
pub enum State {
    Compute,
    Refine,
    Allreduce,
    Isend,
    Recv,
    Send,
    Wait,
}

impl State {
    pub const ALL: [Self; 7] = [
        Self::Compute,
        Self::Refine,
        Self::Allreduce,
        Self::Isend,
        Self::Recv,
        Self::Send,
        Self::Wait,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Compute => "compute",
            Self::Refine => "refine",
            Self::Allreduce => "MPI_Allreduce",
            Self::Isend => "MPI_Isend",
            Self::Recv => "MPI_Recv",
            Self::Send => "MPI_Send",
            Self::Wait => "MPI_Wait",
        }
    }
}

pub enum Event {
    Enter(State),
    Leave(State),
    Send { peer: i32, tag: i32 },
    Receive { peer: i32, tag: i32 },
}

pub trait Log {
    fn write(&mut self, time: f64, rank: i32, event: Event) -> Result<()>;
    fn close(self, time: f64) -> Result<()>;
}

/// Gives each event the next tick of one clock, which keeps the file in time order.
pub struct Recorder<L> {
    log: L,
    ticks: u64,
    states: u64,
}

impl<L: Log> Recorder<L> {
    pub fn new(log: L) -> Self {
        Self { log, ticks: 0, states: 0 }
    }

    pub fn record(&mut self, rank: i32, events: impl IntoIterator<Item = Event>) -> Result<()> {
        for event in events {
            self.ticks += 1;
            self.states += u64::from(matches!(event, Event::Enter(_)));
            self.log.write(self.now(), rank, event)?;
        }
        Ok(())
    }

    pub fn let_pass(&mut self, ticks: u64) {
        self.ticks += ticks;
    }

    pub fn finish(self) -> Result<Contents> {
        let seconds = self.now();
        self.log.close(seconds)?;
        Ok(Contents { rows: self.states, seconds })
    }

    fn now(&self) -> f64 {
        self.ticks as f64 * TICK_SECONDS
    }
}
