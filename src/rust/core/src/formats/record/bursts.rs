//! Shares out the time between two MPI calls among the samples that were taken in it.
//!
//! Each sample stands for the time up to halfway to its neighbours. For example, a burst from 0 to
//! 10 ms has samples in `solve` at 1 and 5 ms and one in `mix` at 9 ms. Then `solve` is a state
//! from 0 to 7 ms, and `mix` one from 7 to 10 ms.
//!
//! Samples come from the thread's CPU clock, so none falls in the time in which it had no core or
//! was blocked. The kernel reports that time, and it becomes a state between the two samples.

use super::clocks::Clock;
use super::stacks::{Stack, Stacks};
use crate::base::Result;
use crate::ingest::{KindId, Process};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// A shorter absence from the core, in nanoseconds, counts as computing.
const SHORTEST_ABSENCE: u64 = 200_000;
/// A run of polls is logged after the samples within it, up to so many nanoseconds later.
const LONGEST_DELAY: u64 = 500_000_000;

/// The nanoseconds in which a thread did not run.
#[derive(Debug, Clone, Copy, Default)]
pub struct Absence {
    pub queued: u64,
    pub blocked: u64,
}

/// A reading of the thread's usage since the previous one, perhaps with a sample.
#[derive(Clone, Copy)]
struct Mark<'a> {
    time: u64,
    absence: Absence,
    sample: Option<&'a Stack>,
}

/// Turns one thread's stacks into states.
pub struct Bursts<'a> {
    stacks: &'a Stacks,
    clock: Clock,
    lane: usize,
    is_main: bool,
    open: Vec<KindId>,
    /// The states are complete up to this time. It is `None` before the thread's first record.
    pub shown_until: Option<u64>,
    /// The stack at that time, and whether it is that of a sample.
    last: (&'a Stack, bool),
    marks: VecDeque<Mark<'a>>,
    /// The nanoseconds in each of the source lines.
    pub by_line: FxHashMap<usize, u64>,
    /// The nanoseconds for which the thread was blocked outside MPI.
    pub blocked: u64,
}

fn shared_start<'k>(a: &'k [KindId], b: &[KindId]) -> &'k [KindId] {
    &a[..a.iter().zip(b).take_while(|(a, b)| a == b).count()]
}

impl<'a> Bursts<'a> {
    pub fn new(stacks: &'a Stacks, clock: Clock, lane: usize, is_main: bool) -> Self {
        let (open, marks, by_line) = Default::default();
        let last = (&stacks.list[0], false);
        Self {
            stacks,
            clock,
            lane,
            is_main,
            open,
            shown_until: None,
            last,
            marks,
            by_line,
            blocked: 0,
        }
    }

    /// The stack in which the thread was last seen.
    pub fn last_seen(&self) -> &'a Stack {
        self.marks.iter().rev().find_map(|mark| mark.sample).unwrap_or(self.last.0)
    }

    pub fn has_samples(&self) -> bool {
        self.last.1 || self.marks.iter().any(|mark| mark.sample.is_some())
    }

    pub fn note_usage(&mut self, time: u64, absence: Absence) {
        self.shown_until.get_or_insert(time);
        self.marks.push_back(Mark { time, absence, sample: None });
    }

    /// A sample follows the reading of the usage at its time.
    pub fn note_sample(&mut self, stack: &'a Stack, process: &mut Process) -> Result<()> {
        let Some(mark) = self.marks.back_mut() else { return Ok(()) };
        mark.sample = Some(stack);
        let settled = mark.time.saturating_sub(LONGEST_DELAY);
        self.show_samples(settled, process)
    }

    /// Ends a burst at a call from `next`. `example` stands in if the burst has no sample.
    #[inline]
    pub fn end(
        &mut self,
        time: u64,
        (next, example): (&'a Stack, Option<&'a Stack>),
        process: &mut Process,
    ) -> Result<()> {
        self.shown_until.get_or_insert(time);
        self.show_samples(time, process)?;
        let (last, is_sample) = self.last;
        let absence = self.take_absence(self.marks.len());
        match if is_sample { Some(last) } else { example } {
            Some(stack) => self.show_gap(time, (stack, stack), next, absence, process)?,
            None => {
                let shared = shared_start(&last.kinds, &next.kinds);
                self.show_absence(time, absence, (shared, shared, false), process)?;
                self.show(shared, None, time, process)?;
            }
        }
        self.last = (next, false);
        self.show(&next.kinds, None, time, process)?;
        self.switch(&next.kinds, None, process)
    }

    /// Moves on to the end of a call. What the usage says of the time in it is not needed.
    #[inline]
    pub fn skip_to(&mut self, time: u64) {
        self.marks.clear();
        self.shown_until = self.shown_until.max(Some(time));
    }

    pub fn close(&mut self, process: &mut Process) -> Result<()> {
        self.switch(&[], None, process)
    }

    #[inline]
    fn show_samples(&mut self, until: u64, process: &mut Process) -> Result<()> {
        while let Some(position) = self.marks.iter().position(|mark| mark.sample.is_some()) {
            let Mark { time, sample: Some(stack), .. } = self.marks[position] else { break };
            if time > until {
                break;
            }
            let ((last, is_sample), absence) = (self.last, self.take_absence(position + 1));
            let left = if is_sample { last } else { stack };
            self.show_gap(time, (left, stack), last, absence, process)?;
            self.last = (stack, true);
        }
        Ok(())
    }

    #[inline]
    fn take_absence(&mut self, marks: usize) -> Absence {
        let add = |sum: Absence, mark: Mark| Absence {
            queued: sum.queued.saturating_add(mark.absence.queued),
            blocked: sum.blocked.saturating_add(mark.absence.blocked),
        };
        self.marks.drain(..marks).fold(Absence::default(), add)
    }

    /// Shows the time from one sample to the next. `other` is a stack that the thread was also in.
    #[inline]
    fn show_gap(
        &mut self,
        end: u64,
        (left, right): (&Stack, &Stack),
        other: &Stack,
        absence: Absence,
        process: &mut Process,
    ) -> Result<()> {
        let start = self.shown_until.unwrap_or(end).min(end);
        let running = (end - start).saturating_sub(absence.queued.saturating_add(absence.blocked));
        self.show_sample(left, start + running / 2, process)?;
        let shared = shared_start(shared_start(&left.kinds, &right.kinds), &other.kinds);
        let barrier = [left, right].into_iter().find(|own| own.is_at_barrier);
        let places = (&left.kinds[..], barrier.map_or(shared, |own| &own.kinds), barrier.is_some());
        self.show_absence(end, absence, places, process)?;
        self.show_sample(right, end, process)
    }

    /// The stacks are those under which the thread waited for a core, and was blocked.
    #[inline]
    fn show_absence(
        &mut self,
        latest: u64,
        Absence { queued, blocked }: Absence,
        (running, waiting, is_at_barrier): (&[KindId], &[KindId], bool),
        process: &mut Process,
    ) -> Result<()> {
        let absences = self.stacks.absences;
        let after = |own: &Self, length: u64| {
            own.shown_until.unwrap_or(0).saturating_add(length).min(latest)
        };
        if queued >= SHORTEST_ABSENCE {
            let leaf = (!running.is_empty() || self.is_main).then_some(absences.no_core);
            self.show(running, leaf, after(self, queued), process)?;
        }
        if blocked >= SHORTEST_ABSENCE {
            let (waiting, leaf) = match () {
                _ if is_at_barrier => (waiting, None),
                _ if !self.is_main => (&[][..], None),
                _ if self.stacks.has_teams => (waiting, Some(absences.barrier)),
                _ => (waiting, Some(absences.blocked)),
            };
            let end = after(self, blocked);
            if leaf == Some(absences.blocked) {
                self.blocked += end.saturating_sub(self.shown_until.unwrap_or(end));
            }
            self.show(waiting, leaf, end, process)?;
        }
        Ok(())
    }

    #[inline]
    fn show_sample(&mut self, stack: &Stack, end: u64, process: &mut Process) -> Result<()> {
        let length = end.saturating_sub(self.shown_until.unwrap_or(end));
        if let Some(line) = stack.line.filter(|_| length > 0 && !stack.is_at_barrier) {
            *self.by_line.entry(line).or_default() += length;
        }
        self.show(&stack.kinds, None, end, process)
    }

    /// Lets the thread be in these functions up to `end`.
    #[inline]
    fn show(
        &mut self,
        kinds: &[KindId],
        leaf: Option<KindId>,
        end: u64,
        process: &mut Process,
    ) -> Result<()> {
        if Some(end) > self.shown_until {
            self.switch(kinds, leaf, process)?;
            self.shown_until = Some(end);
        }
        Ok(())
    }

    #[inline]
    fn switch(
        &mut self,
        kinds: &[KindId],
        leaf: Option<KindId>,
        process: &mut Process,
    ) -> Result<()> {
        if leaf.is_none() && self.open == kinds {
            return Ok(());
        }
        let time = self.clock.seconds(self.shown_until.unwrap_or(0));
        let wanted = || kinds.iter().copied().chain(leaf);
        let kept = self.open.iter().zip(wanted()).take_while(|(&open, own)| open == *own).count();
        for kind in self.open.drain(kept..).rev() {
            process.leave(self.lane, kind, time)?;
        }
        for kind in wanted().skip(kept) {
            process.enter(self.lane, kind, time)?;
            self.open.push(kind);
        }
        Ok(())
    }
}
