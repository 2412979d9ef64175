//! Records what a rank logs beside states, messages and collectives: solo events, texts, counters,
//! call sites and pauses.

use super::lane::NO_STATE;
use super::process::StateRef;
use crate::ingest::{EventPosition, Process};

/// The label of the annotation that says how many calls a state stands for.
pub const CALL_COUNT: &str = "(count of calls)";

#[derive(Debug, Clone)]
pub struct SoloEvent {
    pub thread: i32,
    pub time: f64,
    pub number: i32,
    pub value: f64,
    pub text: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Annotation {
    pub state: StateRef,
    pub label: String,
    pub value: f64,
    pub text: Option<String>,
}

#[derive(Debug, Clone, Copy)]
pub struct Reading {
    pub time: f64,
    pub value: f64,
    pub state: StateRef,
    pub counter: i32,
}

/// A time in which the tracer stopped a thread, or recorded nothing of it.
#[derive(Debug, Clone, Copy)]
pub struct Pause {
    pub start: f64,
    pub end: f64,
    /// Whether the tracer was flushing its buffer. Otherwise recording was switched off.
    pub is_flush: bool,
}

#[derive(Debug, Clone, Default)]
pub struct OtherRecords {
    pub events: Vec<SoloEvent>,
    pub annotations: Vec<Annotation>,
    pub readings: Vec<Reading>,
    /// Each call with the row of its site in the model's table of sites.
    pub callers: Vec<(StateRef, u32)>,
    /// Each pause with the number of its thread.
    pub pauses: Vec<(i32, Pause)>,
}

impl Process<'_> {
    fn wants_instant(&self, time: f64) -> bool {
        self.setup.selection.has_rank(self.rank) && self.setup.selection.touches(time, time)
    }

    pub fn solo_event(
        &mut self,
        lane: usize,
        time: f64,
        number: i32,
        value: f64,
        text: Option<String>,
    ) {
        self.touch(lane, time);
        if self.wants_instant(time) {
            let thread = self.lanes[lane].thread;
            self.other_records.events.push(SoloEvent { thread, time, number, value, text });
        }
    }

    pub fn annotate(&mut self, at: EventPosition, label: &str, value: f64, text: Option<String>) {
        let annotation = Annotation { state: at.state, label: label.to_owned(), value, text };
        self.other_records.annotations.push(annotation);
    }

    /// Says that a state stands for so many calls.
    pub fn count_calls(&mut self, at: EventPosition, count: f64) {
        self.annotate(at, CALL_COUNT, count, None);
    }

    /// Records what a counter has counted since its previous reading. The count goes to the
    /// innermost open state, so give it before a start or end of the same time. `TraceInfo` names
    /// the counters.
    #[inline]
    pub fn reading(&mut self, lane: usize, time: f64, counter: i32, value: f64) {
        if self.wants_instant(time) {
            let serial = self.lanes[lane].open.innermost().map_or(NO_STATE, |open| open.serial);
            let state = StateRef { lane: lane as u32, serial };
            self.other_records.readings.push(Reading { time, value, state, counter });
        }
    }

    /// Records from where a call was made. `site` is a row, from 0, of the model's table of sites,
    /// which the format fills.
    #[inline]
    pub fn caller(&mut self, at: EventPosition, site: usize) {
        self.other_records.callers.push((at.state, site as u32));
    }

    pub fn pause(&mut self, lane: usize, pause: Pause) {
        self.other_records.pauses.push((self.lanes[lane].thread, pause));
    }

    /// Begins a pause whose end is a record of its own. Without `end_pause` it lasts to the
    /// thread's end.
    pub fn begin_pause(&mut self, lane: usize, start: f64, is_flush: bool) {
        self.lanes[lane].open_pause.get_or_insert(Pause { start, end: start, is_flush });
    }

    pub fn end_pause(&mut self, lane: usize, end: f64) {
        if let Some(pause) = self.lanes[lane].open_pause.take() {
            self.pause(lane, Pause { end: end.max(pause.start), ..pause });
        }
    }

    /// Says that a lane is the stream of a GPU or another device, and no thread of the rank.
    pub fn mark_device(&mut self, lane: usize) {
        self.lanes[lane].is_device = true;
    }
}
