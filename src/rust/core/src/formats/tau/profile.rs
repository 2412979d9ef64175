//! One thread's measurements of one metric, whichever layout they came from.

use super::function::{Function, RowKind};
use super::metadata::Metadata;
use crate::base::table::{NA, NA_INT};
use crate::base::FilePosition;
use crate::model::mpi::Role;
use rustc_hash::FxHashMap;
use std::sync::Arc;

pub const ROOT: &str = ".TAU application";

/// `MPI_Send` for the `MPI_Send()` of a call path.
pub fn bare(name: &str) -> &str {
    name.split_once("()").map_or(name, |(call, _)| call)
}

/// Whether a timer is `MPI_Init` or `MPI_Finalize`.
pub fn bounds_span(name: &str) -> bool {
    matches!(Role::of(bare(name)), Role::Init | Role::Finalize)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ThreadId {
    pub rank: i32,
    pub thread: i32,
}

impl ThreadId {
    pub const UNKNOWN: Self = Self { rank: NA_INT, thread: NA_INT };

    pub fn place(self) -> FilePosition {
        match self.rank {
            NA_INT => FilePosition::Whole,
            rank => FilePosition::Named(format!("rank {rank}, thread {}", self.thread)),
        }
    }
}

/// The plain rows of one name, which can occur twice in a file.
pub struct Timer<'a> {
    pub function: &'a Function,
    pub calls: f64,
    pub exclusive: f64,
    pub inclusive: f64,
}

#[derive(Debug, Clone)]
pub struct UserEvent {
    pub name: Arc<str>,
    pub count: f64,
    pub max: f64,
    pub min: f64,
    pub mean: f64,
    pub sum_of_squares: f64,
}

impl UserEvent {
    pub fn new(name: Arc<str>, [count, max, min, mean, sum_of_squares]: [f64; 5]) -> Self {
        Self { name, count, max, min, mean, sum_of_squares }
    }

    /// Whether the other values prove that the sum of squares has lost no digit.
    pub fn confirms_sum_of_squares(&self) -> bool {
        let (least, most) = (self.count * self.mean.powi(2), self.count * self.mean * self.max);
        // Sizes are whole numbers, so a lost digit would make the sum ten times too small.
        let is_size = self.name.starts_with("Message size") && self.min >= 0.0;
        (self.min == self.max && self.sum_of_squares == least)
            || (is_size && self.sum_of_squares >= least && self.sum_of_squares * 9.0 > most)
    }

    pub fn total_bytes(&self) -> f64 {
        (self.count * self.mean).round()
    }
}

#[derive(Debug, Clone)]
pub struct Profile {
    pub thread: ThreadId,
    pub metric: Arc<str>,
    pub functions: Vec<Function>,
    pub events: Vec<UserEvent>,
    pub metadata: Arc<Metadata>,
    pub lost_functions: bool,
    pub lost_events: bool,
    /// Whether it came from one file for the whole run.
    pub is_merged: bool,
    /// Whether it was written while the run was going.
    pub is_dump: bool,
    /// Whether most timers were dropped, because its rank was not asked for.
    pub is_thinned: bool,
    /// The highest rank that has a file beside this one, readable or not.
    pub files_up_to_rank: i32,
}

impl Profile {
    pub fn new(thread: ThreadId, metric: Arc<str>) -> Self {
        Self {
            thread,
            metric,
            functions: Vec::new(),
            events: Vec::new(),
            metadata: Arc::default(),
            lost_functions: false,
            lost_events: false,
            is_merged: false,
            is_dump: false,
            is_thinned: false,
            files_up_to_rank: NA_INT,
        }
    }

    pub fn plain(&self) -> impl Iterator<Item = &Function> {
        self.functions.iter().filter(|function| function.kind == RowKind::Plain)
    }

    pub fn timers(&self) -> Vec<Timer<'_>> {
        let mut timers: Vec<Timer> = Vec::with_capacity(self.functions.len());
        let mut positions =
            FxHashMap::with_capacity_and_hasher(timers.capacity(), Default::default());
        for function in self.plain() {
            let position = *positions.entry(&*function.name).or_insert(timers.len());
            if position == timers.len() {
                timers.push(Timer { function, calls: 0.0, exclusive: 0.0, inclusive: 0.0 });
            }
            timers[position].calls += function.calls;
            timers[position].exclusive += function.exclusive;
            timers[position].inclusive += function.inclusive;
        }
        timers
    }

    pub fn calls_mpi(&self) -> bool {
        self.plain().any(|function| function.is_mpi)
    }

    /// In the metric's unit. The root is not always named, nor first.
    pub fn elapsed(&self) -> f64 {
        if self.lost_functions && !self.plain().any(|function| &*function.name == ROOT) {
            return NA;
        }
        self.plain().map(|function| function.inclusive).fold(f64::NAN, f64::max)
    }

    /// Clocks count microseconds; other metrics count events.
    pub fn is_time(&self) -> bool {
        let metric = self.metric.to_ascii_uppercase();
        let of_hardware =
            ["PAPI_NATIVE", "LIKWID", "CUDA."].iter().any(|start| metric.starts_with(start));
        metric.contains("TIME") && !of_hardware
    }

    /// `TAUGPU_TIME` is one too: on the host's threads it is the time of day.
    pub fn is_wall_clock(&self) -> bool {
        let metric = self.metric.to_ascii_uppercase();
        self.is_time() && !["CPU", "VIRTUAL", "USER"].iter().any(|word| metric.contains(word))
    }

    /// Units of the metric in a second.
    pub fn per_second(&self) -> f64 {
        if self.is_time() {
            1e6
        } else {
            NA
        }
    }

    /// In microseconds of Unix time.
    pub fn started(&self) -> Option<f64> {
        self.metadata("Starting Timestamp")?.parse().ok()
    }

    /// TAU notes this in a merged file after the last rank's profile.
    pub fn ends_merge(&self) -> bool {
        self.metadata("TAU Profile Merge Time").is_some()
    }

    pub fn metadata(&self, key: &str) -> Option<&str> {
        self.metadata.get(key)
    }
}
