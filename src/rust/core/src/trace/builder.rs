//! Routes the records of a file in which all ranks are merged to their processes.

use super::{matching, Process, Setup};
use crate::Result;
use rustc_hash::FxHashMap;

/// Message ends and the like that may pile up before those outside the selection are dropped.
const TIDY_FROM: usize = 1 << 19;

/// Each thread of a read scans the whole file and builds its own share of the ranks. That needs
/// no hand-over between them, and the result cannot depend on their number.
pub struct Builder<'a> {
    setup: Setup<'a>,
    share: usize,
    shares: usize,
    processes: Vec<Process<'a>>,
    process_of_rank: FxHashMap<i32, usize>,
    /// Process and lane, by rank and thread; `None` for the ranks of another share.
    routes: FxHashMap<u64, Option<(u32, u32)>>,
    routed: usize,
    tidy_at: usize,
}

impl<'a> Builder<'a> {
    /// Calls `scan` once for each share. It must read the whole file, of `size` bytes.
    pub fn run(
        setup: Setup<'a>,
        ranks: usize,
        size: u64,
        scan: impl Fn(&mut Builder<'a>) -> Result<()> + Sync,
    ) -> Result<Vec<Process<'a>>> {
        // Dropping a message needs both of its ends in one share.
        let shares = if setup.selection.is_partial() {
            1
        } else {
            setup.control.threads().min(ranks).max(1)
        };
        setup.control.begin_stage(size * shares as u64);
        let built = setup.control.map((0..shares).collect(), |share| {
            let mut builder = Builder {
                setup,
                share,
                shares,
                processes: Vec::new(),
                process_of_rank: FxHashMap::default(),
                routes: FxHashMap::default(),
                routed: 0,
                tidy_at: TIDY_FROM,
            };
            scan(&mut builder)?;
            Ok(builder.processes)
        })?;
        Ok(built.into_iter().flatten().collect())
    }

    /// The process and lane for a record, unless another share builds them.
    #[inline]
    pub fn route(&mut self, rank: i32, thread: i32) -> Option<(&mut Process<'a>, usize)> {
        let key = u64::from(rank as u32) << 32 | u64::from(thread as u32);
        self.routed += 1;
        let (process, lane) = match self.routes.get(&key) {
            Some(route) => *route,
            None => self.add_route(key, rank, thread),
        }?;
        Some((&mut self.processes[process as usize], lane as usize))
    }

    #[cold]
    fn add_route(&mut self, key: u64, rank: i32, thread: i32) -> Option<(u32, u32)> {
        let route = (rank as usize % self.shares == self.share).then(|| {
            let process = *self.process_of_rank.entry(rank).or_insert_with(|| {
                self.processes.push(Process::new(rank, self.setup));
                self.processes.len() - 1
            });
            (process as u32, self.processes[process].add_thread(thread) as u32)
        });
        self.routes.insert(key, route);
        route
    }

    /// Call this between blocks: it keeps the memory of a selective read bounded.
    pub fn tidy(&mut self) -> Result<()> {
        if self.routed < self.tidy_at || !self.setup.selection.is_partial() {
            return Ok(());
        }
        matching::drop_unwanted(&mut self.processes, self.setup)?;
        self.processes.iter_mut().for_each(Process::forget_dropped);
        let held = |p: &Process| {
            1 + p.sends.len() + p.receives.len() + p.collectives.len() + p.annotations.len()
        };
        // Waiting for as many new records as are held keeps the total work linear.
        (self.routed, self.tidy_at) =
            (0, TIDY_FROM.max(2 * self.processes.iter().map(held).sum::<usize>()));
        Ok(())
    }
}
