//! Reads the threads of one rank in the order of time, since they share its requests.

use super::calls::{Calls, Routine};
use super::clocks::Clock;
use super::communicators::Communicators;
use super::speeds::Speeds;
use super::stacks::Stacks;
use super::standstill::Standstill;
use super::survey::RankSurvey;
use super::thread::{Shared, ThreadReader, Usage};
use crate::base::{Control, Result};
use crate::ingest::{Process, Setup, SizeEstimate};
use crate::io::Blob;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// About how many bytes of a file a state takes, and a message.
const STATE_BYTES: u64 = 16;
const MESSAGE_BYTES: u64 = 48;

/// All that is known of a recording before its events are read.
#[derive(Clone, Copy)]
pub struct Recording<'a> {
    pub surveys: &'a [RankSurvey],
    pub clocks: &'a [Clock],
    pub stacks: &'a Stacks,
    pub routines: &'a [Routine],
    pub communicators: &'a Communicators,
}

pub struct ThreadOutcome {
    pub usage: Usage,
    pub speeds: Speeds,
    pub blocked: u64,
    pub by_line: FxHashMap<usize, u64>,
    pub unreadable_at: Option<u64>,
}

pub struct RankOutcome<'a> {
    pub rank: i32,
    pub survey: &'a RankSurvey,
    pub threads: Vec<ThreadOutcome>,
    pub standstill: Option<Standstill<'a>>,
    pub collectives: FxHashMap<i32, u64>,
}

pub fn event_bytes(survey: &RankSurvey) -> u64 {
    survey.threads.values().flat_map(|thread| &thread.events).map(|block| block.length).sum()
}

pub fn estimate(bytes: u64) -> SizeEstimate {
    SizeEstimate {
        states: (bytes / STATE_BYTES) as usize,
        messages: (bytes / MESSAGE_BYTES) as usize,
    }
}

pub struct RankReader<'a> {
    recording: Recording<'a>,
    position: usize,
    threads: Vec<ThreadReader<'a>>,
    /// The threads that have records left, with the time of the next one.
    waiting: BinaryHeap<Reverse<(u64, usize)>>,
    calls: Calls<'a>,
}

impl<'a> RankReader<'a> {
    /// `position` is that of the rank's survey. With `holds_all`, memory is reserved for all
    /// states.
    pub fn new<'p>(
        recording: Recording<'a>,
        position: usize,
        setup: Setup<'p>,
        holds_all: bool,
    ) -> (Self, Process<'p>) {
        let Recording { surveys, clocks, stacks, routines, communicators } = recording;
        let survey = &surveys[position];
        let mut process = Process::new(survey.rank(), setup);
        process.expect_logged_completions();
        process.reserve(estimate(if holds_all { event_bytes(survey) } else { 0 }));
        let first_number = i32::from(!survey.threads.contains_key(&0));
        let threads: Vec<ThreadReader> = (first_number..)
            .zip(survey.threads.values().zip(&stacks.of_paths[position]))
            .map(|(number, (thread, of_paths))| {
                let lane = (process.lane(number), number == 0);
                ThreadReader::new((thread, of_paths), (stacks, routines), clocks[position], lane)
            })
            .collect();
        let waiting = (0..threads.len()).map(|thread| Reverse((0, thread))).collect();
        let calls = Calls::new(survey.rank(), communicators, &communicators.handles[position]);
        (Self { recording, position, threads, waiting, calls }, process)
    }

    /// Reads about `bytes` more. Gives the seconds of the next record, or `None` at the end.
    pub fn advance(
        &mut self,
        mut bytes: usize,
        process: &mut Process,
        control: &Control,
    ) -> Result<Option<f64>> {
        // The file is opened each time, since a run can have more files than may be open at once.
        let blob = Blob::open(&self.recording.surveys[self.position].path)?;
        let mut shared = Shared { process, calls: &mut self.calls };
        while let Some(Reverse((_, position))) = (bytes > 0).then(|| self.waiting.pop()).flatten() {
            let until = self.waiting.peek().map_or(u64::MAX, |&Reverse((time, _))| time);
            let thread = &mut self.threads[position];
            let read = thread.advance((until, bytes), &mut shared)?;
            control.advance(read as u64)?;
            bytes = bytes.saturating_sub(read);
            match thread.next_time(&blob)? {
                Some(time) => self.waiting.push(Reverse((time, position))),
                None if position > 0 => drop(thread.finish(None, &mut shared)?),
                None => {}
            }
        }
        let clock = self.recording.clocks[self.position];
        let unfinished = self.waiting.iter().map(|&Reverse((_, thread))| thread).chain([0]);
        let settled =
            unfinished.filter_map(|thread| Some(self.threads.get(thread)?.settled_until())).min();
        process.set_fed_until(settled.map_or(f64::INFINITY, |time| clock.seconds(time)));
        Ok(self.waiting.peek().map(|&Reverse((time, _))| clock.seconds(time)))
    }

    pub fn finish(mut self, process: &mut Process) -> Result<RankOutcome<'a>> {
        let survey = &self.recording.surveys[self.position];
        let mut shared = Shared { process, calls: &mut self.calls };
        let main_of = survey.threads.contains_key(&0).then_some(survey);
        let standstill = self.threads.first_mut().map(|main| main.finish(main_of, &mut shared));
        let standstill = standstill.transpose()?.flatten();
        process.require_thread(0);
        process.set_fed_until(f64::INFINITY);
        process.finish(|id| self.recording.communicators.side(id, 0).is_some());
        let outcome = |thread: ThreadReader| ThreadOutcome {
            usage: thread.usage,
            speeds: thread.speeds,
            blocked: thread.bursts.blocked,
            by_line: thread.bursts.by_line,
            unreadable_at: thread.unreadable_at,
        };
        let threads = self.threads.into_iter().map(outcome).collect();
        Ok(RankOutcome {
            rank: survey.rank(),
            survey,
            threads,
            standstill,
            collectives: self.calls.collectives,
        })
    }
}
