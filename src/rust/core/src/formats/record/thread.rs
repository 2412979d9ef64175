//! Decodes the events of one thread.

use super::bursts::{Absence, Bursts};
use super::calls::{Arguments, Calls, Done, Routine};
use super::clocks::Clock;
use super::examples::Examples;
use super::file::{tag, Block, Code, Cursor};
use super::speeds::Speeds;
use super::stacks::{Stack, Stacks};
use super::standstill::Standstill;
use super::survey::{RankSurvey, ThreadSurvey};
use crate::base::Result;
use crate::ingest::{EventPosition, KindId, Pause, Process};
use crate::io::Blob;

/// If polls follow each other within these nanoseconds, the thread does nothing but poll.
const SPINNING_GAP: u64 = 300;
const INTERPRETED_SPINNING_GAP: u64 = 10_000;
/// The recorder writes a full buffer in less than these nanoseconds, unless the disk is slow.
const SHORTEST_PAUSE: u64 = 200_000;

/// What the kernel has reported of a thread, in nanoseconds.
#[derive(Debug, Clone, Copy, Default)]
pub struct Usage {
    pub time: u64,
    pub cpu: u64,
    pub queued: u64,
    pub samples: u64,
    /// The time outside the calls, which the samples stand for.
    pub computing: u64,
    read_at: Option<u64>,
}

#[derive(Clone, Copy)]
struct OpenCall<'a> {
    stack: &'a Stack,
    kind: KindId,
    start: u64,
    at: EventPosition,
    has_failed: bool,
}

/// What the readers of a rank's threads share.
pub struct Shared<'a, 'p, 'm> {
    pub process: &'m mut Process<'p>,
    pub calls: &'m mut Calls<'a>,
}

/// Why a record was not read.
enum Stop {
    Unreadable,
    Failed(crate::base::Error),
}

impl From<crate::base::Error> for Stop {
    fn from(error: crate::base::Error) -> Self {
        Self::Failed(error)
    }
}

#[inline(always)]
fn need<T>(value: Option<T>) -> std::result::Result<T, Stop> {
    value.ok_or(Stop::Unreadable)
}

pub struct ThreadReader<'a> {
    stacks: &'a Stacks,
    /// The routine of each kind of state, and the stack of each definition.
    routines: &'a [Routine],
    of_paths: &'a [u32],
    clock: Clock,
    lane: usize,
    blocks: &'a [Block],
    /// The current block, and how much of it has been read.
    bytes: Vec<u8>,
    read: usize,
    block_start: u64,
    time: u64,
    call: Option<OpenCall<'a>>,
    arguments: Arguments,
    last_call_path: u32,
    examples: Examples,
    pub bursts: Bursts<'a>,
    pub usage: Usage,
    pub speeds: Speeds,
    /// The position of a record that could not be read, after which the thread was left.
    pub unreadable_at: Option<u64>,
}

impl<'a> ThreadReader<'a> {
    pub fn new(
        (survey, of_paths): (&'a ThreadSurvey, &'a [u32]),
        (stacks, routines): (&'a Stacks, &'a [Routine]),
        clock: Clock,
        (lane, is_main): (usize, bool),
    ) -> Self {
        Self {
            stacks,
            routines,
            of_paths,
            clock,
            lane,
            blocks: &survey.events,
            bytes: Vec::new(),
            read: 0,
            block_start: 0,
            time: 0,
            call: None,
            arguments: Arguments::default(),
            last_call_path: 0,
            examples: survey.examples.clone(),
            bursts: Bursts::new(stacks, clock, lane, is_main),
            usage: Usage::default(),
            speeds: Speeds::default(),
            unreadable_at: None,
        }
    }

    /// The time of the next record, or `None` at the end of the thread.
    pub fn next_time(&mut self, blob: &Blob) -> Result<Option<u64>> {
        while self.read >= self.bytes.len() {
            let Some((block, rest)) = self.blocks.split_first() else { return Ok(None) };
            blob.read_into(block.start, block.length, &mut self.bytes)?;
            (self.blocks, self.read, self.block_start) = (rest, 0, block.start);
        }
        Ok(Some(self.time_of(Cursor(&self.bytes[self.read..]))))
    }

    /// Nothing that is still to be read lies before this time.
    pub fn settled_until(&self) -> u64 {
        self.call.map_or(self.bursts.shown_until.unwrap_or(0), |call| call.start)
    }

    #[inline(always)]
    fn time_of(&self, mut record: Cursor) -> u64 {
        match record.byte() {
            Some(tag::ENTER | tag::RETURN | tag::POLLS | tag::USAGE | tag::BLOCKING_CALL) => {
                self.time.saturating_add(record.number().unwrap_or(0))
            }
            _ => self.time,
        }
    }

    /// Reads on in the current block, up to a time or for about `most` bytes. Gives the bytes read.
    pub fn advance(
        &mut self,
        (until, most): (u64, usize),
        shared: &mut Shared<'a, '_, '_>,
    ) -> Result<usize> {
        let bytes = std::mem::take(&mut self.bytes);
        let (mut records, first) = (Cursor(&bytes[self.read..]), self.read);
        while self.read - first < most && (until == u64::MAX || self.time_of(records) <= until) {
            let Some(tag) = records.byte() else { break };
            match self.add(tag, &mut records, shared) {
                Ok(()) => self.read = bytes.len() - records.0.len(),
                Err(Stop::Failed(error)) => return Err(error),
                Err(Stop::Unreadable) => {
                    self.unreadable_at = Some(self.block_start + self.read as u64);
                    (self.blocks, self.read) = (&[], bytes.len());
                    break;
                }
            }
        }
        self.bytes = bytes;
        Ok(self.read - first)
    }

    #[inline(always)]
    fn stack(&self, path: u32) -> Option<&'a Stack> {
        Some(&self.stacks.list[*self.of_paths.get(path as usize)? as usize])
    }

    #[inline(always)]
    fn add(
        &mut self,
        tag: u8,
        body: &mut Cursor,
        shared: &mut Shared<'a, '_, '_>,
    ) -> std::result::Result<(), Stop> {
        let earlier = self.time;
        let later =
            |body: &mut Cursor| need(body.number().and_then(|step| earlier.checked_add(step)));
        match tag {
            tag::ENTER => {
                let (time, path) = (later(body)?, need(body.id())?);
                // An error handler may have jumped out of the previous call.
                self.leave(shared)?;
                self.time = time;
                self.enter(path, time, shared.process)?;
            }
            tag::RETURN => {
                let (time, has_failed) = (later(body)?, need(body.number())? != 0);
                (self.time, need(self.call.as_mut())?.has_failed) = (time, has_failed);
            }
            tag::LEAVE => self.leave(shared)?,
            tag::DONE => {
                let (request, source) = (need(body.number())?, Code::of(need(body.number())?));
                let (tag, was_cancelled) =
                    (Code::of(need(body.number())?), need(body.number())? != 0);
                self.arguments.done.push(Done { request, source, tag, was_cancelled });
            }
            tag::USAGE => {
                let time = later(body)?;
                need(self.add_usage(time, body))?;
            }
            tag::SAMPLE => {
                self.usage.samples += 1;
                self.bursts.note_sample(need(self.stack(need(body.id())?))?, shared.process)?;
            }
            tag::CORE_SPEED => {
                let per_microsecond = need(body.number())? as f64;
                self.speeds.add(self.clock.seconds(self.time), per_microsecond / 1e3);
            }
            tag::POLLS => {
                let end = later(body)?;
                self.add_polls(end, body, shared)?;
            }
            tag::BLOCKING_CALL => {
                let (end, length, path) = (later(body)?, need(body.number())?, need(body.id())?);
                self.leave(shared)?;
                self.add_blocking_call(
                    need(self.stack(path))?,
                    (end.saturating_sub(length), end),
                    shared.process,
                )?;
            }
            tag::PAUSE => {
                let (start, length) = (need(body.number())?, need(body.number())?);
                let [start, end] =
                    [start, start.saturating_add(length)].map(|own| self.clock.seconds(own));
                if length >= SHORTEST_PAUSE {
                    shared.process.pause(self.lane, Pause { start, end, is_flush: true });
                }
            }
            letter => need(self.arguments.set(letter, need(body.number())?))?,
        }
        Ok(())
    }

    fn add_usage(&mut self, time: u64, body: &mut Cursor) -> Option<()> {
        let (cpu, queued, has_slept, _core) =
            (body.number()?, body.number()?, body.number()? != 0, body.number()?);
        let passed = time - self.usage.read_at.replace(time).unwrap_or(time);
        let cpu = cpu.min(passed);
        let queued = queued.min(passed - cpu);
        // The rest can also be time that a hypervisor took, so it counts only after a sleep.
        let blocked = if has_slept { passed - cpu - queued } else { 0 };
        let Usage { time: all, cpu: all_cpu, queued: all_queued, .. } = &mut self.usage;
        (*all, *all_cpu, *all_queued) = (*all + passed, *all_cpu + cpu, *all_queued + queued);
        self.time = time;
        if self.call.is_none() {
            let is_in_burst = Some(time) > self.bursts.shown_until;
            let absence =
                if is_in_burst { Absence { queued, blocked } } else { Absence::default() };
            self.bursts.note_usage(time, absence);
        }
        Some(())
    }

    /// Ends the burst before a call. Gives the time at which the call can start.
    #[inline(always)]
    fn end_burst(
        &mut self,
        path: u32,
        stack: &'a Stack,
        time: u64,
        process: &mut Process,
    ) -> Result<u64> {
        let time = time.max(self.bursts.shown_until.unwrap_or(0));
        let length = time - self.bursts.shown_until.unwrap_or(time);
        let between = (std::mem::replace(&mut self.last_call_path, path), path);
        let needs_example = length > 0 && !self.bursts.has_samples();
        let example = needs_example.then(|| self.examples.next(between, length)).flatten();
        self.usage.computing += length;
        self.bursts.end(time, (stack, example.and_then(|path| self.stack(path))), process)?;
        Ok(time)
    }

    #[inline(always)]
    fn enter(
        &mut self,
        path: u32,
        time: u64,
        process: &mut Process,
    ) -> std::result::Result<(), Stop> {
        let stack = need(self.stack(path))?;
        let (kind, start) = (need(stack.call)?, self.end_burst(path, stack, time, process)?);
        let at = process.enter(self.lane, kind, self.clock.seconds(start))?;
        stack.site.into_iter().for_each(|site| process.caller(at, site));
        self.arguments.clear();
        self.call = Some(OpenCall { stack, kind, start, at, has_failed: true });
        Ok(())
    }

    #[inline(always)]
    fn leave(&mut self, Shared { process, calls }: &mut Shared) -> Result<()> {
        let Some(call) = self.call.take() else { return Ok(()) };
        let end = self.time.max(call.start);
        let at_end = process.here(self.lane, self.clock.seconds(end));
        if !call.has_failed {
            calls.add(
                (self.routines[call.kind as usize], &self.arguments, call.start),
                (call.at, at_end),
                process,
            );
        }
        self.bursts.skip_to(end);
        process.leave(self.lane, call.kind, at_end.time).map(drop)
    }

    /// A run of failed polls becomes one state for each of its call sites. If the thread computes
    /// between the polls, those states have only the time inside them, and lie at the run's end.
    fn add_polls(
        &mut self,
        end: u64,
        body: &mut Cursor,
        shared: &mut Shared,
    ) -> std::result::Result<(), Stop> {
        let (length, sites) = (need(body.number())?, need(body.number())?);
        let site = |_| Some((body.id()?, body.number()?, body.number()?));
        let sites: Vec<(u32, u64, u64)> = need((0..sites).map(site).collect())?;
        let sum = |field: fn(&(u32, u64, u64)) -> u64| {
            sites.iter().map(field).fold(0, u64::saturating_add)
        };
        let (count, inside) =
            (sum(|&(_, count, _)| count), sum(|&(.., inside)| inside).min(length));
        let is_interpreted = need(self.stack(need(sites.first())?.0))?.is_interpreted;
        let longest_gap = if is_interpreted { INTERPRETED_SPINNING_GAP } else { SPINNING_GAP };
        let polling =
            if length - inside <= count.saturating_mul(longest_gap) { length } else { inside };
        self.leave(shared)?;
        let mut start = end.saturating_sub(polling);
        for (position, &(path, count, own)) in sites.iter().enumerate() {
            let share = own as f64 / inside.max(1) as f64;
            self.enter(path, start, shared.process)?;
            shared.process.count_calls(need(self.call)?.at, count as f64);
            let is_last = position + 1 == sites.len();
            start = if is_last {
                end
            } else {
                start.saturating_add((polling as f64 * share) as u64).min(end)
            };
            self.time = start;
            self.leave(shared)?;
        }
        Ok(())
    }

    fn add_blocking_call(
        &mut self,
        stack: &'a Stack,
        (start, end): (u64, u64),
        process: &mut Process,
    ) -> Result<()> {
        let path = self.last_call_path;
        let start = self.end_burst(0, stack, start, process)?;
        self.bursts.blocked += end.saturating_sub(start);
        self.bursts.skip_to(end);
        (self.time, self.last_call_path) = (end.max(self.time), path);
        Ok(())
    }

    /// Ends the thread's states. A main thread that has not finalized says where it stood.
    pub fn finish(
        &mut self,
        main_of: Option<&RankSurvey>,
        shared: &mut Shared<'a, '_, '_>,
    ) -> Result<Option<Standstill<'a>>> {
        let unfinished = main_of.filter(|survey| survey.has_finalized != Some(true));
        // In a file that is cut or damaged, events may be missing before the last sign of life.
        let end = unfinished
            .filter(|_| self.unreadable_at.is_none())
            .map_or(self.time, |own| own.alive.max(self.time));
        let has_exited = unfinished.is_some_and(|survey| survey.has_finalized.is_some());
        let standstill = |stack, since: u64, awaited| Standstill {
            stack,
            seconds: end.saturating_sub(since) as f64 / 1e9,
            awaited,
            has_exited,
        };
        if let Some(call) = self.call {
            shared.process.touch(self.lane, self.clock.seconds(end));
            let awaited = shared.calls.awaited(
                self.routines[call.kind as usize],
                &self.arguments,
                call.start,
            );
            return Ok(unfinished.map(|_| standstill(call.stack, call.start, awaited)));
        }
        let blocked_in = unfinished.and_then(|survey| self.stack(survey.blocked_in));
        let stack = match blocked_in.filter(|stack| !stack.kinds.is_empty()) {
            Some(stack) => {
                self.add_blocking_call(stack, (self.time, end), shared.process)?;
                stack
            }
            None => {
                let stack = self.bursts.last_seen();
                self.end_burst(0, stack, end, shared.process)?;
                stack
            }
        };
        self.bursts.close(shared.process)?;
        Ok(unfinished.map(|_| standstill(stack, end, Vec::new())))
    }
}
