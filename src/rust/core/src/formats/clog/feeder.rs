//! The second pass, which gives each record to the builder.

use super::records::{Layout, CONSTANT, LOGGING_BEGAN, RECEIVE, SEND};
use super::survey::{Meaning, Meanings};
use crate::base::problems::Problems;
use crate::base::table::{NA, NA_INT};
use crate::base::Result;
use crate::ingest::{self, Envelope, EventPosition, Process};
use crate::io::binary::{until_nul, Fields};
use crate::io::text::{integer, number, words};
use rustc_hash::FxHashMap;
use std::ops::ControlFlow;

pub struct Feeder<'a> {
    layout: Layout,
    meanings: &'a Meanings,
    origin: f64,
    processes: i32,
    /// The end of each rank's last `MPI_Start`, whose sends are logged after it.
    last_start_call: FxHashMap<i32, EventPosition>,
}

impl ingest::Feeder for Feeder<'_> {
    #[inline(never)]
    fn locate(&mut self, block: &[u8], mut visit: impl FnMut(i32, usize)) -> ControlFlow<()> {
        // The survey has reported what is wrong with the blocks.
        let reported = &mut Problems::default();
        self.layout.walk(
            0,
            block,
            reported,
            #[inline(always)]
            |record, offset| {
                if record.rank < self.processes {
                    visit(record.rank, offset)
                }
            },
        )
    }

    #[inline(always)]
    fn feed(&mut self, record: &[u8], process: &mut Process) -> Result<()> {
        let lane = process.lane(0);
        let Some(record) = self.layout.raw_event(record) else {
            self.feed_other(record, process, lane);
            return Ok(());
        };
        let time = record.time - self.origin;
        let (Some(event), Some(data)) = (record.body.i32(0), record.body.i32(4)) else {
            return Ok(());
        };
        let body = record.body;
        let text = move || body.text(16, 16).filter(|text| !text.is_empty());
        let (at, is_call) = match (event, self.meanings.of(event)) {
            (CONSTANT, _) => return Ok(()),
            // Old releases log MPI_PROC_NULL as a peer.
            (SEND | RECEIVE, _) if data < 0 => {
                process.here(lane, time);
                return Ok(());
            }
            (SEND, _) => {
                let at = process.here_or_just_started(
                    lane,
                    time,
                    self.last_start_call.get(&record.rank).copied(),
                );
                process.send(at, self.envelope(data, record.body), None);
                return Ok(());
            }
            (RECEIVE, _) => {
                let at = process.here(lane, time);
                process.receive(at, self.envelope(data, record.body), None);
                return Ok(());
            }
            (_, Some(Meaning { kind, opens: true, is_call, .. })) => {
                (process.enter(lane, kind, time)?, is_call)
            }
            (_, Some(Meaning { kind, is_call, is_start_call, .. })) => {
                let at = process.leave(lane, kind, time)?;
                if is_start_call {
                    self.last_start_call.insert(record.rank, at);
                }
                (at, is_call)
            }
            (_, None) => {
                process.solo_event(lane, time, event, f64::from(data), text());
                return Ok(());
            }
        };
        // Only a user's state keeps its data. That of an MPI call is just a running counter.
        if let Some(text) = Some(&text).filter(|_| !is_call).and_then(|text| text()) {
            process.annotate(at, "info", f64::from(data), Some(text));
        }
        Ok(())
    }
}

impl<'a> Feeder<'a> {
    pub fn new(layout: Layout, meanings: &'a Meanings, origin: f64, processes: i32) -> Self {
        Self { layout, meanings, origin, processes, last_start_call: FxHashMap::default() }
    }

    #[cold]
    fn feed_other(&self, record: &[u8], process: &mut Process, lane: usize) -> Option<()> {
        let (record, _) = self.layout.first_in(record)?;
        (record.kind == LOGGING_BEGAN && record.body.i32(4)? == -1)
            .then(|| process.mark_init_end(lane, record.time - self.origin))
    }

    #[inline(always)]
    fn envelope(&self, peer: i32, body: Fields) -> Envelope {
        let (tag, bytes) =
            tag_and_size(body.part(16, 16).map_or(&[], |text| until_nul(text.bytes)));
        let peer = if peer < self.processes { peer } else { NA_INT };
        Envelope { peer, tag, bytes, ..Envelope::UNKNOWN }
    }
}

#[inline]
fn tag_and_size(text: &[u8]) -> (i32, f64) {
    let usual = || {
        let blank = text.iter().position(|&byte| byte == b' ')?;
        Some((integer(&text[..blank])?, integer(&text[blank + 1..])?.into()))
    };
    usual().unwrap_or_else(|| {
        let signed = |word: &[u8]| match word.strip_prefix(b"-") {
            Some(digits) => integer(digits).map(|value| -value),
            None => integer(word),
        };
        let mut words = words(text);
        let tag = words.next().and_then(signed).unwrap_or(NA_INT);
        (tag, words.next().and_then(number).filter(|&bytes| bytes >= 0.0).unwrap_or(NA))
    })
}
