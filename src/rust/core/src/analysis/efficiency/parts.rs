//! The efficiency of a whole run, and of each of its call paths, phases, hosts or roles.

use super::sums::{by_rank, items_of, team_sizes, Item};
use super::{Efficiency, Machine, RankSums, Sharers, Unknown};
use crate::analysis::breakdown::account_of_trace;
use crate::analysis::index::segments::{Segments, ThreadTimeline};
use crate::analysis::profile::tree::depth_first;
use crate::analysis::wait_states::replay::Change;
use crate::analysis::workload::phases::{Phase, Phases};
use crate::analysis::workload::{Track, Workload};
use crate::analysis::Study;
use crate::base::table::{Table, NA, NA_INT};
use crate::base::Result;
use crate::model::column::labelled;
use crate::model::schema::Rows;
use crate::model::{Category, PathId};
use std::collections::BTreeMap;

labelled! {
    pub enum Grouping {
        Path = "path",
        Phase = "phase",
        Host = "host",
        Role = "role",
    }
}

impl Study<'_> {
    fn items(&self) -> Result<impl Iterator<Item = Item> + '_> {
        let is_widened = self.is_whole_recording && !self.trace.model.is_trace();
        let outside = if is_widened { self.items_outside_span()? } else { Vec::new() };
        Ok(items_of(self.account()?, self.places()?).chain(self.useful_counts()?).chain(outside))
    }

    /// The sums of each rank that is measured. A file of means has one row, without a rank.
    pub(crate) fn sum_ranks(&self) -> Result<Vec<(i32, RankSums)>> {
        let trace = &self.trace;
        let nothing = |rank| Item { rank, place: None, instant: NA, sums: RankSums::default() };
        let mains = trace.mains.iter().map(|&main| nothing(trace.threads[main].rank));
        let mut ranks = by_rank(self.items()?.chain(mains));
        if ranks.iter().any(|&(rank, sums)| rank == NA_INT && sums.time > 0.0)
            && !trace.model.is_trace()
        {
            let mut total = RankSums::default();
            ranks.iter().for_each(|(_, sums)| total.add(sums));
            return Ok(vec![(NA_INT, total)]);
        }
        ranks.retain(|&(rank, _)| rank != NA_INT);
        Ok(ranks)
    }

    /// The whole run's, without the factors that take a replay.
    pub(crate) fn efficiency(&self) -> Result<Efficiency> {
        let (sums, sizes) = (self.rank_sums()?, team_sizes(self.account()?));
        let machine = Machine { hosts: &self.hosts, team_sizes: &sizes };
        let sharers = Sharers::of(sums.iter().map(|&(rank, _)| rank), &machine);
        let mut whole = Efficiency::of(sums, &sharers, machine);
        let (model, threads) = (self.trace.model, &self.trace.threads);
        if let ([(NA_INT, _)], Some(stated)) = (&sums[..], &model.ranks) {
            let most = |values: &[f64]| values.iter().copied().fold(NA, f64::max);
            let useful = (0..stated.len()).map(|row| stated.time[row] - stated.mpi_time[row]);
            (whole.ranks, whole.cores) = (self.ranks, self.ranks);
            (whole.time, whole.busiest) = match stated.rank.contains(&NA_INT) {
                true if self.ranks == 1.0 => (most(&stated.longest), whole.total.useful),
                true => (most(&stated.longest), most(&stated.busiest)),
                false => (most(&stated.time), useful.fold(NA, f64::max)),
            };
        } else if self.is_whole_recording && model.is_trace() && !model.is_part() {
            let mains = || self.trace.mains.iter().map(|&main| &threads[main]);
            let first = mains().map(|thread| thread.begin).fold(NA, f64::min);
            whole.time = mains().map(|thread| thread.end).fold(NA, f64::max) - first;
        }
        Ok(whole)
    }

    pub(crate) fn efficiency_table(&self) -> Result<Table> {
        let (mut whole, unknown) = (self.efficiency()?, Unknown::of(self.account()?));
        if self.trace.model.is_trace() && !unknown.spoils_replays() {
            let (recording, network) = (self.recording()?, Change::ideal_network());
            // Ranks that start at different times add the same to every replay.
            let stagger = whole.time - self.trace.run_time();
            let stagger = if self.is_whole_recording { stagger } else { 0.0 };
            whole.ideal = self.ideal()?.time() + stagger;
            whole.ideal_without_io = whole.ideal;
            if self.account()?.entries.iter().any(|entry| entry.category == Category::Io) {
                let no_io = self.workload()?.without(Category::Io);
                let outcome = self.replay()?.run(recording, &[&network, &no_io]);
                whole.ideal_without_io = outcome.time() + stagger;
            }
        }
        Ok(Efficiency::describe(Table::of(&[whole]), |own| own))
    }

    pub(crate) fn efficiency_by(&self, grouping: Grouping) -> Result<Table> {
        let (sums, sizes) = (self.rank_sums()?, team_sizes(self.account()?));
        let machine = Machine { hosts: &self.hosts, team_sizes: &sizes };
        let all = Sharers::of(sums.iter().map(|&(rank, _)| rank), &machine);
        let of_group = |own: &[(i32, RankSums)]| {
            Efficiency::of(own, &Sharers::of(own.iter().map(|&(rank, _)| rank), &machine), machine)
        };
        Ok(match grouping {
            Grouping::Path => {
                let (tree, order) = (self.tree()?, depth_first(self.tree()?));
                let paths = self.sums_by_path()?.into_iter();
                let mut rows: Vec<_> =
                    paths.map(|(path, own)| (path, Efficiency::of(&own, &all, machine))).collect();
                rows.retain(|(_, own)| own.time > 0.0);
                rows.sort_by_key(|&(path, _)| order[path]);
                let named = Table::of(&rows)
                    .text("Path", |(path, _)| tree.name(*path))
                    .text("Routine", |(path, _)| tree.routine(*path));
                Efficiency::describe(named, |(_, own)| own)
            }
            Grouping::Phase => {
                let mut rows = Vec::new();
                let workload = self.workload()?;
                for phase in &workload.phases.0 {
                    rows.push((
                        phase,
                        Efficiency::of(&self.sums_in(&workload, phase)?, &all, machine),
                    ));
                }
                rows.retain(|(_, own)| own.time > 0.0);
                let named =
                    Table::of(&rows).optional_text("Phase", |(phase, _)| phase.name.as_ref());
                Efficiency::describe(named, |(_, own)| own)
            }
            Grouping::Host => {
                let mut hosts: BTreeMap<Option<&str>, Vec<(i32, RankSums)>> = BTreeMap::new();
                sums.iter()
                    .for_each(|&own| hosts.entry(machine.host(own.0)).or_default().push(own));
                let rows: Vec<_> =
                    hosts.into_iter().map(|(host, own)| (host, of_group(&own))).collect();
                Efficiency::describe(Table::of(&rows).optional_text("Host", |row| row.0), |row| {
                    &row.1
                })
            }
            Grouping::Role => {
                let mut roles: BTreeMap<i32, Vec<(i32, RankSums)>> = BTreeMap::new();
                for &(rank, own) in sums {
                    roles.entry(self.roles()?.number_of(rank)).or_default().push((rank, own));
                }
                let rows: Vec<_> =
                    roles.into_iter().map(|(role, own)| (role, of_group(&own))).collect();
                Efficiency::describe(Table::of(&rows).int("Role", |row| row.0), |row| &row.1)
            }
        })
    }

    /// For each path, the sums of the ranks that ran it, with those of its callees.
    fn sums_by_path(&self) -> Result<BTreeMap<PathId, Vec<(i32, RankSums)>>> {
        let places = self.places()?;
        let mut own: BTreeMap<(i32, PathId), RankSums> = BTreeMap::new();
        for item in self.items()? {
            if let Some(path) = item.place.and_then(|place| places.path(place)) {
                own.entry((item.rank, path)).or_default().add(&item.sums);
            }
        }
        // A callee comes after its caller, so it is complete when it is the last one left.
        let mut paths: BTreeMap<PathId, Vec<(i32, RankSums)>> = BTreeMap::new();
        while let Some(((rank, path), sums)) = own.pop_last() {
            paths.entry(path).or_default().push((rank, sums));
            if let Some(caller) = places.tree.parent(path) {
                own.entry((rank, caller)).or_default().add(&sums);
            }
        }
        Ok(paths)
    }

    fn sums_in(&self, workload: &Workload, phase: &Phase) -> Result<Vec<(i32, RankSums)>> {
        let (trace, places) = (&self.trace, self.places()?);
        if !trace.model.is_trace() {
            let (_, phase_of) = Phases::of_profile(self.profile()?, places);
            let place = |item: &Item| item.place.unwrap_or(places.unexplained());
            return Ok(by_rank(
                self.items()?.filter(|item| phase_of[place(item)] == phase.bins.start),
            ));
        }
        let part = |track: &Track| {
            let segments = track.segments_in(phase.bins.clone());
            track.timeline.map_or_else(ThreadTimeline::default, |whole| whole.part(segments))
        };
        let timelines = workload.tracks.iter().map(part).collect();
        let segments = Segments { timelines, artificial: Vec::new() };
        let account = account_of_trace(
            trace,
            places,
            &segments,
            (self.graph()?, self.waits()?),
            self.control,
        )?;
        let is_inside = |item: &Item| {
            let edges =
                trace.main_of(item.rank).map_or(&[][..], |main| &segments.timelines[main].edges);
            let ends = edges.first().zip(edges.last());
            ends.is_some_and(|(&start, &end)| start < item.instant && item.instant <= end)
        };
        let counts = self.useful_counts()?.into_iter().filter(is_inside);
        Ok(by_rank(items_of(&account, places).chain(counts)))
    }

    /// A row for each rank, or one of means. What a profile states stays as it is.
    pub(crate) fn rank_table(&self, with_roles: bool) -> Result<Option<Table>> {
        struct Row {
            rank: i32,
            sums: RankSums,
            role: i32,
        }
        let (model, summed) = (self.trace.model, self.rank_sums()?);
        let is_stated = !model.is_trace() && model.shares.is_empty() && !self.is_whole_recording;
        let mut ranks = summed.clone();
        if is_stated {
            let Some(stated) = &model.ranks else { return Ok(None) };
            let of_row = |row: usize| {
                let (rank, time, mpi) = (stated.rank[row], stated.time[row], stated.mpi_time[row]);
                let found = summed.binary_search_by_key(&rank, |&(rank, _)| rank).ok();
                let found = found.filter(|_| rank != NA_INT && !mpi.is_nan());
                let outside_mpi = (time - mpi).clamp(0.0, f64::INFINITY);
                let useful = found.map_or(outside_mpi, |position| summed[position].1.useful);
                let profiler = stated.profiler_time[row];
                (rank, RankSums { time, mpi, useful, profiler, ..RankSums::default() })
            };
            ranks = (0..stated.len()).map(of_row).collect();
        }
        let mut rows = Vec::new();
        for (rank, sums) in ranks {
            let role = if with_roles { self.roles()?.number_of(rank) } else { NA_INT };
            rows.push(Row { rank, sums, role });
        }
        let table = Table::of(&rows)
            .int("Rank", |row| row.rank)
            .real("Time", |row| row.sums.time)
            .real("MPI.Time", |row| row.sums.mpi)
            .real("Useful.Time", |row| row.sums.useful)
            .real("Profiler.Time", |row| row.sums.profiler)
            .optional_text("Host", |row| self.hosts.get(row.rank as usize)?.as_ref())
            .int("Role", |row| row.role)
            .real("Recorded.Time", |row| row.sums.recorded());
        Ok(Some(table.done()))
    }
}
