//! One thread's measurements of one metric, whichever layout they came from.

use super::metadata::Metadata;
use crate::base::table::{NA, NA_INT};
use crate::base::Place;
use crate::io::text::{collapse_blanks, integer};
use crate::model::mpi::is_spelt_like_a_call;
use std::sync::Arc;

pub const SYNC: &str = "MPI Collective Sync";
const ROOT: &str = ".TAU application";
const THROTTLED: &str = "[THROTTLED]";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ThreadId {
    pub rank: i32,
    pub thread: i32,
}

impl ThreadId {
    pub fn place(self) -> Place {
        match self.rank {
            NA_INT => Place::Whole,
            rank => Place::Named(format!("rank {rank}, thread {}", self.thread)),
        }
    }

    /// The stem and thread of `profile.N.C.T`, which may have a compressor's suffix.
    pub fn in_file_name(name: &str) -> Option<(&str, Self)> {
        let name = [".gz", ".bz2", ".xz"]
            .iter()
            .find_map(|suffix| name.strip_suffix(suffix))
            .unwrap_or(name);
        let [stem, rank, context, thread] = name.split('.').collect::<Vec<_>>()[..] else {
            return None;
        };
        integer(context.as_bytes())?;
        Some((stem, Self { rank: integer(rank.as_bytes())?, thread: integer(thread.as_bytes())? }))
    }
}

/// All but plain rows count time that a plain row has counted already.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RowKind {
    Plain,
    CallPath,
    Sample,
    CallSite,
    Parameter,
}

/// Its texts are shared, since XML defines a name once for any number of rows.
#[derive(Debug, Clone)]
pub struct Function {
    pub name: Arc<str>,
    pub groups: Arc<str>,
    pub kind: RowKind,
    pub is_mpi: bool,
    pub is_throttled: bool,
    pub calls: f64,
    pub subroutines: f64,
    pub exclusive: f64,
    pub inclusive: f64,
}

impl Function {
    /// A timer that has no values yet.
    pub fn named(name: &str, groups: &str) -> Self {
        let mut name = collapse_blanks(name);
        let groups: Vec<&str> = groups.split('|').map(str::trim).collect();
        let has = |group| groups.contains(&group);
        let kind = if has("TAU_CALLPATH") || name.contains(" => ") {
            RowKind::CallPath
        } else if groups.iter().any(|g| g.starts_with("TAU_SAMPLE") || *g == "TAU_UNWIND")
            || ["[SAMPLE]", "[CONTEXT]", "[UNWIND]", "[SUMMARY]"]
                .iter()
                .any(|tag| name.starts_with(tag))
        {
            RowKind::Sample
        } else if has("TAU_CALLSITE") || name.starts_with("[CALLSITE]") {
            RowKind::CallSite
        } else if has("TAU_PARAM") {
            RowKind::Parameter
        } else {
            RowKind::Plain
        };
        // Throttling replaces a timer's group, and very old files have none.
        let is_throttled = name.ends_with(THROTTLED);
        let call =
            name.split_once("()").map(|(call, _)| call).filter(|call| is_spelt_like_a_call(call));
        let is_mpi = kind == RowKind::Plain
            && (has("MPI") || (call.is_some() && (is_throttled || groups == [""])));
        if let Some(call) = call.filter(|_| is_mpi) {
            name = call.to_owned();
        }
        Self {
            name: name.into(),
            groups: groups.join("|").into(),
            kind,
            is_mpi,
            is_throttled,
            calls: NA,
            subroutines: NA,
            exclusive: NA,
            inclusive: NA,
        }
    }

    pub fn with(self, [calls, subroutines, exclusive, inclusive]: [f64; 4]) -> Self {
        Self { calls, subroutines, exclusive, inclusive, ..self }
    }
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
            files_up_to_rank: NA_INT,
        }
    }

    pub fn plain(&self) -> impl Iterator<Item = &Function> {
        self.functions.iter().filter(|function| function.kind == RowKind::Plain)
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
        self.metric.contains("TIME")
    }

    /// TAU notes this in a merged file after the last rank's profile.
    pub fn ends_merge(&self) -> bool {
        self.metadata("TAU Profile Merge Time").is_some()
    }

    pub fn metadata(&self, key: &str) -> Option<&str> {
        self.metadata.get(key)
    }
}
