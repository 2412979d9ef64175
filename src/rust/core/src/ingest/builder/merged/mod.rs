//! Builds the processes of a file in which the records of all ranks are merged, as in CLOG.
//!
//! The file is read in batches of blocks. A format's [`Feeder`] first says which rank each record
//! of the batch belongs to, and then decodes the records one rank at a time.

use super::ends::Channel;
use crate::base::id_map::IdMap;
use crate::base::Result;
use crate::ingest::clock_sync::{PassingCheck, Visits};
use crate::ingest::matching::lost_records;
use crate::ingest::matching::matcher;
use crate::ingest::{Assembler, Process, Setup, SizeEstimate};
use crate::io::Blocks;
use rustc_hash::{FxHashMap, FxHashSet};
use std::hint::black_box;
use std::ops::ControlFlow;

/// A selective read drops unwanted messages after this many records.
const TIDY_FROM: usize = 1 << 19;
/// About the least that a state and a message take in a file.
const STATE_BYTES: usize = 64;
const MESSAGE_BYTES: usize = 224;
/// A batch should hold dozens of records for each rank.
const BATCH_BYTES_PER_RANK: u64 = 4096;
/// The most bytes in the batches of all threads together.
const MOST_BATCH_BYTES: u64 = 1 << 25;

/// Decodes a format's records.
pub trait Feeder: Send {
    /// Visits the world rank and the offset of each record of a block. Breaks at the end of the
    /// log.
    fn locate(&mut self, block: &[u8], visit: impl FnMut(i32, usize)) -> ControlFlow<()>;

    /// Gives the process the record at the start of `record`, which `locate` has found for its
    /// rank.
    fn feed(&mut self, record: &[u8], process: &mut Process) -> Result<()>;
}

pub fn estimate_merged(blocks: &Blocks) -> SizeEstimate {
    let bytes = blocks.bytes() as usize;
    SizeEstimate { states: bytes / STATE_BYTES, messages: bytes / MESSAGE_BYTES }
}

impl<'a> Assembler<'a> {
    /// Builds all ranks. Returns the processes, without what has gone to chunks, and a feeder that
    /// has located every record.
    pub fn build_merged<F: Feeder>(
        &mut self,
        blocks: &Blocks,
        ranks: usize,
        new_feeder: impl Fn() -> F + Sync,
    ) -> Result<(Vec<Process<'a>>, F)> {
        let setup = self.setup();
        let Some(chunk_size) = self.chunk_size() else {
            let built = build_merged(blocks, ranks, setup, new_feeder)?;
            self.has_checked_dropped_records = built.has_checked_dropped_records;
            return Ok((built.processes, built.feeder));
        };
        setup.control.begin_stage(blocks.bytes());
        let (mut share, mut feeder) =
            (Share::new(setup, SizeEstimate { states: 0, messages: 0 }), new_feeder());
        let step = (chunk_size * STATE_BYTES).next_multiple_of(blocks.block_size as usize);
        blocks.for_each_batch(batch_bytes(ranks, 1), setup.control, |_, batch| {
            for part in batch.chunks(step) {
                if share.feed(part, blocks, &mut feeder, |_| true)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
                self.offer(&mut share.processes)?;
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok((share.processes, feeder))
    }
}

fn batch_bytes(ranks: usize, shares: usize) -> u64 {
    (ranks as u64 * BATCH_BYTES_PER_RANK).min(MOST_BATCH_BYTES / shares as u64)
}

struct Built<'a, F> {
    processes: Vec<Process<'a>>,
    feeder: F,
    /// Whether the read is selective, and the clocks agree on all that it has dropped.
    has_checked_dropped_records: bool,
}

/// Builds a trace that is held whole. Each thread scans the whole file and builds its own share of
/// the ranks. So the threads hand nothing to each other, and the result cannot depend on their
/// number.
fn build_merged<'a, F: Feeder>(
    blocks: &Blocks,
    ranks: usize,
    setup: Setup<'a>,
    new_feeder: impl Fn() -> F + Sync,
) -> Result<Built<'a, F>> {
    let built = build_holding(blocks, ranks, setup, &FxHashSet::default(), &new_feeder)?;
    if !setup.selection.is_partial() {
        return Ok(built);
    }
    // Messages outside the selection were dropped as if every channel paired in order. If one does
    // not, the file is read again and all of that channel's ends are kept.
    let whole_channels = lost_records::channels_to_hold_whole(&built.processes, setup.control)?;
    if whole_channels.is_empty() {
        return Ok(built);
    }
    drop(built);
    build_holding(blocks, ranks, setup, &whole_channels, &new_feeder)
}

fn build_holding<'a, F: Feeder>(
    blocks: &Blocks,
    ranks: usize,
    setup: Setup<'a>,
    whole_channels: &FxHashSet<Channel>,
    new_feeder: &(impl Fn() -> F + Sync),
) -> Result<Built<'a, F>> {
    let control = setup.control;
    // Dropping a message needs both of its ends in one share.
    let shares = if setup.selection.is_partial() { 1 } else { control.threads().min(ranks).max(1) };
    control.begin_stage(blocks.bytes() * shares as u64);
    let built = control.map((0..shares).collect(), |number| {
        let mut share = Share::new(setup, estimate_merged(blocks).share(ranks));
        let mut feeder = new_feeder();
        blocks.for_each_batch(batch_bytes(ranks, shares), control, |_, batch| {
            let flow =
                share.feed(batch, blocks, &mut feeder, |rank| rank as usize % shares == number)?;
            share.tidy(whole_channels).map(|()| flow)
        })?;
        share.clocks.take_visits(&mut share.processes);
        let has_checked_dropped_records =
            setup.selection.is_partial() && !share.clocks.is_suspicious;
        Ok(Built { processes: share.processes, feeder, has_checked_dropped_records })
    })?;
    let joined = built.into_iter().reduce(|mut all, other| {
        all.processes.extend(other.processes);
        all
    });
    Ok(joined.expect("there is at least one share"))
}

/// The records of a batch, by rank. Feeding one rank at a time keeps its columns in the cache, and
/// its regular order of calls lets the processor predict the branches.
#[derive(Default)]
struct Queues {
    queues: Vec<Queue>,
    of_rank: IdMap<u32>,
    /// The queues that are not empty.
    waiting: Vec<u32>,
}

/// The offsets of one rank's records in the batch.
struct Queue {
    rank: i32,
    offsets: Vec<u32>,
}

impl Queues {
    #[inline(always)]
    fn push(&mut self, rank: i32, offset: usize) {
        let position = self.of_rank.get(rank as u32).unwrap_or_else(|| self.add(rank));
        let offsets = &mut self.queues[position as usize].offsets;
        if offsets.is_empty() {
            self.waiting.push(position);
        }
        offsets.push(offset as u32);
    }

    #[cold]
    fn add(&mut self, rank: i32) -> u32 {
        let position = self.queues.len() as u32;
        self.of_rank.insert(rank as u32, position);
        self.queues.push(Queue { rank, offsets: Vec::new() });
        position
    }

    #[inline]
    fn drain(&mut self, mut visit: impl FnMut(i32, &[u32]) -> Result<()>) -> Result<()> {
        self.waiting.drain(..).try_for_each(|position| {
            let Queue { rank, offsets } = &mut self.queues[position as usize];
            visit(*rank, offsets).map(|()| offsets.clear())
        })
    }
}

/// The processes that one thread builds.
struct Share<'a> {
    setup: Setup<'a>,
    processes: Vec<Process<'a>>,
    process_of_rank: FxHashMap<i32, usize>,
    estimate_per_rank: SizeEstimate,
    records_until_tidy: usize,
    queues: Queues,
    clocks: PassingCheck,
}

impl<'a> Share<'a> {
    fn new(setup: Setup<'a>, estimate_per_rank: SizeEstimate) -> Self {
        let (processes, process_of_rank, queues, clocks) = Default::default();
        Self {
            setup,
            processes,
            process_of_rank,
            estimate_per_rank,
            records_until_tidy: TIDY_FROM,
            queues,
            clocks,
        }
    }

    /// Feeds a batch of whole blocks to the ranks that are its own.
    #[inline(always)]
    fn feed(
        &mut self,
        batch: &[u8],
        blocks: &Blocks,
        feeder: &mut impl Feeder,
        is_in_share: impl Fn(i32) -> bool,
    ) -> Result<ControlFlow<()>> {
        let (mut queues, size) = (std::mem::take(&mut self.queues), blocks.block_size as usize);
        let flow = (0..).step_by(size).zip(batch.chunks(size)).try_for_each(|(start, block)| {
            feeder.locate(block, |rank, at| queues.push(rank, start + at))
        });
        queues.drain(|rank, offsets| {
            if !is_in_share(rank) {
                return Ok(());
            }
            let process = self.process(rank, offsets.len());
            // Touching all records first lets their cache misses overlap.
            black_box(offsets.iter().fold(0, |any, &at| any | batch[at as usize]));
            offsets.iter().try_for_each(|&at| feeder.feed(&batch[at as usize..], process))
        })?;
        self.queues = queues;
        Ok(flow)
    }

    /// The process of a rank that is about to be given this many records.
    fn process(&mut self, rank: i32, records: usize) -> &mut Process<'a> {
        self.records_until_tidy = self.records_until_tidy.saturating_sub(records);
        let position = *self.process_of_rank.entry(rank).or_insert_with(|| {
            let mut process = Process::new(rank, self.setup);
            process.reserve(self.estimate_per_rank);
            process.visits = self.setup.selection.is_partial().then(Visits::default);
            self.processes.push(process);
            self.processes.len() - 1
        });
        &mut self.processes[position]
    }

    /// Drops messages outside the selection now and then, which bounds the memory of a selective
    /// read.
    fn tidy(&mut self, whole_channels: &FxHashSet<Channel>) -> Result<()> {
        if self.records_until_tidy > 0 || !self.setup.selection.is_partial() {
            return Ok(());
        }
        self.clocks.is_suspicious |=
            matcher::drop_unwanted(&mut self.processes, whole_channels, self.setup)?;
        self.clocks.take_visits(&mut self.processes);
        self.processes.iter_mut().for_each(Process::forget_dropped);
        let held = |process: &Process| 1 + process.held();
        // Waiting for as many new records as are held keeps the total work linear.
        self.records_until_tidy = TIDY_FROM.max(2 * self.processes.iter().map(held).sum::<usize>());
        Ok(())
    }
}

#[cfg(test)]
mod tests;
