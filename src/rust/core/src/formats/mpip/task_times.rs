//! Application and MPI time: per rank in verbose reports, as statistics in concise ones.

use super::cells::ALL_RANKS;
use super::grid::Grid;
use super::header::Header;
use super::sections::Sections;
use crate::base::problems::Problem;
use crate::base::table::NA;
use crate::base::{Control, Result};
use crate::model::{RankTime, Run, Topic};
use rustc_hash::FxHashMap;

/// Times have three digits, so the ranks' rows can fall this much short of their sum.
const ROUNDING: f64 = 0.011;
/// With mpiP's option `-e`, times have three decimals instead.
const ROUNDING_SECONDS: f64 = 0.001;
/// Ranks run about equally long. So a count of ranks is not trusted if, at the listed ranks' mean
/// time, it falls short of the total time by this share.
const MOST_SPREAD: f64 = 0.1;

pub struct TaskTimes {
    pub mpi_by_rank: FxHashMap<i32, f64>,
    pub mpi_total: f64,
}

impl TaskTimes {
    pub fn read(
        sections: &Sections,
        header: &Header,
        run: &mut Run,
        control: &Control,
    ) -> Result<Self> {
        let mut times = Self { mpi_by_rank: FxHashMap::default(), mpi_total: NA };
        // Hosts are listed before the first section, so a cut may have ended their list early.
        let mut processes =
            if sections.grid("mpi_time").is_some() { header.tasks as u64 } else { 0 };
        if let Some(table) = sections.grid("mpi_time").and_then(RankTable::of) {
            processes = table.processes(processes);
            times.mpi_by_rank = table.ranks.iter().map(|rank| (rank.rank, rank.mpi_time)).collect();
            times.mpi_total = table.sum.as_ref().map_or(NA, |sum| sum.mpi_time);
            let rows = table.ranks.len() as u64;
            let has_all = times.mpi_by_rank.len() as u64 == processes && rows == processes;
            if has_all {
                run.time = table.longest();
            } else if !sections.is_cut("mpi_time") {
                let of = if processes > 0 {
                    processes.to_string()
                } else {
                    "an unknown number of".into()
                };
                let message = format!("MPI Time has {rows} rows for {of} ranks.");
                run.problems.add(Problem::MissingRanks, sections.place("mpi_time"), message);
            }
            if has_all || table.ellipses.is_empty() {
                run.model.ranks = Some(table.ranks.into_iter().collect());
            } else {
                table.store_means(processes, run);
            }
        } else if let Some(grid) = sections.grid("task_time") {
            let statistic = |row, column| statistic(grid, row, column).unwrap_or(NA);
            run.time = statistic("Max", "AppTime");
            times.mpi_total = statistic("Aggregate", "MPITime");
            processes =
                (statistic("Aggregate", "AppTime") / statistic("Mean", "AppTime")).round() as u64;
            run.set_mean_times(
                run.time,
                statistic("Mean", "AppTime"),
                statistic("Mean", "MPITime"),
            );
            if (run.time.is_nan() || processes == 0) && !sections.is_cut("task_time") {
                let message = "Task Time Statistics lacks the wall time or the number of ranks.";
                run.problems.add(Problem::Corrupt, sections.place("task_time"), message);
            }
        } else if sections.is_whole {
            run.problems.add(
                Problem::Corrupt,
                crate::base::FilePosition::Whole,
                "The report has no table of task times.",
            );
        }
        run.processes = Some(control.checked_processes(processes)?).filter(|&count| count > 0);
        Ok(times)
    }
}

/// The `MPI Time` of a verbose report.
struct RankTable<'a> {
    ranks: Vec<RankTime<'static>>,
    /// The `*` row.
    sum: Option<RankTime<'static>>,
    /// How many rows come before each line of dots.
    ellipses: &'a [usize],
}

impl<'a> RankTable<'a> {
    fn of(grid: &'a Grid) -> Option<Self> {
        let (tasks, app, mpi) =
            (grid.ints("Task")?, grid.reals("AppTime")?, grid.reals("MPITime")?);
        let rows = (0..grid.rows).map(|i| RankTime {
            rank: tasks[i],
            time: app[i],
            mpi_time: mpi[i],
            ..RankTime::default()
        });
        let (sums, ranks): (Vec<_>, Vec<_>) = rows.partition(|row| row.rank == ALL_RANKS);
        Some(Self { ranks, sum: sums.into_iter().next(), ellipses: &grid.ellipses })
    }

    fn longest(&self) -> f64 {
        self.ranks.iter().map(|rank| rank.time).fold(NA, f64::max)
    }

    /// The number of ranks, or 0 if it is unknown. `hosts` is the count that the header gives, or
    /// 0.
    fn processes(&self, hosts: u64) -> u64 {
        let listed = self.ranks.iter().map(|rank| rank.rank as u64 + 1).max().unwrap_or(0);
        let shows_last_rank = self.sum.is_some() && !self.ellipses.contains(&self.ranks.len());
        let count = if hosts > 0 || shows_last_rank { hosts.max(listed) } else { 0 };
        let Some(sum) = self.sum.as_ref().filter(|_| !self.ranks.is_empty()) else { return count };
        // Both lists may have been shortened without a mark, which shows against the sum.
        let rows = self.ranks.len() as f64;
        let shown: f64 = self.ranks.iter().map(|rank| rank.time).sum();
        let lacks_rows = sum.time - shown > ROUNDING * sum.time + ROUNDING_SECONDS * rows;
        let falls_short =
            count as f64 <= rows || (count as f64) < (1.0 - MOST_SPREAD) * rows * sum.time / shown;
        if lacks_rows && falls_short {
            0
        } else {
            count
        }
    }

    /// Stores only the means, for a table that someone shortened. The ranks that are shown may not
    /// be typical, but the `*` row sums all ranks.
    fn store_means(&self, processes: u64, run: &mut Run) {
        let Some(sum) = self.sum.as_ref().filter(|_| processes > 0) else {
            return run.set_mean_times(NA, NA, NA);
        };
        let (time, mpi_time) = (sum.time / processes as f64, sum.mpi_time / processes as f64);
        let is_typical = (self.longest() - time).abs() <= ROUNDING * time + ROUNDING_SECONDS;
        run.set_mean_times(if is_typical { self.longest().max(time) } else { NA }, time, mpi_time);
        run.caveat(
            Topic::Span,
            "Rows of MPI Time were left out, so only the ranks' means are known.",
        );
    }
}

fn statistic(grid: &Grid, row: &str, column: &str) -> Option<f64> {
    let labels = grid.labels()?;
    let index =
        labels.codes.iter().position(|&code| labels.names.as_slice()[code as usize] == row)?;
    Some(grid.reals(column)?[index])
}
