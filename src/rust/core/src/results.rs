//! The analyses that a caller can ask for, as tables.

use crate::analysis::efficiency::{of_iterations, Unknown};
use crate::analysis::index::places::PlaceId;
use crate::analysis::iterations::Iterations;
use crate::analysis::profile::stated::RankDelay;
use crate::analysis::profile::tree::View;
use crate::analysis::profile::{activity, routines, sites, stated, traffic, tree};
use crate::analysis::wait_states::critical_path;
use crate::analysis::workload::Workload;
use crate::analysis::{Grouping, Prediction, Study};
use crate::base::table::{Column, Table, Tables, NA};
use crate::base::Result;
use crate::diagnosis;
use crate::model::column::labelled;
use crate::model::schema::Rows;
use std::collections::BTreeMap;

labelled! {
    /// Each gives the table of its name, or those listed. One that the file cannot tell is left
    /// out.
    pub enum Analysis {
        Routines = "routines",
        RankRoutines = "rank_routines",
        Sites = "sites",
        Tree = "tree",
        RankTree = "rank_tree",
        MeasuredTree = "measured_tree",
        /// `ranks`, `mpi_routines` and `unknown`.
        RankTimes = "rank_times",
        /// The ranks' times with their roles.
        RankRoles = "rank_roles",
        /// `matrix` and `sizes`.
        Traffic = "traffic",
        Activity = "activity",
        Coverage = "coverage",
        Waits = "waits",
        /// `path`.
        CriticalPath = "critical_path",
        Causes = "causes",
        /// `iterations`, `followers` and `phases`.
        Iterations = "iterations",
        /// When each iteration and phase begins and ends on each rank.
        Stretches = "stretches",
        /// `account` and `naps`.
        Account = "account",
        Efficiency = "efficiency",
        /// The efficiency of each group in `Options::grouping`.
        PartEfficiency = "part_efficiency",
        Prediction = "prediction",
        /// The tables that `diagnosis::tables` lists.
        Diagnosis = "diagnosis",
        /// What a report draws beyond the states, `wait_totals` and `critical_totals`.
        Overlay = "overlay",
    }
}

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// How many bins of time the activity has.
    pub bins: usize,
    /// The routine that marks an iteration.
    pub marker: Option<String>,
    pub prediction: Prediction,
    pub grouping: Option<Grouping>,
}

fn number(name: &str, value: f64) -> Table {
    Table::default().with(name, Column::reals(vec![value]))
}

impl Study<'_> {
    /// The efficiency begins with the graph, which takes longest. So what needs no graph comes
    /// next, and keeps a second thread busy.
    pub fn all_tables(&self, mut wanted: Vec<Analysis>, options: &Options) -> Result<Tables> {
        use Analysis::{Diagnosis, Efficiency, Traffic};
        let early = [Efficiency, Traffic, Diagnosis];
        wanted
            .sort_by_key(|own| early.iter().position(|other| other == own).unwrap_or(early.len()));
        let tables = self.control.map(wanted, |analysis| self.tables(analysis, options))?;
        Ok(tables.into_iter().flatten().collect())
    }

    pub fn tables(&self, analysis: Analysis, options: &Options) -> Result<Tables> {
        let (trace, model, control) = (&self.trace, self.trace.model, self.control);
        let table = match analysis {
            Analysis::Routines => routines::table(
                self.profile()?,
                &routines::by_rank(self.profile()?, control)?,
                &model.extremes,
                self.ranks,
            ),
            Analysis::RankRoutines => {
                routines::rank_table(self.profile()?, &routines::by_rank(self.profile()?, control)?)
            }
            Analysis::Sites => {
                return Ok(Vec::from_iter(
                    sites::table(self.profile()?, model, control)?.map(|sites| ("sites", sites)),
                ))
            }
            Analysis::Tree => self.tree_table(View::Whole(self.ranks))?,
            Analysis::RankTree => self.tree_table(View::ByRank)?,
            Analysis::MeasuredTree => {
                self.tree_table(View::Measured(self.ranks, self.account()?))?
            }
            Analysis::RankTimes => return self.rank_tables(),
            Analysis::RankRoles => {
                return Ok(Vec::from_iter(
                    self.rank_table(true)?.map(|ranks| ("rank_roles", ranks)),
                ))
            }
            Analysis::Traffic => return self.traffic_tables(),
            Analysis::Activity => activity::by_bin(trace, options.bins, control)?,
            Analysis::Coverage => {
                let spans_polls = Column::Flag(vec![self.waits()?.spans_polls(trace)]);
                self.coverage()?.table().with("Spans.Polls", spans_polls)
            }
            Analysis::Waits if model.is_trace() => self.waits()?.table(trace, self.tree()?),
            Analysis::Waits => stated::waits(self.profile()?, model),
            Analysis::CriticalPath => {
                return Ok(vec![(
                    "path",
                    critical_path::table(trace, &self.critical_path()?, control)?,
                )])
            }
            Analysis::Causes => self.causes_table()?,
            Analysis::Iterations => return self.iteration_tables(options.marker.as_deref()),
            Analysis::Stretches => self.workload()?.stretch_table(),
            Analysis::Account => {
                let (account, places) = (self.account()?, self.places()?);
                return Ok(vec![
                    ("account", account.by_category()),
                    ("naps", account.naps(places)),
                ]);
            }
            Analysis::Efficiency => self.efficiency_table()?,
            Analysis::PartEfficiency => {
                self.efficiency_by(options.grouping.unwrap_or(Grouping::Path))?
            }
            Analysis::Prediction if model.is_trace() => {
                number("Time", diagnosis::predicted_time(self, &options.prediction)?)
            }
            Analysis::Prediction => number("Time", NA),
            Analysis::Diagnosis => return diagnosis::tables(self),
            Analysis::Overlay => return self.overlay_tables(),
        };
        Ok(vec![(analysis.label(), table)])
    }

    fn tree_table(&self, view: View) -> Result<Table> {
        let waits = self.trace.model.is_trace().then(|| self.waits()).transpose()?;
        Ok(tree::table(&self.trace, self.profile()?, waits, view))
    }

    fn rank_tables(&self) -> Result<Tables> {
        let account = self.account()?;
        let unknown = Table::of(&[Unknown::of(account)])
            .real("In.MPI", |unknown| unknown.in_mpi.unwrap_or(NA))
            .real("Unrecorded", |unknown| unknown.unrecorded.unwrap_or(NA))
            .done();
        let mut tables =
            vec![("mpi_routines", account.by_routine(self.places()?)), ("unknown", unknown)];
        tables.extend(self.rank_table(false)?.map(|ranks| ("ranks", ranks)));
        Ok(tables)
    }

    fn traffic_tables(&self) -> Result<Tables> {
        let matrix = self.matrix()?.map(|pairs| ("matrix", pairs.clone().into_table()));
        Ok(matrix
            .into_iter()
            .chain(traffic::sizes(&self.trace).map(|bins| ("sizes", bins.into_table())))
            .collect())
    }

    fn causes_table(&self) -> Result<Table> {
        let delays: Vec<RankDelay> = if self.trace.model.is_trace() {
            let costs = self.causes()?.costs(self.waits()?, |wait| wait.time).into_iter();
            costs.map(|cost| cost.of_rank(&self.trace)).collect()
        } else {
            stated::delays(self.profile()?, self.places()?)
        };
        let mut sums: BTreeMap<(PlaceId, i32), RankDelay> = BTreeMap::new();
        for delay in delays.into_iter().filter(|delay| delay.short_term + delay.long_term > 0.0) {
            let none = RankDelay { short_term: 0.0, long_term: 0.0, ..delay };
            let sum = sums.entry((delay.place, delay.rank)).or_insert(none);
            sum.short_term += delay.short_term;
            sum.long_term += delay.long_term;
        }
        let sums: Vec<RankDelay> = sums.into_values().collect();
        Ok(self
            .places()?
            .describe(Table::of(&sums), |sum| Some(sum.place))
            .int("Rank", |sum| sum.rank)
            .real("Short.Term", |sum| sum.short_term)
            .real("Long.Term", |sum| sum.long_term)
            .real("Time", |sum| sum.short_term + sum.long_term)
            .done())
    }

    fn iteration_tables(&self, marker: Option<&str>) -> Result<Tables> {
        let marked = marker.map(|name| Iterations::marked(&self.trace, self.tree()?, name));
        let marked = marked.transpose()?;
        let iterations = marked.as_ref().map_or_else(|| self.iterations(), Ok)?;
        let timelines = (self.places()?, self.segments()?);
        let workload = Workload::of_trace(&self.trace, timelines, self.account()?, iterations);
        Ok(vec![
            ("iterations", of_iterations::table(iterations, &workload)),
            ("followers", number("Ranks", iterations.followers as f64)),
            ("phases", workload.phase_table()),
        ])
    }
}
