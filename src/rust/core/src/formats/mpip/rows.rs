//! Derives the data frame: a row for each call site and rank, and rows without a rank for what is
//! known only in total.

use super::cells::ALL_RANKS;
use super::grid::Grid;
use super::sections::Sections;
use super::task_times::TaskTimes;
use crate::base::problems::{Problem, Problems};
use crate::base::table::{Names, Table, NA, NA_INT};
use crate::base::{Control, Result};
use crate::model::mpi::Group;
use crate::model::Run;
use crate::model::Topic;
use rustc_hash::{FxHashMap, FxHashSet};

pub const TOP_ROWS: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    pub routine: i32,
    pub site: i32,
    pub rank: i32,
}

impl Key {
    pub fn in_total(self) -> Self {
        Self { rank: NA_INT, ..self }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Row {
    pub key: Key,
    pub calls: f64,
    pub time: f64,
    pub bytes: f64,
}

#[derive(Default)]
pub struct Rows {
    pub rows: Vec<Row>,
    pub routines: Names,
}

impl Rows {
    pub fn derive(
        sections: &Sections,
        times: &TaskTimes,
        control: &Control,
        problems: &mut Problems,
    ) -> Result<Self> {
        let mut rows = Self::default();
        if let Some(grid) = sections.grid("site_time") {
            rows.add_rank_rows(grid, times);
        } else if let Some(grid) = sections.grid("concise_time") {
            rows.add_concise_rows(grid);
        }
        control.check()?;
        let itemised =
            ["site_time", "concise_time"].iter().find(|name| sections.grid(name).is_some());
        if itemised.is_none() || !sections.is_whole {
            rows.add_top_rows(sections);
        }
        if itemised.is_none() && sections.is_whole {
            rows.add_unlisted(sections, times);
        }
        if let (Some(name), true) = (itemised, sections.is_whole) {
            rows.check_total(times, sections.place(name), problems);
        }
        rows.fill_counts_from_top(sections);
        Ok(rows)
    }

    /// The key of each row of a table that has a call and a site, and perhaps a rank.
    pub fn keys(&mut self, grid: &Grid) -> Option<Vec<Key>> {
        let (labels, sites, ranks) = (grid.labels()?, grid.ints("Site")?, grid.ints("Rank"));
        let code = |name: &String| self.routines.code(&format!("MPI_{name}"));
        let routines: Vec<i32> = labels.names.as_slice().iter().map(code).collect();
        let key = |i: usize| Key {
            routine: routines[labels.codes[i] as usize],
            site: sites[i],
            rank: ranks.map_or(NA_INT, |ranks| ranks[i]),
        };
        Some((0..grid.rows).map(key).collect())
    }

    /// A column of a table by key.
    pub fn lookup(&mut self, grid: Option<&Grid>, column: &str) -> Vec<(Key, f64)> {
        let pairs = grid.and_then(|grid| Some((self.keys(grid)?, grid.reals(column)?)));
        pairs.map_or(Vec::new(), |(keys, values)| {
            keys.into_iter().zip(values.iter().copied()).collect()
        })
    }

    /// Adds the rows of the table of times by rank. Each site ends with a `*` row for all ranks.
    /// Whatever that holds beyond the rows above it was hidden by mpiP's option `-t`, and gets a
    /// row without a rank.
    fn add_rank_rows(&mut self, grid: &Grid, times: &TaskTimes) -> Option<()> {
        let (keys, counts, means) = (self.keys(grid)?, grid.reals("Count")?, grid.reals("Mean")?);
        let shares = grid.reals("MPI.");
        let has_fixed_decimals =
            means.iter().all(|mean| (mean * 1e3 - (mean * 1e3).round()).abs() < 1e-6);
        let (mut site, mut shown_calls, mut shown_time) = (NA_INT, 0.0, 0.0);
        self.rows.reserve(keys.len());
        for (i, key) in keys.into_iter().enumerate() {
            if key.site != site {
                (site, shown_calls, shown_time) = (key.site, 0.0, 0.0);
            }
            let (calls, mut time) = (counts[i], counts[i] * means[i] / 1e3);
            if let Some(shares) = shares.filter(|_| has_fixed_decimals && means[i] < 0.01) {
                let base = if key.rank == ALL_RANKS {
                    Some(&times.mpi_total)
                } else {
                    times.mpi_by_rank.get(&key.rank)
                };
                time =
                    base.and_then(|&base| time_from_share(calls, shares[i], base)).unwrap_or(time);
            }
            if key.rank != ALL_RANKS {
                self.rows.push(Row { key, calls, time, bytes: NA });
                (shown_calls, shown_time) = (shown_calls + calls, shown_time + time);
                continue;
            }
            if calls > shown_calls {
                let time = (time - shown_time).max(0.0);
                self.rows.push(Row {
                    key: key.in_total(),
                    calls: calls - shown_calls,
                    time,
                    bytes: NA,
                });
            }
            site = NA_INT;
        }
        Some(())
    }

    fn add_concise_rows(&mut self, grid: &Grid) {
        let row = |(key, total): (Key, f64)| Row { key, calls: NA, time: total / 1e3, bytes: NA };
        let rows: Vec<Row> = self.concise_totals(Some(grid)).into_iter().map(row).collect();
        self.rows.extend(rows);
    }

    pub fn concise_totals(&mut self, grid: Option<&Grid>) -> Vec<(Key, f64)> {
        let tasks = grid.and_then(|grid| grid.ints("Tasks")).unwrap_or(&[]);
        let means = self.lookup(grid, "Mean").into_iter().zip(tasks);
        means.map(|((key, mean), &tasks)| (key, mean * f64::from(tasks))).collect()
    }

    /// Adds the sites that only the tables of the top twenty name.
    fn add_top_rows(&mut self, sections: &Sections) {
        let itemised: FxHashSet<i32> = self.rows.iter().map(|row| row.key.site).collect();
        let timed = self.lookup(sections.grid("top_time"), "Time");
        let untimed =
            self.lookup(sections.grid("top_sent"), "Total").into_iter().map(|(key, _)| (key, NA));
        let mut added = FxHashSet::default();
        for (key, milliseconds) in timed.into_iter().chain(untimed) {
            if !itemised.contains(&key.site) && added.insert(key) {
                self.rows.push(Row { key, calls: NA, time: milliseconds / 1e3, bytes: NA });
            }
        }
    }

    fn listed_time(&self) -> f64 {
        self.rows.iter().map(|row| row.time).filter(|time| !time.is_nan()).sum()
    }

    fn add_unlisted(&mut self, sections: &Sections, times: &TaskTimes) -> Option<()> {
        let top = sections.grid("top_time").filter(|grid| grid.rows >= TOP_ROWS)?;
        // The shares, to two decimals, tell a true remainder from the rounding of the times.
        let share = 100.0 - top.reals("MPI.")?.iter().sum::<f64>();
        let time = times.mpi_total - self.listed_time();
        if share > 0.005 * TOP_ROWS as f64 {
            let time = if time > 0.0 { time } else { times.mpi_total * share / 100.0 };
            let key = Key { routine: self.routines.code("(unlisted)"), site: NA_INT, rank: NA_INT };
            self.rows.push(Row { key, calls: NA, time, bytes: NA });
        }
        Some(())
    }

    /// Catches lines that went missing from the middle of a report.
    fn check_total(
        &self,
        times: &TaskTimes,
        place: crate::base::FilePosition,
        problems: &mut Problems,
    ) {
        let (listed, total) = (self.listed_time(), times.mpi_total);
        if (listed - total).abs() > 0.05 * total + 0.001 {
            let message = format!(
                "The call sites add up to {listed:.4} s, but the MPI time is {total:.4} s."
            );
            problems.add(Problem::Doubtful, place, message);
        }
    }

    fn fill_counts_from_top(&mut self, sections: &Sections) {
        let mut counts: FxHashMap<Key, f64> =
            self.lookup(sections.grid("top_sent"), "Count").into_iter().collect();
        counts.extend(self.lookup(sections.grid("top_time"), "Count"));
        for row in self.rows.iter_mut().filter(|row| row.calls.is_nan()) {
            row.calls = counts.get(&row.key).copied().unwrap_or(NA);
        }
    }

    pub fn store(self, run: &mut Run) {
        let message = "Sizes are each call site's mean per rank, not those of single messages.";
        run.caveat(Topic::Sizes, message);
        run.frame = Table::of(&self.rows)
            .coded("Routine", self.routines.into_vec(), |r| r.key.routine)
            .real("Calls", |r| r.calls)
            .real("Time", |r| r.time)
            .real("Data.Sent", |r| r.bytes)
            .int("Rank", |r| r.key.rank)
            .group(|_| Group::Mpi)
            .int("Site", |r| r.key.site)
            .done();
    }
}

/// The time of a row from its share of the MPI time, if that is much more exact than its mean. With
/// mpiP's option `-e`, a mean of a microsecond is printed with one digit or none.
fn time_from_share(calls: f64, percent: f64, mpi_time: f64) -> Option<f64> {
    let error_of_mean = calls * 0.5e-6;
    let error_of_share = mpi_time * 0.5e-4 + percent / 100.0 * 0.5e-3;
    (error_of_share * 10.0 < error_of_mean).then_some(mpi_time * percent / 100.0)
}
