//! Hands a trace over in chunks while it is read, so that it is never held whole.
//!
//! When the processes hold enough new records, the [`Assembler`] makes a chunk:
//!
//! 1. `pending` finds the calls whose partners have not all been read. They are deferred.
//! 2. `cut` chooses an instant for each rank, shortly before its latest record.
//! 3. A copy of what is held is assembled like any trace, and goes to the [`Sink`].
//! 4. `carry` drops what no later chunk needs.
//!
//! Each state is *owned* by exactly one chunk: the first in which it has ended before the cut and
//! is not deferred. Other chunks may have it as context, and do not count it.
//!
//! For example, rank 1 is in `main`, and its `MPI_Recv` lasts from 2 to 3 s. Rank 1 is cut at 4 s,
//! but rank 0 has been read only up to 1 s. The receive has no send yet, so it is deferred, and the
//! chunk that has the send owns it. `main` is context in every chunk until it ends.
//!
//! Some things show only at the end, such as a channel whose tracer left out messages. A pass
//! assumes that there are none. If it was wrong, it leaves a [`Plan`] for a second pass.

mod carry;
mod cut;
mod held;
mod ownership;
mod pending;
mod plan;
mod retention;
#[cfg(test)]
mod tests;
mod unlogged_receives;

pub use carry::Carry;
pub use ownership::Ownership;
pub use plan::Plan;

use super::builder::assemble::assemble_with_rows;
use super::matching::lost_records;
use super::{assemble, Process, Setup, TraceInfo};
use crate::base::problems::Problems;
use crate::base::table::NA_INT;
use crate::base::{Error, Result};
use crate::model::{Chunk, ChunkContext, Messages, Model, RankShare, Run, Topic};
use held::HeldStates;
use pending::PendingDependencies;
use retention::Retentions;

/// A chunk should bring dozens of new states for each rank.
const STATES_PER_RANK: usize = 48;
/// Each chunk has the table of all routines. To repay that, a chunk grows with every so many.
const MANY_KINDS: usize = 1 << 14;

/// Receives the chunks of a trace.
pub trait Sink: Sync {
    fn plan(&self) -> &Plan;
    /// About how many new records make a chunk.
    fn chunk_size(&self) -> usize;
    /// What each routine in `names` needs in its chunk. `model` has the table of routines.
    fn contexts(&self, model: &Model, names: &[String]) -> Vec<ChunkContext>;
    fn take(&self, chunk: Chunk<'static>) -> Result<()>;
    /// Is called at the end. The last chunk is the model of the run that the format returns, and
    /// `last` says which of its rows it owns.
    fn end(&self, last: Ownership, next_plan: Plan);
}

/// Assembles a run: whole, or in chunks if there is a sink.
pub struct Assembler<'a> {
    setup: Setup<'a>,
    trace_info: &'a TraceInfo<'a>,
    processes: Option<i32>,
    sink: Option<&'a dyn Sink>,
    /// What a state of each kind needs in its chunk.
    contexts: Vec<ChunkContext>,
    next_plan: Plan,
    held_after_cut: usize,
    has_cut: bool,
    /// Whether a record came after a cut although its time is before it.
    is_inexact: bool,
    /// Whether a selective read has seen that the clocks agree on all that it dropped.
    pub(super) has_checked_dropped_records: bool,
}

impl<'a> Assembler<'a> {
    pub fn new(
        setup: Setup<'a>,
        trace_info: &'a TraceInfo,
        run: &Run,
        sink: Option<&'a dyn Sink>,
    ) -> Self {
        let contexts = |sink: &dyn Sink| {
            let described = Model { routines: setup.kinds.routines(), ..Model::default() };
            sink.contexts(&described, setup.kinds.names())
        };
        Self {
            setup,
            trace_info,
            processes: run.processes,
            sink,
            contexts: sink.map_or(Vec::new(), contexts),
            next_plan: sink.map_or(Plan::default(), |sink| sink.plan().clone()),
            held_after_cut: 0,
            has_cut: false,
            is_inexact: false,
            has_checked_dropped_records: false,
        }
    }

    pub fn setup(&self) -> Setup<'a> {
        self.setup
    }

    /// About how many records make a chunk. `None` if the run is held whole.
    pub fn chunk_size(&self) -> Option<usize> {
        self.sink.map(Sink::chunk_size)
    }

    /// Takes a chunk out of the processes if one is due. Call it between batches of records.
    pub fn offer(&mut self, processes: &mut [Process]) -> Result<()> {
        let Some(sink) = self.sink else { return Ok(()) };
        let size = |processes: &[Process]| processes.iter().map(carry::size).sum::<usize>();
        // Waiting for as many new records as were left keeps the total work linear.
        let wanted = sink.chunk_size() * (1 + self.contexts.len() / MANY_KINDS);
        let fresh = wanted.max(STATES_PER_RANK * processes.len()).max(self.held_after_cut);
        if size(processes) >= self.held_after_cut + fresh {
            self.hand_over(processes, sink)?;
            (self.held_after_cut, self.has_cut) = (size(processes), true);
        }
        Ok(())
    }

    fn hand_over(&mut self, processes: &mut [Process], sink: &dyn Sink) -> Result<()> {
        // `assemble` puts the processes in this order too.
        let mut sorted: Vec<&mut Process> = processes.iter_mut().collect();
        sorted.sort_by_key(|process| (process.rank == NA_INT, process.rank));
        for process in &mut sorted {
            self.catch_up(process);
            process.give_up_replaced_receives();
            process.number_collectives(|id| (self.trace_info.side)(id, 0).is_some());
        }
        let view: Vec<&Process> = sorted.iter().map(|process| &**process).collect();

        let mut held = HeldStates::of(
            &view,
            &self.contexts,
            !self.trace_info.communicators.is_empty(),
            sink.plan(),
        );
        let mut dependencies =
            PendingDependencies::of(&mut held, self.trace_info, sink.plan(), self.setup.control)?;
        let cuts: Vec<_> =
            (0..view.len()).map(|position| cut::choose(&mut held, position)).collect();
        let released = std::mem::take(&mut dependencies.newly_released);
        let retentions = dependencies.retentions(&mut held);
        held.keep_relatives();

        let copy =
            |position: usize| carry::copy(&held, position, &retentions[position], cuts[position]);
        let mut run = Run { processes: self.processes, ..Run::new(Problems::default()) };
        let copies = (0..view.len()).map(copy).collect();
        let rows = assemble_with_rows(copies, self.setup, self.trace_info, &mut run)?;
        let (ownership, times_before_cut) =
            Ownership::of(&held, &rows, &retentions, &cuts, &mut run.model);
        let with_record = view.iter().fold(0, |all, process| all | process.unrecorded.with_record);
        let slots = held.slots;

        sink.plan().fit(&mut run.model, &mut sorted, &cuts);
        for (channel, receiver) in released {
            unlogged_receives::note_release(channel, sorted[receiver]);
        }
        let mut first = 0;
        for ((process, retentions), cut) in sorted.into_iter().zip(&retentions).zip(cuts) {
            let range =
                first..first + process.lanes.iter().map(|lane| lane.states.len()).sum::<usize>();
            (first, process.carry.cut) = (range.end, cut);
            carry::drop_the_rest(
                process,
                &slots[range.clone()],
                &times_before_cut[range],
                retentions,
                with_record,
            );
            if !sink.plan().doubts(process.rank) {
                process.unrecorded.keep_one_call_of_each_routine();
            }
        }
        sink.take(ownership.attach(run.model, self.processes))
    }

    fn catch_up(&mut self, process: &mut Process) {
        self.is_inexact |= carry::has_late_records(process);
        self.next_plan.whole_channels.extend(carry::catch_up(process));
        unlogged_receives::note_receives(process);
    }

    /// Whether a worker's ranks give the same rows without the other ranks. Equal counts of sends
    /// and receives prove nothing if sends may be missing too. Collectives without a record are
    /// matched only if all ranks made the same.
    fn stands_alone(&self, share: RankShare, processes: &[Process]) -> bool {
        let expected = (0..self.processes.unwrap_or(0)).filter(|&rank| share.has(rank)).count();
        processes.iter().filter(|process| process.has_world_records()).count() >= expected
            && !lost_records::may_lack_sends(processes)
            && processes.iter().all(|process| process.unlogged.signature == 0)
    }

    pub fn finish(mut self, mut processes: Vec<Process>, run: &mut Run) -> Result<()> {
        if self.trace_info.share.is_some_and(|share| !self.stands_alone(share, &processes)) {
            return Err(Error::needs_all_ranks());
        }
        let Some(sink) = self.sink.filter(|_| self.has_cut) else {
            assemble(processes, self.setup, self.trace_info, run)?;
            let Messages { sent, received, .. } = &run.model.messages;
            run.has_sound_clocks = self.has_checked_dropped_records
                && !sent.iter().zip(received.iter()).any(|(sent, received)| received < sent);
            return Ok(());
        };
        processes.sort_by_key(|process| (process.rank == NA_INT, process.rank));
        processes.iter_mut().for_each(|process| self.catch_up(process));
        if self.trace_info.share.is_none() {
            self.next_plan.learn_channels(&processes, self.setup.control)?;
        }
        let view: Vec<&Process> = processes.iter().collect();
        let mut held = HeldStates::of(&view, &self.contexts, false, sink.plan());
        held.own_the_rest();
        let retentions: Vec<_> =
            view.iter().map(|process| Retentions::at_the_end(process)).collect();
        let rows = assemble_with_rows(processes.clone(), self.setup, self.trace_info, run)?;
        let (last, _) = Ownership::of(
            &held,
            &rows,
            &retentions,
            &vec![f64::INFINITY; view.len()],
            &mut run.model,
        );
        self.next_plan.learn_from(&run.model, &view);
        if self.is_inexact {
            let text = "Some records come long after their time, so totals can differ from those of a full read.";
            run.caveat(Topic::Span, text);
        }
        sink.end(last, self.next_plan);
        Ok(())
    }
}
