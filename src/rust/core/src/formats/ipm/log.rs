//! From the log's tasks to a run.

use super::calls::{self, is_file_call, is_mpi, Call};
use super::tasks::{self, Function, Log, Region, Task};
use super::{describe_span, peers, tables};
use crate::base::problems::{Problem, Problems};
use crate::base::table::{Column, NA};
use crate::base::{Error, FilePosition, Result};
use crate::formats::date::utc_date;
use crate::formats::Job;
use crate::io::text::Report;
use crate::model::{RankTime, Run};
use rustc_hash::FxHashMap;

/// Times have five digits, so sums that differ by this share have lost or gained a line.
const MISMATCH: f64 = 0.01;

pub fn read(report: &Report, job: &Job, run: &mut Run) -> Result<()> {
    let mut log = tasks::parse(report, job.control, &mut run.problems)?;
    let Some(ranks) = log.ranks.filter(|_| !log.tasks.is_empty()) else {
        return Err(Error::parse(report.last_line(), "a whole <task>"));
    };
    run.processes = Some(job.control.checked_processes(ranks as u64)?);
    check_tasks(&mut log, ranks as usize, report, &mut run.problems);
    describe(&log, run);

    let names = log.routines.as_slice();
    let wanted: Vec<&Task> =
        log.tasks.iter().filter(|task| job.selection.has_rank(task.rank)).collect();
    let mut rows = Vec::new();
    // All of them, so that a part has its routines in the order of the whole.
    for task in &log.tasks {
        job.control.check()?;
        rows.extend(calls_of(task, names));
    }
    calls::store(&rows, run);
    let rank_time = |task: &&Task| {
        let (time, mpi_time) = task.times.map_or((NA, NA), |times| (times.wall, times.mpi));
        let mpi_time = mpi_time + task.time_in(names, is_file_call);
        RankTime { rank: task.rank, time, mpi_time, ..RankTime::default() }
    };
    let mut times: Vec<RankTime> = wanted.iter().map(rank_time).collect();
    times.extend(ranks_in_gaps(&log, ranks).map(|rank| RankTime { rank, ..RankTime::default() }));
    times.sort_by_key(|row| row.rank);
    run.model.ranks = Some(times.into_iter().collect());
    peers::store(&log, job, run)?;
    tables::store(&wanted, names, run);
    Ok(())
}

/// Their times are unknown, so that the ranks which someone chose to show do not pass for the run.
/// Without most of its ranks, a run has no efficiency anyway.
fn ranks_in_gaps(log: &Log, ranks: i32) -> impl Iterator<Item = i32> + '_ {
    let may_mislead = log.has_gap && ranks as usize <= 2 * log.tasks.len();
    let is_missing = |rank: &i32| log.tasks.binary_search_by_key(rank, |task| task.rank).is_err();
    (0..if may_mislead { ranks } else { 0 }).filter(is_missing)
}

impl Task {
    /// Inner regions repeat what these have.
    fn outer_regions(&self) -> impl Iterator<Item = &Region> {
        self.regions.iter().filter(|region| region.parent.is_none())
    }

    fn functions(&self) -> impl Iterator<Item = &Function> {
        self.outer_regions().flat_map(|region| &region.functions)
    }

    fn time_in(&self, names: &[String], test: impl Fn(&str) -> bool) -> f64 {
        self.functions().filter(|f| test(&names[f.routine as usize])).map(|f| f.time).sum()
    }

    /// A routine that has more calls in the hash than in the regions, which have then lost lines.
    fn lost_routine<'n>(&self, names: &'n [String]) -> Option<&'n str> {
        let mut surplus: FxHashMap<i32, f64> = FxHashMap::default();
        self.entries.iter().for_each(|own| *surplus.entry(own.routine).or_default() += own.calls);
        let functions = self.regions.iter().flat_map(|region| &region.functions);
        functions.for_each(|own| *surplus.entry(own.routine).or_default() -= own.calls);
        let lost = surplus.into_iter().filter(|&(_, calls)| calls > 0.0);
        lost.map(|(routine, _)| names[routine as usize].as_str()).filter(|name| is_mpi(name)).min()
    }

    /// Whether its hash entries stand for all of its MPI calls.
    pub fn has_whole_hash(&self, names: &[String]) -> bool {
        let count =
            |routine: i32, calls: f64| if is_mpi(&names[routine as usize]) { calls } else { 0.0 };
        let hashed: f64 = self.entries.iter().map(|entry| count(entry.routine, entry.calls)).sum();
        !self.entries.is_empty()
            && hashed >= self.functions().map(|f| count(f.routine, f.calls)).sum()
    }
}

/// Puts the tasks in order, and reports those that are missing or contradict themselves.
fn check_tasks(log: &mut Log, ranks: usize, report: &Report, problems: &mut Problems) {
    let place = |task: &Task| FilePosition::Named(format!("rank {}", task.rank));
    log.tasks.sort_by_key(|task| task.rank);
    log.tasks.dedup_by(|task, earlier| {
        if task.rank == earlier.rank {
            problems.add(
                Problem::Skipped,
                place(task),
                "It has a second <task>, which was left out.",
            );
        }
        task.rank == earlier.rank
    });
    if !log.is_closed {
        let message =
            "The log stops before </ipm_job_profile>. IPM 2 stops so if ranks enter different \
                       regions. Whole tasks up to here were read.";
        problems.add(Problem::CutShort, report.last_line(), message);
    }
    if log.tasks.len() < ranks {
        let message = format!("Only {} of {ranks} ranks are in the log.", log.tasks.len());
        problems.add(Problem::MissingRanks, FilePosition::Whole, message);
    }
    for task in &log.tasks {
        if let Some(routine) = task.lost_routine(log.routines.as_slice()) {
            let message = format!(
                "Its <hash> has calls of {routine} that its regions lack, so lines are lost. \
                 prof_tables(x)$hash still lists them."
            );
            problems.add(Problem::Skipped, place(task), message);
        }
        let listed =
            task.time_in(log.routines.as_slice(), |name| is_mpi(name) && !is_file_call(name));
        let message = match task.times {
            None => "Its <perf> is missing, so its times are unknown.".to_owned(),
            Some(times) if (listed - times.mpi).abs() > MISMATCH * times.mpi + 1e-6 => {
                format!(
                    "Its calls add up to {listed:.6} s, but its MPI time is {:.6} s.",
                    times.mpi
                )
            }
            Some(_) => continue,
        };
        problems.add(Problem::Doubtful, place(task), message);
    }
}

fn describe(log: &Log, run: &mut Run) {
    let first = &log.tasks[0];
    run.date = utc_date(first.started as u64);
    run.time = log.tasks.iter().filter_map(|task| Some(task.times?.wall)).fold(NA, f64::max);
    run.detail("version", &first.version);
    for (name, value) in [("command", &first.command), ("job", &first.job)] {
        value.iter().for_each(|value| run.detail(name, value));
    }
    if run.processes == Some(log.tasks.len() as i32) {
        run.detail_column("hosts", Column::texts(log.tasks.iter().map(|task| task.host.as_ref())));
    }
    describe_span(&first.version, run);
}

/// A row for each routine of each outer region.
fn calls_of<'a>(task: &'a Task, names: &'a [String]) -> Vec<Call<'a>> {
    // Version 0.98 has sizes only in the hash.
    let mut hashed: FxHashMap<(i32, i32), f64> = FxHashMap::default();
    for entry in &task.entries {
        *hashed.entry((entry.region, entry.routine)).or_default() += entry.bytes * entry.calls;
    }
    let (mut rows, mut positions) = (Vec::new(), FxHashMap::default());
    for region in task.outer_regions() {
        for function in &region.functions {
            let position =
                *positions.entry((&region.label, function.routine)).or_insert_with(|| {
                    let (routine, region) =
                        (&*names[function.routine as usize], Some(&*region.label));
                    rows.push(Call {
                        routine,
                        rank: task.rank,
                        region,
                        calls: 0.0,
                        time: 0.0,
                        bytes: 0.0,
                    });
                    rows.len() - 1
                });
            let row = &mut rows[position];
            row.calls += function.calls;
            row.time += function.time;
            row.bytes += if function.bytes.is_nan() {
                hashed.get(&(region.id, function.routine)).copied().unwrap_or(NA)
            } else {
                function.bytes
            };
        }
    }
    rows
}
