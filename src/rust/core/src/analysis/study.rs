//! The analyses of one run, which share what they have worked out.

use super::ledger::Ledger;
use super::trace::Trace;
use super::waits::{self, Waits};
use super::{activity, critical_path, measured, rank_times, routines, sites, traffic};
use crate::base::table::{Table, NA};
use crate::base::{Control, Result};
use crate::model::column::labelled;
use crate::model::schema::Rows;
use crate::model::Model;
use std::sync::OnceLock;

labelled! {
    /// Each gives tables by name. One that the file cannot tell is left out.
    pub enum Analysis {
        /// `routines`.
        Routines = "routines",
        /// `rank_routines`.
        RankRoutines = "rank_routines",
        /// `sites`.
        Sites = "sites",
        /// `ranks` and `mpi_routines`.
        RankTimes = "rank_times",
        /// `matrix` and `sizes`.
        Traffic = "traffic",
        /// `activity`.
        Activity = "activity",
        /// `waits` and `gaps`.
        Waits = "waits",
        /// `path` and `gaps`.
        CriticalPath = "critical_path",
        /// `wait_totals`, `path_totals` and `gaps`: waits and path without their long tables.
        Diagnosis = "diagnosis",
    }
}

#[derive(Debug, Clone)]
pub struct Options {
    /// How many ranks the costs cover.
    pub ranks: f64,
    /// How many bins of time the activity has.
    pub bins: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { ranks: NA, bins: 1 }
    }
}

pub type Tables = Vec<(&'static str, Table)>;

pub struct Study<'a> {
    trace: Trace<'a>,
    control: &'a Control,
    ledger: OnceLock<Result<Ledger<'a>>>,
    waits: OnceLock<Result<Waits>>,
}

fn once<T>(cell: &OnceLock<Result<T>>, work: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get_or_init(work).as_ref().map_err(Clone::clone)
}

impl<'a> Study<'a> {
    pub fn new(model: &'a Model<'a>, control: &'a Control) -> Self {
        Self { trace: Trace::of(model), control, ledger: OnceLock::new(), waits: OnceLock::new() }
    }

    fn ledger(&self) -> Result<&Ledger<'a>> {
        once(&self.ledger, || Ledger::of(&self.trace, self.control))
    }

    fn waits(&self) -> Result<&Waits> {
        once(&self.waits, || waits::find(&self.trace, self.control))
    }

    pub fn tables(&self, analysis: Analysis, options: &Options) -> Result<Tables> {
        let (trace, model, control) = (&self.trace, self.trace.model, self.control);
        Ok(match analysis {
            Analysis::Routines => {
                let totals = routines::by_rank(self.ledger()?, control)?;
                vec![(
                    "routines",
                    routines::table(self.ledger()?, &totals, &model.extremes, options.ranks),
                )]
            }
            Analysis::RankRoutines => {
                let totals = routines::by_rank(self.ledger()?, control)?;
                vec![("rank_routines", routines::rank_table(self.ledger()?, &totals))]
            }
            Analysis::Sites => match &model.sites {
                Some(sites) => vec![("sites", sites::table(self.ledger()?, sites, control)?)],
                None => Vec::new(),
            },
            Analysis::RankTimes if model.is_trace() => {
                let (ranks, routines) = rank_times::measure(trace, control)?;
                vec![("ranks", ranks), ("mpi_routines", routines)]
            }
            Analysis::RankTimes => {
                let ranks = model.ranks.clone().map(|ranks| ("ranks", ranks.into_table()));
                ranks
                    .into_iter()
                    .chain([("mpi_routines", measured::mpi_routines(self.ledger()?))])
                    .collect()
            }
            Analysis::Traffic => {
                let matrix =
                    traffic::matrix(trace, control)?.map(|pairs| ("matrix", pairs.into_table()));
                let sizes = traffic::sizes(trace).map(|bins| ("sizes", bins.into_table()));
                matrix.into_iter().chain(sizes).collect()
            }
            Analysis::Activity => {
                vec![("activity", activity::by_bin(trace, options.bins, control)?)]
            }
            Analysis::Waits => {
                vec![
                    ("waits", self.waits()?.table(&self.ledger()?.path_of_state)),
                    ("gaps", self.waits()?.gaps.table()),
                ]
            }
            Analysis::CriticalPath => {
                let legs = critical_path::walk(trace, &self.waits()?.list, control)?;
                vec![
                    ("path", critical_path::stretches(trace, &legs, control)?),
                    ("gaps", self.waits()?.gaps.table()),
                ]
            }
            Analysis::Diagnosis if model.is_trace() => {
                let waits = self.waits()?;
                let legs = critical_path::walk(trace, &waits.list, control)?;
                vec![
                    ("wait_totals", waits.totals(trace)),
                    ("path_totals", critical_path::totals(trace, &legs, control)?),
                    ("gaps", waits.gaps.table()),
                ]
            }
            Analysis::Diagnosis => {
                vec![("wait_totals", measured::wait_totals(self.ledger()?, model))]
            }
        })
    }
}
