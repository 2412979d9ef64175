//! Analyses of the model. They know no file format.

mod activity;
mod critical_path;
pub mod fingerprint;
mod operations;
mod rank_times;
#[cfg(test)]
mod tests;
mod totals;
mod traffic;
mod view;
mod waits;

pub use totals::{routine_totals, Costs};
pub use view::{Columns, Lane, Messages, States, Trace};

use crate::table::Table;
use crate::{Control, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Analysis {
    /// Tables `ranks` and `mpi_routines`.
    RankTimes,
    /// Tables `matrix` and `sizes`.
    Traffic,
    /// Table `activity`, with this many bins.
    Activity(usize),
    /// Tables `waits` and `gaps`.
    Waits,
    /// Tables `path` and `gaps`.
    CriticalPath,
    /// Tables `wait_totals`, `path_totals` and `gaps`: waits and path without their long tables.
    Diagnosis,
}

pub fn analyse(
    trace: &Trace,
    analysis: Analysis,
    control: &Control,
) -> Result<Vec<(&'static str, Table)>> {
    Ok(match analysis {
        Analysis::RankTimes => {
            let (ranks, routines) = rank_times::measure(trace, control)?;
            vec![("ranks", ranks), ("mpi_routines", routines)]
        }
        Analysis::Traffic => {
            vec![("matrix", traffic::matrix(trace, control)?), ("sizes", traffic::sizes(trace))]
        }
        Analysis::Activity(bins) => vec![("activity", activity::by_bin(trace, bins, control)?)],
        Analysis::Waits => {
            let waits = waits::find(trace, control)?;
            vec![("waits", waits.table()), ("gaps", waits.gaps.table())]
        }
        Analysis::CriticalPath => {
            let waits = waits::find(trace, control)?;
            let legs = critical_path::walk(trace, &waits.list, control)?;
            vec![
                ("path", critical_path::stretches(trace, &legs, control)?),
                ("gaps", waits.gaps.table()),
            ]
        }
        Analysis::Diagnosis => {
            let waits = waits::find(trace, control)?;
            let legs = critical_path::walk(trace, &waits.list, control)?;
            vec![
                ("wait_totals", waits.totals(trace)),
                ("path_totals", critical_path::totals(trace, &legs, control)?),
                ("gaps", waits.gaps.table()),
            ]
        }
    })
}

/// `time` within `from` and `to`. Unlike `clamp`, it takes any bounds.
#[inline]
fn limited(time: f64, from: f64, to: f64) -> f64 {
    time.min(to).max(from)
}
