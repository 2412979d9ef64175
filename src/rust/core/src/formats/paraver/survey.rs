//! The first pass: what must be known before the states are built.

use super::calls::{FINALIZE, INIT};
use super::collectives::Series;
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

pub struct ThreadSurvey {
    pub id: ThreadId,
    pub entries: usize,
    pub calls_mpi: bool,
    /// By state.
    pub totals: FxHashMap<i64, Total>,
    /// Whether the program has begun and not ended.
    pub is_running: bool,
    pub stray_ends: usize,
    /// From its first computing or entry to the end of its last state or entry.
    pub known: (i64, i64),
}

pub struct Survey<'a> {
    vocabulary: &'a Vocabulary,
    pub threads: Vec<ThreadSurvey>,
    /// Each type and value that is entered, with the value that labels its line.
    pub entries: FxHashMap<Pair, Option<i64>>,
    pub communicators: BTreeMap<i32, Series>,
    /// The sums of the values of the types that count time in calls without events of their own.
    pub sums: BTreeMap<i64, f64>,
    pub messages: usize,
    pub overflowed_sizes: usize,
    pub is_cut: bool,
    pub has_bursts: bool,
    pub has_init: bool,
    pub has_finalize: bool,
    pub last_time: i64,
    /// By task.
    followers: FxHashMap<usize, Vec<i32>>,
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
            followers: FxHashMap::default(),
        };
        let findings = walk(source, None, &mut survey)?;
        problems.absorb(findings.problems);
        survey.communicators.values_mut().for_each(Series::release);
        for ThreadSurvey { id, totals, .. } in &survey.threads {
            if id.thread > 0 && !totals.contains_key(&types::TRACING_DISABLED) {
                survey.followers.entry(id.task).or_default().push(id.thread);
            }
        }
        Ok(Self { last_time: findings.last_time, ..survey })
    }

    /// Tracing is switched for a whole task, but only its first thread may have the state.
    pub fn followers(&self, id: ThreadId) -> Vec<i32> {
        self.followers.get(&id.task).filter(|_| id.thread == 0).cloned().unwrap_or_default()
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
            known: (i64::MAX, 0),
        });
    }

    #[inline(always)]
    fn state(&mut self, thread: usize, State { begin, end, state }: State) {
        let ThreadSurvey { totals, known: (from, until), .. } = &mut self.threads[thread];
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
        let is_call = self.vocabulary.meaning(entry.0) == Meaning::Call;
        self.has_init |= is_call && entry.1 == INIT;
        self.has_finalize |= is_call && entry.1 == FINALIZE;
        let own = &mut self.threads[thread];
        own.calls_mpi |= is_call;
        own.entries += 1;
        own.known = (own.known.0.min(time), own.known.1.max(time));
        let is_line = |detail: &&Pair| detail.0 == entry.0.wrapping_add(types::TO_LINE);
        self.entries
            .entry(entry)
            .or_insert_with(|| details.iter().find(is_line).map(|line| line.1));
        Ok(())
    }

    fn leave(&mut self, _: usize, _: Pair, _: i64, _: i64) -> Result<()> {
        Ok(())
    }

    fn stray_end(&mut self, thread: usize) {
        self.threads[thread].stray_ends += 1;
    }

    fn collective(&mut self, thread: usize, (): (), part: Participation) {
        let series = self.communicators.entry(part.communicator).or_default();
        series.add(self.threads[thread].id.task, part, self.is_cut && !self.has_init);
    }

    fn event(&mut self, thread: usize, (event, value): Pair, _: i64) {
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
