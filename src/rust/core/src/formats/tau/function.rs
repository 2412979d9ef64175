//! One row of a profile's functions, and what kind of row it is.

use super::label::{ARROW, THROTTLED};
use crate::base::table::{Group, NA};
use crate::io::text::collapse_blanks;
use crate::model::mpi::is_spelt_like_a_call;
use crate::model::names::{mpi_call, readable};
use std::borrow::Cow;
use std::sync::Arc;

/// All but plain rows count time that a plain row has counted already.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RowKind {
    Plain,
    CallPath,
    Sample,
    CallSite,
    Parameter,
}

/// Its texts are shared, since one name has rows in many threads.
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
        let kind = if has("TAU_CALLPATH") || name.contains(ARROW) {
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
        let mut is_mpi = false;
        if kind == RowKind::Plain {
            let may_be_mpi = has("MPI") || is_throttled || groups == [""];
            let call = c_name(&name, may_be_mpi);
            is_mpi = has("MPI") || call.is_some();
            match (call, readable(&name)) {
                (Some(better), _) | (None, Cow::Owned(better)) => name = better,
                _ => {}
            }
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

    pub fn group(&self) -> Group {
        if self.is_mpi {
            Group::Mpi
        } else {
            Group::User
        }
    }
}

/// A call that the standard does not list is taken for MPI only where its group allows that.
fn c_name(name: &str, may_be_mpi: bool) -> Option<String> {
    let as_in_c = || name.split_once("()").filter(|(call, _)| is_spelt_like_a_call(call));
    match may_be_mpi.then(as_in_c).flatten() {
        Some((call, _)) => Some(call.to_owned()),
        // One search spares nearly all of a program's own names the closer look.
        None => memchr::memchr2_iter(b'M', b'm', name.as_bytes())
            .any(|at| matches!(name.as_bytes().get(at + 1..at + 3), Some(b"PI" | b"pi")))
            .then(|| mpi_call(name))?,
    }
}
