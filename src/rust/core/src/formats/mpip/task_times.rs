//! Application and MPI time: per rank in verbose reports, as statistics in concise ones.

use super::cells::{Cells, Words, ALL_RANKS};
use super::grid::{skip, Grid};
use super::header::Header;
use super::sections::Sections;
use crate::base::problems::{Problem, Problems};
use crate::base::table::{NA, NA_INT};
use crate::base::{Control, Result};
use crate::io::text::{number, refuse_decimal_commas, words, Line};
use crate::model::RankTime;
use crate::model::Run;
use rustc_hash::FxHashMap;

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
        if let Some((ranks, total)) = sections.grid("mpi_time").and_then(rank_times) {
            let listed = ranks.iter().map(|rank| rank.rank as u64 + 1).max().unwrap_or(0);
            if processes > 0 || total.is_some() {
                processes = processes.max(listed);
            }
            times.mpi_by_rank = ranks.iter().map(|rank| (rank.rank, rank.mpi_time)).collect();
            times.mpi_total = total.unwrap_or(NA);
            if times.mpi_by_rank.len() as u64 == processes && ranks.len() as u64 == processes {
                run.time = ranks.iter().map(|rank| rank.time).fold(NA, f64::max);
            } else if !sections.is_cut("mpi_time") {
                let message = format!("MPI Time has {} rows for {processes} ranks.", ranks.len());
                run.problems.add(Problem::MissingRanks, sections.place("mpi_time"), message);
            }
            run.model.ranks = Some(ranks.into_iter().collect());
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
        } else if sections.complete {
            run.problems.add(
                Problem::Corrupt,
                crate::base::Place::Whole,
                "The report has no table of task times.",
            );
        }
        run.processes = Some(control.checked_processes(processes)?).filter(|&count| count > 0);
        Ok(times)
    }
}

/// The ranks' rows, and the MPI time of the `*` row.
fn rank_times(grid: &Grid) -> Option<(Vec<RankTime<'static>>, Option<f64>)> {
    let (tasks, app, mpi) = (grid.ints("Task")?, grid.reals("AppTime")?, grid.reals("MPITime")?);
    let rows = (0..grid.rows).map(|i| RankTime {
        rank: tasks[i],
        time: app[i],
        mpi_time: mpi[i],
        ..RankTime::default()
    });
    let (sums, ranks): (Vec<_>, Vec<_>) = rows.partition(|row| row.rank == ALL_RANKS);
    Some((ranks, sums.first().map(|sum| sum.mpi_time)))
}

fn statistic(grid: &Grid, row: &str, column: &str) -> Option<f64> {
    let labels = grid.labels()?;
    let index =
        labels.codes.iter().position(|&code| labels.names.as_slice()[code as usize] == row)?;
    Some(grid.reals(column)?[index])
}

/// `Task Time Statistics` leaves its empty cells blank, so the label says which ones a row has.
pub fn parse_concise<'a>(
    lines: impl Iterator<Item = Line<'a>>,
    problems: &mut Problems,
) -> Result<Grid> {
    let mut labels = Words::default();
    let mut rows: Vec<[f64; 5]> = Vec::new();
    for line in lines {
        let mut words = words(line.raw);
        let label = words.next().unwrap_or(b"");
        let values: Vec<f64> = words.map(number).collect::<Option<_>>().unwrap_or_default();
        rows.push(match (label, &values[..]) {
            (b"AppTime", _) => continue,
            (b"Max" | b"Min", &[app, mpi, app_task, mpi_task]) => {
                [app, mpi, NA, app_task, mpi_task]
            }
            (b"Mean" | b"Stddev", &[app, mpi]) => [app, mpi, NA, NA, NA],
            (b"Aggregate", &[app, mpi, share]) => [app, mpi, share, NA, NA],
            _ => {
                if matches!(label, b"Max" | b"Min" | b"Mean" | b"Stddev" | b"Aggregate") {
                    refuse_decimal_commas(&line)?;
                }
                skip(&line, problems);
                continue;
            }
        });
        labels.push(label);
    }
    let reals = |column: usize| Cells::Reals(rows.iter().map(|row| row[column]).collect());
    let rank = |value: f64| if value.is_nan() { NA_INT } else { value as i32 };
    let ranks = |column: usize| Cells::Ints(rows.iter().map(|row| rank(row[column])).collect());
    let names =
        ["Statistic", "AppTime", "MPITime", "MPI.", "App.Task", "MPI.Task"].map(String::from);
    let cells = [Cells::Words(labels), reals(0), reals(1), reals(2), ranks(3), ranks(4)];
    Ok(Grid { columns: names.into_iter().zip(cells).collect(), rows: rows.len(), lost_rows: false })
}
