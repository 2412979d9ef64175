//! Routes the records of a file in which all ranks are merged to their processes.

use super::{matching, Process, Setup};
use crate::Result;
use rustc_hash::FxHashMap;

/// Message ends and the like that may pile up before those outside the selection are dropped.
const TIDY_FROM: usize = 1 << 19;
/// About the least that a state and a message take in a file.
const STATE_BYTES: usize = 64;
const MESSAGE_BYTES: usize = 224;
/// Up to this rank, the route of a main thread is found without hashing.
const DIRECT_RANKS: usize = 1 << 16;

/// A process and its lane; `None` for the ranks of another share.
type Route = Option<(u32, u32)>;

/// Each thread of a read scans the whole file and builds its own share of the ranks. That needs
/// no hand-over between them, and the result cannot depend on their number.
pub struct Builder<'a> {
    setup: Setup<'a>,
    share: usize,
    shares: usize,
    processes: Vec<Process<'a>>,
    process_of_rank: FxHashMap<i32, usize>,
    routes: FxHashMap<(i32, i32), Route>,
    main_routes: Vec<Option<Route>>,
    bytes_per_rank: usize,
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
                main_routes: vec![None; ranks.min(DIRECT_RANKS)],
                bytes_per_rank: size as usize / ranks.max(1),
                routed: 0,
                tidy_at: TIDY_FROM,
            };
            scan(&mut builder)?;
            Ok(builder.processes)
        })?;
        Ok(built.into_iter().flatten().collect())
    }

    /// The process and lane for a record, unless another share builds them.
    #[inline(always)]
    pub fn route(&mut self, rank: i32, thread: i32) -> Option<(&mut Process<'a>, usize)> {
        self.routed += 1;
        let (process, lane) = match self.main_routes.get(rank as usize) {
            Some(&Some(route)) if thread == 0 => route,
            _ => self.look_up(rank, thread),
        }?;
        Some((&mut self.processes[process as usize], lane as usize))
    }

    fn look_up(&mut self, rank: i32, thread: i32) -> Route {
        if let Some(&route) = self.routes.get(&(rank, thread)) {
            return route;
        }
        let route = (rank as usize % self.shares == self.share).then(|| {
            let position = *self.process_of_rank.entry(rank).or_insert_with(|| {
                self.processes.push(Process::new(rank, self.setup));
                self.processes.len() - 1
            });
            let (process, bytes) = (&mut self.processes[position], self.bytes_per_rank);
            let lane = process.add_thread(thread);
            if lane == 0 {
                process.expect(lane, bytes / STATE_BYTES, bytes / MESSAGE_BYTES);
            }
            (position as u32, lane as u32)
        });
        self.routes.insert((rank, thread), route);
        if let (0, Some(direct)) = (thread, self.main_routes.get_mut(rank as usize)) {
            *direct = Some(route);
        }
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
