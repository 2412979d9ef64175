//! Finds which calls of one-sided communication (RMA) had to wait for which.
//!
//! - Late post: an origin's access epoch cannot go on before the target has called `MPI_Win_post`.
//! - Early wait: the target's `MPI_Win_wait` cannot end before the origin has called
//!   `MPI_Win_complete`.
//! - Lock contention: a lock cannot be had before the conflicting lock before it is released.
//!
//! MPI may block in any call of an epoch, so the waiting call is the one that runs when the awaited
//! call begins. If an origin is in `MPI_Win_start` from 1 to 1.1 s and in `MPI_Put` from 1.1 to 3
//! s, and the target posts at 2.9 s, it is `MPI_Put` that waits.

use super::states::Rows;
use crate::base::table::NA_INT;
use crate::ingest::builder::epochs::{EpochCall, RmaStep};
use crate::ingest::Process;
use crate::model::{RmaSync, Run, WaitKind};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The target of `MPI_Win_lock_all`.
const ALL: i32 = NA_INT;

#[derive(Debug, Clone, Copy)]
struct Call {
    row: i32,
    start: f64,
    end: f64,
}

/// The calls of one access epoch, from the one that opens it to the one that closes it.
struct Epoch {
    rank: i32,
    calls: Vec<Call>,
}

impl Epoch {
    fn last(&self) -> Call {
        self.calls[self.calls.len() - 1]
    }

    /// The call that runs at this time, or else the next.
    fn call_from(&self, time: f64) -> Option<Call> {
        self.calls.get(self.calls.partition_point(|call| call.end < time)).copied()
    }
}

struct Lock {
    window: i32,
    target: i32,
    is_exclusive: bool,
    released: f64,
    epoch: usize,
}

/// The synchronisation between one origin and one target of a window. The k-th epoch, the k-th post
/// and the k-th wait belong together.
#[derive(Default)]
struct Exchanges {
    epochs: Vec<usize>,
    posts: Vec<Call>,
    /// An entry is `None` for `MPI_Win_test`, which does not wait.
    waits: Vec<Option<Call>>,
}

#[derive(Default)]
struct Gathered {
    epochs: Vec<Epoch>,
    /// By window, origin and target.
    exchanges: BTreeMap<(i32, i32, i32), Exchanges>,
    locks: Vec<Lock>,
}

impl Gathered {
    fn add(&mut self, position: usize, process: &Process, rows: &Rows) {
        let (rank, mut logged) = (process.rank, process.epochs.calls.clone());
        logged.sort_by(|a, b| a.time.total_cmp(&b.time));
        // The open epochs: those begun by `MPI_Win_start`, by window; those begun by a lock, by
        // window and target; and the latest of either sort on each window.
        let (mut started, mut locked, mut latest) =
            (FxHashMap::default(), FxHashMap::default(), FxHashMap::default());
        for EpochCall { step, window, state, start, time, end } in logged {
            let call = Call { row: rows.of(position, state), start, end };
            let mut open = || {
                self.epochs.push(Epoch { rank, calls: Vec::new() });
                latest.insert(window, self.epochs.len() - 1);
                self.epochs.len() - 1
            };
            let epoch = match step {
                RmaStep::Post { origin } => {
                    self.exchanges.entry((window, origin, rank)).or_default().posts.push(call);
                    None
                }
                RmaStep::Wait { origin, blocks } => {
                    let exchanges = self.exchanges.entry((window, origin, rank)).or_default();
                    exchanges.waits.push(blocks.then_some(call));
                    None
                }
                RmaStep::Start { target } => {
                    let epoch = *started.entry(window).or_insert_with(open);
                    self.exchanges.entry((window, rank, target)).or_default().epochs.push(epoch);
                    Some(epoch)
                }
                RmaStep::Complete => started.remove(&window),
                RmaStep::Lock { target, is_exclusive } => {
                    let (epoch, _) =
                        *locked.entry((window, target)).or_insert_with(|| (open(), is_exclusive));
                    Some(epoch)
                }
                RmaStep::Unlock { target } => {
                    locked.remove(&(window, target)).map(|(epoch, is_exclusive)| {
                        self.locks.push(Lock {
                            window,
                            target,
                            is_exclusive,
                            released: time,
                            epoch,
                        });
                        epoch
                    })
                }
                RmaStep::Access { target } => {
                    let of_lock = locked.get(&(window, target)).map(|&(epoch, _)| epoch);
                    of_lock.or(latest.get(&window).copied())
                }
            };
            if matches!(step, RmaStep::Complete | RmaStep::Unlock { .. })
                && latest.get(&window) == epoch.as_ref()
            {
                latest.remove(&window);
            }
            epoch.into_iter().for_each(|epoch| self.epochs[epoch].calls.push(call));
        }
    }

    fn link_exchanges(&self, link: &mut impl FnMut(WaitKind, Call, Call, bool)) {
        // One epoch may be under way at the trace's end. A greater difference means lost records.
        let in_step = |pair: &&Exchanges| pair.epochs.len().abs_diff(pair.posts.len()) <= 1;
        for exchanges in self.exchanges.values().filter(in_step) {
            let epochs = || exchanges.epochs.iter().map(|&epoch| &self.epochs[epoch]);
            for (epoch, &post) in epochs().zip(&exchanges.posts) {
                if let Some(waiting) = epoch.call_from(post.start) {
                    link(WaitKind::LatePost, waiting, post, false);
                }
            }
            for (epoch, &wait) in epochs().zip(&exchanges.waits) {
                wait.into_iter()
                    .for_each(|wait| link(WaitKind::EarlyWait, wait, epoch.last(), false));
            }
        }
    }

    fn link_locks(&mut self, link: &mut impl FnMut(WaitKind, Call, Call, bool)) {
        self.locks.sort_by(|a, b| a.released.total_cmp(&b.released));
        // The lock released last: by window, target and whether only exclusive ones count.
        let mut last: FxHashMap<(i32, i32, bool), usize> = FxHashMap::default();
        for (position, lock) in self.locks.iter().enumerate() {
            let Lock { window, target, is_exclusive, .. } = *lock;
            let conflicting = match is_exclusive {
                true => last.get(&(window, target, false)).max(last.get(&(window, ALL, false))),
                false => last.get(&(window, target, true)),
            };
            if let Some(previous) = conflicting.map(|&previous| &self.locks[previous]) {
                let (holder, next) = (&self.epochs[previous.epoch], &self.epochs[lock.epoch]);
                let running =
                    next.call_from(previous.released).filter(|_| holder.rank != next.rank);
                if let Some(waiting) = running {
                    let unlock = holder.last();
                    link(WaitKind::LockContention, waiting, unlock, unlock.end <= waiting.end);
                }
            }
            last.insert((window, target, false), position);
            if is_exclusive {
                last.extend([target, ALL].map(|target| ((window, target, true), position)));
            }
        }
    }
}

pub fn store(processes: &[Process], rows: &Rows, run: &mut Run) {
    let mut gathered = Gathered::default();
    processes
        .iter()
        .enumerate()
        .for_each(|(position, process)| gathered.add(position, process, rows));
    let mut link = |kind, waiting: Call, awaited: Call, awaits_end| {
        if waiting.row != NA_INT {
            let (waiting, awaited) = (waiting.row, awaited.row);
            run.model.rma_syncs.push(RmaSync { kind, waiting, awaited, awaits_end });
        }
    };
    gathered.link_exchanges(&mut link);
    gathered.link_locks(&mut link);
}
