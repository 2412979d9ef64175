//! The first pass: what must be known before the states are built.

use super::calls::{FINALIZE, INIT};
use super::collectives::CommunicatorCalls;
use super::header::ThreadId;
use super::listener::{Listener, Message, Pair, Participation, State};
use super::vocabulary::{self as types, Meaning, Vocabulary};
use super::walk::{walk, Source};
use crate::base::problems::Problems;
use crate::base::Result;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

#[derive(Default, Clone, Copy)]
pub struct Total {
    pub count: u64,
    pub ticks: f64,
}

/// A span of ticks.
#[derive(Clone, Copy)]
pub struct Recorded {
    pub from: i64,
    pub until: i64,
}

impl Recorded {
    pub fn cover(&mut self, other: Self) {
        *self = Self { from: self.from.min(other.from), until: self.until.max(other.until) };
    }
}

pub struct ThreadSurvey {
    pub id: ThreadId,
    pub entries: usize,
    pub calls_mpi: bool,
    /// The count and the time of each of Paraver's states.
    pub totals: FxHashMap<i64, Total>,
    /// Whether the program has begun and not ended.
    pub is_running: bool,
    pub stray_ends: usize,
    /// The times between which the thread has records: from its first computing or entry to the end
    /// of its last state or entry.
    pub recorded: Recorded,
}

pub struct Survey<'a> {
    vocabulary: &'a Vocabulary,
    pub threads: Vec<ThreadSurvey>,
    /// Each event that enters something, with the value that labels its line in the source.
    pub entries: FxHashMap<Pair, Option<i64>>,
    pub communicators: BTreeMap<i32, CommunicatorCalls>,
    /// The summed nanoseconds of each event type that reports time in calls which have no events of
    /// their own.
    pub sums: BTreeMap<i64, f64>,
    pub messages: usize,
    pub overflowed_sizes: usize,
    pub is_cut: bool,
    pub has_bursts: bool,
    pub has_init: bool,
    pub has_finalize: bool,
    pub last_time: i64,
    /// For each task, the threads after the first that never have the state "tracing disabled".
    pause_sharers: FxHashMap<usize, Vec<i32>>,
}

impl<'a> Survey<'a> {
    pub fn of(source: Source<'a>, problems: &mut Problems) -> Result<Self> {
        let mut survey = Self {
            vocabulary: source.vocabulary,
            threads: Vec::new(),
            entries: FxHashMap::default(),
            communicators: BTreeMap::new(),
            sums: BTreeMap::new(),
            messages: 0,
            overflowed_sizes: 0,
            is_cut: false,
            has_bursts: false,
            has_init: false,
            has_finalize: false,
            last_time: 0,
            pause_sharers: FxHashMap::default(),
        };
        let outcome = walk(source, None, &mut survey)?;
        problems.absorb(outcome.problems);
        survey.communicators.values_mut().for_each(CommunicatorCalls::release);
        for ThreadSurvey { id, totals, .. } in &survey.threads {
            if id.thread > 0 && !totals.contains_key(&types::TRACING_DISABLED) {
                survey.pause_sharers.entry(id.task).or_default().push(id.thread);
            }
        }
        Ok(Self { last_time: outcome.last_time, ..survey })
    }

    /// The threads that share this thread's pauses. Tracing is switched off for a whole task, but
    /// only its first thread may show that.
    pub fn pause_sharers(&self, id: ThreadId) -> Vec<i32> {
        self.pause_sharers.get(&id.task).filter(|_| id.thread == 0).cloned().unwrap_or_default()
    }

    pub fn has_state(&self, is_wanted: impl Fn(i64) -> bool) -> bool {
        self.threads.iter().flat_map(|thread| thread.totals.keys()).any(|&state| is_wanted(state))
    }
}

impl Listener for Survey<'_> {
    type Mark = ();

    fn add_thread(&mut self, id: ThreadId) {
        self.threads.push(ThreadSurvey {
            id,
            entries: 0,
            calls_mpi: false,
            totals: FxHashMap::default(),
            is_running: false,
            stray_ends: 0,
            recorded: Recorded { from: i64::MAX, until: 0 },
        });
    }

    #[inline(always)]
    fn state(&mut self, thread: usize, State { begin, end, state }: State) {
        let ThreadSurvey { totals, recorded: Recorded { from, until }, .. } =
            &mut self.threads[thread];
        *from = if state == types::RUNNING { begin.min(*from) } else { *from };
        *until = if state == types::NOT_CREATED { *until } else { end.max(*until) };
        let total = totals.entry(state).or_default();
        total.count += 1;
        total.ticks += (end - begin) as f64;
    }

    #[inline(always)]
    fn message(&mut self, message: Message) {
        self.messages += usize::from(message.is_mpi());
        self.overflowed_sizes += usize::from(message.bytes < 0);
    }

    #[inline(always)]
    fn enter(&mut self, thread: usize, entry: Pair, time: i64, details: &[Pair]) -> Result<()> {
        let is_call = self.vocabulary.meaning(entry.event) == Meaning::Call;
        self.has_init |= is_call && entry.value == INIT;
        self.has_finalize |= is_call && entry.value == FINALIZE;
        let thread = &mut self.threads[thread];
        thread.calls_mpi |= is_call;
        thread.entries += 1;
        thread.recorded.cover(Recorded { from: time, until: time });
        let is_line = |detail: &&Pair| detail.event == entry.event.wrapping_add(types::TO_LINE);
        self.entries
            .entry(entry)
            .or_insert_with(|| details.iter().find(is_line).map(|line| line.value));
        Ok(())
    }

    fn leave(&mut self, _: usize, _: Pair, _: i64, _: i64) -> Result<()> {
        Ok(())
    }

    fn stray_end(&mut self, thread: usize) {
        self.threads[thread].stray_ends += 1;
    }

    fn collective(&mut self, thread: usize, (): (), part: Participation) {
        let calls = self.communicators.entry(part.communicator).or_default();
        calls.add(self.threads[thread].id.task, part, self.is_cut && !self.has_init);
    }

    fn event(&mut self, thread: usize, Pair { event, value }: Pair, _: i64) {
        match event {
            types::PROGRAM => self.threads[thread].is_running = value != 0,
            types::MODE => self.has_bursts |= value == types::BURST_MODE,
            _ if types::FAILED_POLLS.contains(&event) || types::MPI_SUMS.contains(&event) => {
                *self.sums.entry(event).or_default() += value as f64;
            }
            _ => {}
        }
    }

    fn comment(&mut self, text: &[u8]) {
        self.is_cut |= memchr::memmem::find(text, b":CUTTER:").is_some();
    }

    fn communicator(&mut self, id: i32, members: &[i64]) {
        let tasks = members.iter().copied().filter(|&task| task > 0).collect();
        self.communicators.entry(id).or_default().tasks = tasks;
    }
}
