//! The second pass, which gives the trace's calls and messages to the builder.

use super::collectives::Membership;
use super::edges::Edges;
use super::header::{Header, ThreadId};
use super::listener::{Listener, Message, Pair, Participation, State};
use super::regions::Regions;
use super::side_files::SideFiles;
use super::sites::Stacks;
use super::survey::Survey;
use super::vocabulary::{self as types, size_in_bytes, Meaning, Vocabulary};
use super::world::World;
use crate::base::table::NA_INT;
use crate::base::{Error, FilePosition, Result};
use crate::ingest::{
    Assembler, Collective, EventPosition, KindId, PairedMessage, Pause, Process, SizeEstimate,
};
use rustc_hash::FxHashMap;

/// What is known of a trace before its states are built.
#[derive(Clone, Copy)]
pub struct TraceFacts<'a> {
    pub header: &'a Header,
    pub side_files: &'a SideFiles,
    pub vocabulary: &'a Vocabulary,
    pub survey: &'a Survey<'a>,
    pub world: &'a World,
    pub regions: &'a Regions,
    pub edges: Edges,
}

struct Thread {
    task: usize,
    rank: usize,
    lane: usize,
    /// The edges of the measured span that the thread has yet to pass.
    edges: Edges,
    /// The rank's other threads whose states do not say when tracing was off. They share this
    /// thread's pauses.
    pause_sharers: Vec<i32>,
    runs_until: Option<i64>,
    disabled_since: Option<i64>,
    /// When tracing last came back on. Counters that are read at that instant include the
    /// unrecorded time.
    enabled_at: Option<i64>,
}

impl Thread {
    /// Tells the builder of the edges of the measured span that lie up to `time`.
    #[inline(always)]
    fn pass_edges(&mut self, time: i64, process: &mut Process, header: &Header) {
        let Edges { begin, end } = self.edges.reached(time);
        begin.inspect(|&begin| process.mark_init_end(self.lane, header.seconds(begin)));
        end.inspect(|&end| process.mark_finalize_start(self.lane, header.seconds(end)));
    }
}

pub struct Feeder<'a> {
    assembler: Assembler<'a>,
    facts: TraceFacts<'a>,
    /// The processes, by rank.
    processes: Vec<Process<'a>>,
    /// The threads, by the walk's number. One is `None` if its application is left out.
    threads: Vec<Option<Thread>>,
    stacks: Stacks,
    /// For each rank, its latest time at the end of the previous block.
    reached: Vec<f64>,
    /// How many collectives each task has had on each communicator.
    collectives: FxHashMap<(usize, i32), usize>,
    /// Whether states tell when tracing was off. Otherwise only events can.
    has_disabled_states: bool,
}

impl<'a> Feeder<'a> {
    pub fn new(facts: TraceFacts<'a>, assembler: Assembler<'a>) -> Self {
        let setup = assembler.setup();
        Self {
            assembler,
            facts,
            processes: (0..facts.world.tasks.len() as i32)
                .map(|rank| Process::new(rank, setup))
                .collect(),
            threads: Vec::new(),
            stacks: Stacks::default(),
            reached: vec![f64::NEG_INFINITY; facts.world.tasks.len()],
            collectives: FxHashMap::default(),
            has_disabled_states: facts.survey.has_state(|state| state == types::TRACING_DISABLED),
        }
    }

    pub fn finish(mut self) -> (Assembler<'a>, Vec<Process<'a>>, Stacks) {
        for thread in 0..self.threads.len() {
            self.switch_on(thread, self.facts.survey.last_time);
            if let Some(thread) = &mut self.threads[thread] {
                thread.pass_edges(i64::MAX, &mut self.processes[thread.rank], self.facts.header);
            }
        }
        for &Thread { rank, lane, runs_until, .. } in self.threads.iter().flatten() {
            let end = runs_until.map(|end| self.facts.header.seconds(end));
            end.into_iter().for_each(|end| self.processes[rank].touch(lane, end));
        }
        (self.assembler, self.processes, self.stacks)
    }

    #[inline(always)]
    fn lane(&mut self, thread: usize) -> Option<(&mut Process<'a>, &mut Thread)> {
        let thread = self.threads[thread].as_mut()?;
        Some((&mut self.processes[thread.rank], thread))
    }

    #[inline(always)]
    fn kind(&self, entry: Pair) -> Result<KindId> {
        let changed = || Error::parse(FilePosition::Whole, "the same records on a second reading");
        self.facts.regions.by_entry.get(&entry).copied().ok_or_else(changed)
    }

    fn pause(&mut self, thread: usize, (start, end): (i64, i64), is_flush: bool) {
        let header = self.facts.header;
        if let Some((process, thread)) = self.lane(thread) {
            thread.enabled_at = if is_flush { thread.enabled_at } else { Some(end) };
            let [start, end] = [start, end].map(|time| header.seconds(time));
            let pause = Pause { start, end, is_flush };
            process.pause(thread.lane, pause);
            for &sharer in thread.pause_sharers.iter().filter(|_| !is_flush) {
                let lane = process.lane(sharer);
                process.pause(lane, pause);
            }
        }
    }

    fn switch_on(&mut self, thread: usize, time: i64) {
        if let Some(since) = self.lane(thread).and_then(|(_, thread)| thread.disabled_since.take())
        {
            self.pause(thread, (since, time), false);
        }
    }
}

impl Listener for Feeder<'_> {
    type Mark = Option<EventPosition>;

    fn add_thread(&mut self, id: ThreadId) {
        let TraceFacts { world, survey, side_files, edges, .. } = self.facts;
        let states = survey.threads.get(self.threads.len()).map_or(0, |thread| thread.entries);
        let thread = world.rank(id.task).map(|rank| {
            let process = &mut self.processes[rank as usize];
            if self.assembler.chunk_size().is_none() {
                process.reserve(SizeEstimate { states, messages: 0 });
            }
            let lane = process.lane(id.thread);
            if side_files.devices.contains(&id) {
                process.mark_device(lane);
            }
            let (task, rank) = (id.task, rank as usize);
            Thread {
                task,
                rank,
                lane,
                edges: if id.thread == 0 { edges } else { Edges::default() },
                pause_sharers: survey.pause_sharers(id),
                runs_until: None,
                disabled_since: None,
                enabled_at: None,
            }
        });
        self.threads.push(thread);
    }

    #[inline(always)]
    fn state(&mut self, number: usize, State { begin, end, state }: State) {
        let header = self.facts.header;
        match (state, self.lane(number)) {
            (types::RUNNING, Some((process, thread))) => {
                let is_first = thread.runs_until.replace(end).is_none();
                if is_first {
                    process.touch(thread.lane, header.seconds(begin));
                }
            }
            (types::TRACING_DISABLED, _) => self.pause(number, (begin, end), false),
            _ => {}
        }
    }

    #[inline(always)]
    fn message(&mut self, message: Message) {
        let TraceFacts { header, world, .. } = self.facts;
        let ranks = world.rank(message.sender.task).zip(world.rank(message.receiver.task));
        let Some((sender, receiver)) = ranks.filter(|_| message.is_mpi()) else { return };
        self.processes[sender as usize].paired_message(PairedMessage {
            sender_thread: message.sender.thread,
            receiver,
            receiver_thread: message.receiver.thread,
            tag: message.tag.try_into().unwrap_or(NA_INT),
            bytes: size_in_bytes(message.bytes),
            sent: header.seconds(message.sent),
            posted: header.seconds(message.posted),
            received: header.seconds(message.received),
        });
    }

    #[inline(always)]
    fn enter(
        &mut self,
        thread: usize,
        entry: Pair,
        time: i64,
        details: &[Pair],
    ) -> Result<Self::Mark> {
        let kind = self.kind(entry)?;
        let Some(thread) = &mut self.threads[thread] else { return Ok(None) };
        let process = &mut self.processes[thread.rank];
        thread.pass_edges(time, process, self.facts.header);
        let at = process.enter(thread.lane, kind, self.facts.header.seconds(time))?;
        if self.facts.vocabulary.meaning(entry.event) == Meaning::Call {
            self.stacks.site(details).into_iter().for_each(|site| process.caller(at, site));
        }
        Ok(Some(at))
    }

    #[inline(always)]
    fn leave(&mut self, thread: usize, entry: Pair, start: i64, end: i64) -> Result<()> {
        if entry.event == types::FLUSH {
            self.pause(thread, (start, end), true);
        }
        let (kind, end) = (self.kind(entry)?, self.facts.header.seconds(end));
        self.lane(thread)
            .map_or(Ok(()), |(process, thread)| process.leave(thread.lane, kind, end).map(drop))
    }

    fn collective(&mut self, thread: usize, mark: Self::Mark, part: Participation) {
        let TraceFacts { survey, world, .. } = self.facts;
        let (Some(at), Some(thread)) = (mark, &self.threads[thread]) else { return };
        let Participation { communicator, bytes_sent, bytes_received, .. } = part;
        let count = self.collectives.entry((thread.task, communicator)).or_default();
        let calls = survey.communicators.get(&communicator);
        let membership = calls.map(|calls| calls.membership(thread.task, *count, survey.is_cut));
        *count += 1;
        if let Some(Membership::InOperation(root)) = membership {
            let root = root.and_then(|task| world.rank(task)).unwrap_or(NA_INT);
            let operation = Collective { communicator, root, bytes_sent, bytes_received };
            self.processes[thread.rank].collective(at, operation);
        }
    }

    fn event(&mut self, number: usize, Pair { event, value }: Pair, time: i64) {
        let TraceFacts { header, side_files, .. } = self.facts;
        let switches = event == types::TRACING && !self.has_disabled_states;
        let Some((process, thread)) = self.lane(number) else { return };
        let (shown, text) = match i32::try_from(event) {
            Ok(shown) => (shown, side_files.labels.value(event, value).map(str::to_owned)),
            Err(_) => (NA_INT, Some(format!("event type {event}"))),
        };
        process.solo_event(thread.lane, header.seconds(time), shown, value as f64, text);
        match value {
            0 if switches => thread.disabled_since = thread.disabled_since.or(Some(time)),
            _ if switches => self.switch_on(number, time),
            _ => {}
        }
    }

    #[inline(always)]
    fn reading(&mut self, thread: usize, Pair { event: counter, value }: Pair, time: i64) {
        let seconds = self.facts.header.seconds(time);
        let Some((process, thread)) = self.lane(thread) else { return };
        if value >= 0 && thread.enabled_at != Some(time) {
            process.reading(thread.lane, seconds, counter as i32, value as f64);
        }
    }

    fn end_block(&mut self) -> Result<()> {
        for (process, reached) in self.processes.iter_mut().zip(&mut self.reached) {
            process.tidy();
            // The events of a thread's latest instant can arrive up to a block late, so the process
            // is complete only up to the previous block.
            let latest = process.latest();
            process.set_fed_until(std::mem::replace(reached, latest));
        }
        self.assembler.offer(&mut self.processes)
    }
}
