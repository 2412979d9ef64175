//! Hands intervals over in chunks.
//!
//! A chunk needs the states in order of their starts. A file has them nearly so, except for long
//! states, which are written when they end. So the file is read twice. The first pass keeps only
//! the states that come late, and the second merges them with the others as it goes.

use super::arrows::call_at;
use super::collect::Route;
use super::{Argument, Arrow, Interval, Intervals, KindId, Part, Point, MARGIN};
use crate::base::table::NA_INT;
use crate::base::Result;
use crate::ingest::builder::paired::Finder;
use crate::ingest::{Assembler, Envelope, Process};
use crate::model::mpi::Role;

const RECORDS_PER_TRACK: usize = 32;

#[derive(Clone, Copy)]
struct Horizon {
    /// The latest start in earlier batches. A record before it has come late.
    settled: f64,
    /// The latest start so far.
    latest: f64,
}

#[derive(Clone, Copy)]
struct ArrowEnd {
    track: usize,
    time: f64,
    is_send: bool,
    envelope: Envelope,
}

/// Takes all records twice, with `end_preview` between the passes.
pub struct IntervalStream<'a> {
    intervals: Intervals<'a>,
    is_preview: bool,
    batch_size: usize,
    records: usize,
    /// For each rank, how far its states have come.
    horizons: Vec<Horizon>,
    ends: Vec<ArrowEnd>,
}

impl<'a> IntervalStream<'a> {
    pub fn new(intervals: Intervals<'a>, chunk_size: usize) -> Self {
        let batch_size = (chunk_size / 2).max(RECORDS_PER_TRACK * intervals.routes.len()).max(1);
        let mut stream = Self {
            intervals,
            is_preview: true,
            batch_size,
            records: 0,
            horizons: Vec::new(),
            ends: Vec::new(),
        };
        stream.rewind();
        stream
    }

    fn rewind(&mut self) {
        let ranks = &mut self.intervals.ranks;
        ranks.iter_mut().flat_map(|rank| &mut rank.threads).for_each(|thread| thread.count = 0);
        self.horizons =
            vec![Horizon { settled: f64::NEG_INFINITY, latest: f64::NEG_INFINITY }; ranks.len()];
        self.records = 0;
    }

    pub fn end_preview(&mut self, lost_arguments: impl Fn(KindId, Part) -> Vec<Argument>) {
        self.intervals.join_pieces(lost_arguments);
        self.is_preview = false;
        self.rewind();
    }

    fn horizon(&mut self, track: usize) -> &mut Horizon {
        &mut self.horizons[self.intervals.routes[track].position]
    }

    pub fn add(&mut self, track: usize, part: Part, interval: Interval, arguments: Vec<Argument>) {
        let horizon = self.horizon(track);
        let is_timely = part == Part::Whole && interval.start > horizon.settled;
        if is_timely {
            horizon.latest = horizon.latest.max(interval.start);
        }
        if is_timely == self.is_preview {
            let (_, thread, _) = self.intervals.thread(track);
            thread.count = thread.count.wrapping_add(1);
        } else {
            self.intervals.add(track, part, interval, arguments);
        }
    }

    pub fn add_arrow(&mut self, arrow: Arrow) {
        let is_timely = [arrow.sender, arrow.receiver]
            .iter()
            .all(|&Point { track, time }| time > self.horizon(track).settled);
        if is_timely == self.is_preview {
            return;
        }
        let [from, to] = self.intervals.observe_arrow(arrow);
        // Each arrow gets a channel of its own, so that its ends can reach their processes at
        // different times and still be matched.
        let communicator = (NA_INT, self.records as i32);
        for (Point { track, time }, is_send, peer) in
            [(arrow.sender, true, to), (arrow.receiver, false, from)]
        {
            let envelope = Envelope { peer, communicator, ..Envelope::UNKNOWN };
            self.ends.push(ArrowEnd { track, time, is_send, envelope });
        }
    }

    /// Call it after each record.
    pub fn offer(&mut self, assembler: &mut Assembler) -> Result<()> {
        self.records += 1;
        if self.records % self.batch_size != 0 {
            return Ok(());
        }
        self.horizons.iter_mut().for_each(|horizon| horizon.settled = horizon.latest);
        if self.is_preview {
            return Ok(());
        }
        self.release()?;
        assembler.offer(&mut self.intervals.processes)
    }

    /// Gives the processes all that starts before their rank's horizon.
    fn release(&mut self) -> Result<()> {
        let Intervals { ranks, processes, routes, .. } = &mut self.intervals;
        for ((rank, process), &Horizon { settled: until, .. }) in
            ranks.iter_mut().zip(processes.iter_mut()).zip(&self.horizons)
        {
            for (lane, thread) in rank.threads.iter_mut().enumerate() {
                thread.nest(process, lane, until)?;
            }
            process.set_fed_until(until - 2.0 * MARGIN);
        }
        let mut finders = vec![Finder::default(); routes.len()];
        self.ends.retain(|&ArrowEnd { track, time, is_send, envelope }| {
            let Route { position, lane } = routes[track];
            if time + MARGIN > self.horizons[position].settled {
                return true;
            }
            let (process, finder) = (&mut processes[position], &mut finders[track]);
            if is_send {
                process.send(
                    call_at(process, lane, time, finder, Role::sends_to_a_peer),
                    envelope,
                    None,
                );
            } else {
                process.receive(
                    call_at(process, lane, time, finder, Role::completes_receives),
                    envelope,
                    None,
                );
            }
            false
        });
        Ok(())
    }

    /// Returns the processes, without what has gone to chunks, and how many sending calls have no
    /// arrow.
    pub fn finish(mut self) -> Result<(Vec<Process<'a>>, i64)> {
        self.horizons.iter_mut().for_each(|horizon| horizon.settled = f64::INFINITY);
        self.release()?;
        let sends_without_arrow = self.intervals.sends_without_arrow;
        Ok((self.intervals.into_processes()?, sends_without_arrow))
    }
}
