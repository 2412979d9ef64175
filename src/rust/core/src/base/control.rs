//! What the caller controls while a job runs: limits, threads, progress and cancellation.

use crate::base::{Error, ErrorKind, Result};
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::Mutex;
use std::thread::ScopedJoinHandle;

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub line_bytes: u64,
    pub text_bytes: u64,
    pub unpacked_bytes: u64,
    pub members: u64,
    pub ranks: u64,
    pub depth: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            line_bytes: 1 << 24,
            text_bytes: 1 << 31,
            unpacked_bytes: 1 << 35,
            members: 200_000,
            ranks: 1 << 24,
            depth: 1 << 22,
        }
    }
}

#[derive(Debug, Default)]
pub struct Control {
    pub limits: Limits,
    threads: usize,
    cancelled: AtomicBool,
    work_done: AtomicU64,
    work_expected: AtomicU64,
    result_bytes: AtomicU64,
}

impl Control {
    pub fn new(threads: usize, limits: Limits) -> Self {
        Self { threads, limits, ..Self::default() }
    }

    pub fn threads(&self) -> usize {
        self.threads.max(1)
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Fails once the job has been cancelled. Cheap enough for inner loops.
    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) {
            return Err(Error::new(ErrorKind::Interrupted, "interrupted."));
        }
        Ok(())
    }

    /// Starts a stage that has `work` units to do.
    pub fn begin_stage(&self, work: u64) {
        self.work_done.store(0, Relaxed);
        self.work_expected.store(work, Relaxed);
    }

    /// Sizes the current stage, unless a larger one, such as a whole folder, is under way.
    pub fn expect_at_least(&self, work: u64) {
        self.work_expected.fetch_max(work, Relaxed);
    }

    pub fn advance(&self, work: u64) -> Result<()> {
        self.work_done.fetch_add(work, Relaxed);
        self.check()
    }

    /// The share of the current stage that is done.
    pub fn progress(&self) -> f64 {
        let expected = self.work_expected.load(Relaxed).max(1);
        (self.work_done.load(Relaxed) as f64 / expected as f64).min(1.0)
    }

    /// Guesses the size of the result, so that the caller can prepare for it meanwhile.
    pub fn expect_result(&self, bytes: u64) {
        self.result_bytes.store(bytes, Relaxed);
    }

    pub fn expected_result(&self) -> u64 {
        self.result_bytes.load(Relaxed)
    }

    /// A count of processes from a file, or the refusal of an absurd one.
    pub fn checked_processes(&self, count: u64) -> Result<i32> {
        let limit = self.limits.ranks.min(i32::MAX as u64);
        if count > limit {
            return Err(Error::limit(
                &format!("the number of ranks, {count},"),
                limit,
                "max_ranks",
            ));
        }
        Ok(count as i32)
    }

    /// Does two things side by side. `own` stays on the caller's thread.
    pub fn join<A: Send, B>(
        &self,
        other: impl Fn() -> A + Sync,
        own: impl FnOnce() -> B,
    ) -> (A, B) {
        std::thread::scope(|scope| {
            let spawn = || std::thread::Builder::new().spawn_scoped(scope, &other).ok();
            let (helper, own) = ((self.threads() > 1).then(spawn).flatten(), own());
            let wait =
                |helper: ScopedJoinHandle<A>| helper.join().unwrap_or_else(|p| resume_unwind(p));
            (helper.map_or_else(&other, wait), own)
        })
    }

    /// Maps `items` in order. The threads live for this call only, since a pool would hang in a
    /// forked child.
    pub fn map<T: Send, R: Send>(
        &self,
        items: Vec<T>,
        work: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let helpers = self.threads().min(items.len()).saturating_sub(1);
        let queue = Mutex::new(items.into_iter().enumerate());
        let next = || queue.lock().ok()?.next();
        let drain = || {
            let mut results = Vec::new();
            while let Some((index, item)) = next() {
                let result = self.check().and_then(|()| work(item));
                let failed = result.is_err();
                results.push((index, result));
                if failed {
                    break;
                }
            }
            results
        };
        let mut results = std::thread::scope(|scope| {
            // A thread that the system refuses only makes the job slower.
            let spawned: Vec<_> = (0..helpers)
                .filter_map(|_| std::thread::Builder::new().spawn_scoped(scope, drain).ok())
                .collect();
            let mut results = drain();
            for helper in spawned {
                results.extend(helper.join().unwrap_or_else(|p| resume_unwind(p)));
            }
            results
        });
        results.sort_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, result)| result).collect()
    }
}
