//! The analyses that a caller can ask for, as tables.

use super::diagnosis::{most_delaying, most_uneven, Evidence, Hub};
use super::index::call_tree::Activity;
use super::index::places::{PlaceId, Places};
use super::iterations::Iterations;
use super::profile::stated::RankDelay;
use super::profile::tree::View;
use super::profile::{activity, routines, sites, stated, traffic, tree};
use super::study::Study;
use super::wait_states::critical_path;
use super::wait_states::delay_costs::DelayCost;
use super::wait_states::replay::{Change, Prediction, Visits};
use crate::base::table::{Column, Table, NA};
use crate::base::Result;
use crate::model::column::labelled;
use crate::model::schema::Rows;
use std::collections::BTreeMap;

labelled! {
    /// Each gives the table of its name, or those listed. One that the file cannot tell is left out.
    pub enum Analysis {
        Routines = "routines",
        RankRoutines = "rank_routines",
        Sites = "sites",
        Tree = "tree",
        RankTree = "rank_tree",
        MeasuredTree = "measured_tree",
        /// `ranks` and `mpi_routines`.
        RankTimes = "rank_times",
        /// `matrix` and `sizes`.
        Traffic = "traffic",
        Activity = "activity",
        Coverage = "gaps",
        Waits = "waits",
        /// `path`.
        CriticalPath = "critical_path",
        Causes = "causes",
        /// `iterations` and `followers`.
        Iterations = "iterations",
        /// `account`, `account_places`, `account_routines` and `threads`.
        Account = "account",
        /// The run's time on an ideal network.
        Ideal = "ideal",
        Prediction = "prediction",
        /// The causes that the findings name.
        Diagnosis = "diagnosis",
        /// The computing on the critical path, by thread.
        PathTotals = "path_totals",
        /// What the run would gain without I/O, or without the profiler.
        Gains = "gains",
        /// What a report draws beyond the states, `wait_totals` and `critical_totals`.
        Overlay = "sketch",
    }
}

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// How many bins of time the activity has.
    pub bins: usize,
    /// The routine that marks an iteration.
    pub marker: Option<String>,
    pub prediction: Prediction,
    /// Causes that cost less than this share of the threads' time are not diagnosed.
    pub least_share: f64,
}

pub type Tables = Vec<(&'static str, Table)>;

fn number(name: &str, value: f64) -> Table {
    Table::default().with(name, Column::reals(vec![value]))
}

impl Study<'_> {
    /// The diagnosis begins with the graph, which takes longest. So what needs no graph comes next,
    /// and keeps a second thread busy.
    pub fn all_tables(&self, mut wanted: Vec<Analysis>, options: &Options) -> Result<Tables> {
        use Analysis::{Diagnosis, Iterations, RankTimes, Traffic};
        let early = [Diagnosis, RankTimes, Iterations, Traffic, Analysis::Account];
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
            Analysis::RankTimes => {
                let (ranks, routines) = self.rank_times()?.clone();
                return Ok(ranks
                    .map(|ranks| ("ranks", ranks.into_table()))
                    .into_iter()
                    .chain([("mpi_routines", routines)])
                    .collect());
            }
            Analysis::Traffic => return self.traffic_tables(),
            Analysis::Activity => activity::by_bin(trace, options.bins, control)?,
            Analysis::Coverage => {
                let spans_polls = Column::Flag(vec![self.waits()?.spans_polls(trace)]);
                self.coverage()?
                    .table()
                    .with("Spans.Polls", spans_polls)
                    .with("Clock.Doubt", Column::reals(vec![self.clock_uncertainty()?]))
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
            Analysis::Account => return self.account_tables(),
            Analysis::Ideal => {
                number("Time", self.replay()?.run(self.recording()?, &Change::ideal_network()))
            }
            Analysis::Prediction => {
                let change = options.prediction.change(
                    self.recording()?,
                    self.iterations()?,
                    &self.account()?.busy,
                )?;
                number("Time", self.replay()?.run(self.recording()?, &change))
            }
            Analysis::Diagnosis => return self.diagnosis_tables(options.least_share),
            Analysis::PathTotals => {
                let path = self.critical_path()?;
                critical_path::useful_times(trace, &path, self.places()?, self.segments()?)
            }
            Analysis::Gains => self.gains_without(options.least_share)?,
            Analysis::Overlay => return self.overlay_tables(),
        };
        Ok(vec![(analysis.label(), table)])
    }

    fn tree_table(&self, view: View) -> Result<Table> {
        let waits = self.trace.model.is_trace().then(|| self.waits()).transpose()?;
        Ok(tree::table(&self.trace, self.profile()?, waits, view))
    }

    fn hub(&self) -> Result<Option<Hub>> {
        let times = self.rank_times()?.0.as_ref();
        Ok(self.matrix()?.and_then(|pairs| Hub::of(pairs, times, self.ranks)))
    }

    fn traffic_tables(&self) -> Result<Tables> {
        let matrix = self.matrix()?.map(|pairs| ("matrix", pairs.clone().into_table()));
        Ok(matrix
            .into_iter()
            .chain(traffic::sizes(&self.trace).map(|bins| ("sizes", bins.into_table())))
            .collect())
    }

    /// What the alignment left, or without one, how far a message runs backwards.
    fn clock_uncertainty(&self) -> Result<f64> {
        let uncertainties = &self.trace.model.clocks.uncertainty;
        Ok(if uncertainties.is_empty() {
            self.coverage()?.most_backward
        } else {
            uncertainties.iter().copied().fold(0.0, f64::max)
        })
    }

    fn causes_table(&self) -> Result<Table> {
        let (delays, regions) = if self.trace.model.is_trace() {
            let costs = self.causes()?.costs(self.waits()?, |wait| wait.time).into_iter();
            let of_rank = |DelayCost { place, thread, short_term, long_term }| RankDelay {
                place,
                rank: self.trace.threads[thread].rank,
                short_term,
                long_term,
            };
            (costs.map(of_rank).collect(), self.places()?.artificial.to_vec())
        } else {
            stated::delays(self.profile()?, self.trace.model)
        };
        let mut sums: BTreeMap<(PlaceId, i32), RankDelay> = BTreeMap::new();
        for delay in delays.into_iter().filter(|delay| delay.short_term + delay.long_term > 0.0) {
            let none = RankDelay { short_term: 0.0, long_term: 0.0, ..delay };
            let sum = sums.entry((delay.place, delay.rank)).or_insert(none);
            sum.short_term += delay.short_term;
            sum.long_term += delay.long_term;
        }
        let sums: Vec<RankDelay> = sums.into_values().collect();
        Ok(Places { artificial: &regions, ..self.places()? }
            .describe(Table::of(&sums), |sum| Some(sum.place))
            .int("Rank", |sum| sum.rank)
            .real("Short.Term", |sum| sum.short_term)
            .real("Long.Term", |sum| sum.long_term)
            .real("Time", |sum| sum.short_term + sum.long_term)
            .done())
    }

    fn iteration_tables(&self, marker: Option<&str>) -> Result<Tables> {
        let tables = |iterations: &Iterations, useful: &[Vec<f64>]| {
            vec![
                ("iterations", iterations.table(&self.trace, useful)),
                ("followers", number("Ranks", iterations.followers as f64)),
            ]
        };
        if marker.is_none() {
            return Ok(tables(self.iterations()?, self.useful_times()?));
        }
        let marked = Iterations::of(&self.trace, self.tree()?, marker, self.control)?;
        Ok(tables(&marked, &marked.useful_times(&self.trace, self.places()?, self.segments()?)))
    }

    fn account_tables(&self) -> Result<Tables> {
        let (account, places) = (self.account()?, self.places()?);
        Ok(vec![
            ("account", account.by_rank()),
            ("account_places", account.by_place(places)),
            ("account_routines", account.by_routine(places)),
            ("threads", number("Efficiency", account.thread_efficiency(places))),
        ])
    }

    fn diagnosis_tables(&self, least_share: f64) -> Result<Tables> {
        let causes = self.trace.model.is_trace().then(|| self.causes()).transpose()?;
        let (account, places, hub) = (self.account()?, self.places()?, self.hub()?);
        let (uneven, uneven_places) = most_uneven(account, places);
        let mut tables = vec![("uneven", uneven)];
        tables.extend(hub.map(|hub| ("hub", hub.table())));
        let Some(causes) = causes else {
            tables.push(("delaying", most_delaying(self.profile()?, places)));
            return Ok(tables);
        };
        let evidence = Evidence {
            recording: self.recording()?,
            waits: self.waits()?,
            account,
            causes,
            replay: self.replay()?,
            iterations: self.iterations()?,
            useful_times: self.useful_times()?,
            master: hub.filter(|hub| hub.is_master).map(|hub| hub.rank),
            doubt: self.clock_uncertainty()?,
        };
        tables.extend(evidence.tables(least_share * account.time_of_teams()));
        let gain = evidence.gain_of_finishing_together(&uneven_places, least_share);
        tables.push(("early_finish", number("Gain", gain)));
        Ok(tables)
    }

    fn gains_without(&self, least_share: f64) -> Result<Table> {
        let (recording, account) = (self.recording()?, self.account()?);
        let least_cost = least_share * account.time_of_teams();
        let gain = |activities: &[Activity]| {
            let is_chosen =
                |place: &PlaceId| activities.contains(&recording.places.activity(*place));
            let chosen: Vec<PlaceId> = recording.places.ids().filter(is_chosen).collect();
            let own: f64 = account
                .entries
                .iter()
                .filter(|entry| entry.place.as_ref().is_some_and(is_chosen))
                .map(|entry| entry.time)
                .sum();
            if own * self.ranks < least_cost || chosen.is_empty() {
                return Ok(NA);
            }
            let mut change = Change::default();
            let visits =
                Visits::of(&chosen, recording.places.len(), recording.segments, &account.busy);
            visits.iter().for_each(|visits| change.speed_up(visits, f64::INFINITY));
            Result::Ok((self.trace.run_time() - self.replay()?.run(recording, &change)).max(0.0))
        };
        let profiler = Column::reals(vec![gain(&[Activity::Profiler])?]);
        Ok(number("Io", gain(&[Activity::Io, Activity::MpiIo])?).with("Profiler", profiler))
    }
}
