//! One thread's measurements of one metric, whichever layout they came from.

use crate::mpi::is_spelt_like_a_call;
use crate::table::NA_INT;
use crate::text::{collapse_blanks, integer};

pub const SYNC: &str = "MPI Collective Sync";
const THROTTLED: &str = "[THROTTLED]";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ThreadId {
    pub rank: i32,
    pub thread: i32,
}

impl ThreadId {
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

#[derive(Debug, Clone)]
pub struct Function {
    pub name: String,
    pub groups: String,
    pub kind: RowKind,
    pub is_mpi: bool,
    pub is_throttled: bool,
    pub calls: f64,
    pub subroutines: f64,
    pub exclusive: f64,
    pub inclusive: f64,
}

impl Function {
    pub fn new(
        name: &str,
        groups: &str,
        [calls, subroutines, exclusive, inclusive]: [f64; 4],
    ) -> Self {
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
            name,
            groups: groups.join("|"),
            kind,
            is_mpi,
            is_throttled,
            calls,
            subroutines,
            exclusive,
            inclusive,
        }
    }
}

#[derive(Debug, Clone)]
pub struct UserEvent {
    pub name: String,
    pub count: f64,
    pub max: f64,
    pub min: f64,
    pub mean: f64,
    pub sum_of_squares: f64,
}

impl UserEvent {
    pub fn new(name: &str, [count, max, min, mean, sum_of_squares]: [f64; 5]) -> Self {
        Self { name: collapse_blanks(name), count, max, min, mean, sum_of_squares }
    }

    pub fn total_bytes(&self) -> f64 {
        (self.count * self.mean).round()
    }
}

#[derive(Debug, Clone)]
pub struct Profile {
    pub thread: ThreadId,
    pub metric: String,
    pub functions: Vec<Function>,
    pub events: Vec<UserEvent>,
    pub metadata: Vec<(String, String)>,
    pub lost_functions: bool,
    pub lost_events: bool,
    /// Whether it came from one file for the whole run.
    pub is_merged: bool,
    /// The highest rank that has a file beside this one, readable or not.
    pub files_up_to_rank: i32,
}

impl Profile {
    pub fn new(thread: ThreadId, metric: &str) -> Self {
        Self {
            thread,
            metric: metric.to_owned(),
            functions: Vec::new(),
            events: Vec::new(),
            metadata: Vec::new(),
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
        self.plain().map(|function| function.inclusive).fold(f64::NAN, f64::max)
    }

    /// Clocks count microseconds; other metrics count events.
    pub fn is_time(&self) -> bool {
        self.metric.contains("TIME")
    }

    pub fn metadata(&self, key: &str) -> Option<&str> {
        self.metadata
            .iter()
            .find(|(found, value)| found == key && !value.is_empty())
            .map(|(_, value)| value.as_str())
    }
}
