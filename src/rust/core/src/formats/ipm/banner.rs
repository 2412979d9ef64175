//! From the banner's blocks to a run.

use super::blocks::{Blocks, Row};
use super::calls::{self, is_file_call, is_mpi, Call, UNLISTED};
use super::describe_span;
use crate::base::table::{Table, NA, NA_INT};
use crate::base::{Control, Error, FilePosition, Result};
use crate::io::text::{number, Report};
use crate::model::{Run, Topic};

/// The newer layout prints seconds with two decimals.
const ROUNDING_SECONDS: f64 = 0.005;
/// The table of `ipm_parse` leaves out the routines that took next to nothing.
const DROPPED_SHARE: f64 = 0.005;

/// Two bounds that differ by less than this share give a value.
const CLOSE_SHARE: f64 = 0.01;

impl Blocks {
    fn head_number(&self, key: &str) -> Option<f64> {
        let first = self.head.get(key)?.split_whitespace().next()?;
        number(first.as_bytes()).filter(|&number| number >= 0.0)
    }

    /// The total, mean, least and most over the ranks, for the whole run.
    fn statistic(&self, name: &str) -> Option<[f64; 4]> {
        let is_wanted = |row: &&Row| row.region.is_none() && row.name.eq_ignore_ascii_case(name);
        self.statistics.iter().find(is_wanted).map(|row| row.numbers)
    }

    fn total(&self, name: &str) -> Option<f64> {
        self.statistic(name).map(|[total, ..]| total).filter(|&total| total >= 0.0)
    }

    /// The busiest rank's time outside MPI. The banner does not say which rank has each extreme, so
    /// this is known only if the wall-clock times or the MPI times are nearly equal.
    fn most_outside_mpi(&self) -> Option<f64> {
        let [_, _, least_wall, most_wall] = self.statistic("wallclock")?;
        let [_, _, least_mpi, most_mpi] = self.statistic("mpi")?;
        let at_least = (least_wall - least_mpi).max(most_wall - most_mpi);
        let has_file_calls = self.calls.iter().any(|row| is_file_call(&row.name));
        (at_least >= (1.0 - CLOSE_SHARE) * (most_wall - least_mpi) && !has_file_calls)
            .then_some(at_least)
    }
}

pub fn read(report: &Report, control: &Control, run: &mut Run) -> Result<()> {
    let blocks = Blocks::parse(report, control, &mut run.problems)?;
    let Some(ranks) = blocks.head_number("mpi_tasks").filter(|&ranks| ranks >= 1.0) else {
        return Err(Error::parse(
            FilePosition::Line(report.first_line),
            "a banner's head, with mpi_tasks",
        ));
    };
    run.processes = Some(control.checked_processes(ranks as u64)?);
    run.time = blocks.head_number("wallclock").unwrap_or(NA);
    describe(&blocks, run);

    // A terse banner of the older layout has only MPI's share of the ranks' time, at its longest.
    let share = blocks.head_number("%comm").filter(|_| blocks.is_old());
    let mpi_time = blocks.total("mpi").or(share.map(|percent| percent / 100.0 * ranks * run.time));
    let listed = blocks.calls.iter().filter(|row| row.region.is_none());
    let mut rows: Vec<Call> =
        listed.map(|row| call(&row.name, row.numbers[0], row.numbers[1])).collect();
    rows.extend(mpi_time.and_then(|time| unlisted(&blocks, &rows, time)));
    calls::store(&rows, run);

    let file_time: f64 =
        rows.iter().filter(|row| is_file_call(row.routine)).map(|row| row.time).sum();
    let wall_time = blocks.total("wallclock").unwrap_or(NA);
    if wall_time.is_nan() {
        run.note(
            Topic::Span,
            "The banner lacks the ranks' mean time. Set IPM_REPORT=full, or read the log.",
        );
    }
    run.set_mean_times(run.time, wall_time / ranks, (mpi_time.unwrap_or(NA) + file_time) / ranks);
    if let Some((means, busiest)) = run.model.ranks.as_mut().zip(blocks.most_outside_mpi()) {
        means.busiest = vec![busiest].into();
    }
    store_tables(&blocks, run);
    Ok(())
}

fn call(routine: &str, time: f64, calls: f64) -> Call<'_> {
    Call { routine, rank: NA_INT, region: None, calls, time, bytes: NA }
}

/// The MPI time that the table lacks, unless rounding explains it.
fn unlisted(blocks: &Blocks, rows: &[Call], mpi_time: f64) -> Option<Call<'static>> {
    let counted = || rows.iter().filter(|row| is_mpi(row.routine) && !is_file_call(row.routine));
    let time = mpi_time - counted().map(|row| row.time).sum::<f64>();
    let calls =
        blocks.total("#calls MPI").unwrap_or(NA) - counted().map(|row| row.calls).sum::<f64>();
    let rounding = if blocks.is_old() { 0.0 } else { ROUNDING_SECONDS * (rows.len() + 1) as f64 };
    let is_notable = rows.is_empty() || time > rounding.max(DROPPED_SHARE * mpi_time);
    is_notable.then(|| call(UNLISTED, time, if calls > 0.0 { calls } else { NA }))
}

fn describe(blocks: &Blocks, run: &mut Run) {
    run.date = blocks.head.get("start").cloned();
    run.detail("version", &blocks.version);
    if let Some(command) = blocks.head.get("command") {
        let states = ["(completed)", "(running)", "(unknown)"];
        let bare = states.iter().find_map(|state| command.strip_suffix(state));
        run.detail("command", bare.unwrap_or(command).trim_end());
    }
    describe_span(&blocks.version, run);
    if !blocks.is_old() {
        let message =
            "IPM's banner rounds times to a hundredth of a second. Its XML log has more digits.";
        run.note(Topic::Routines, message);
    }
}

fn store_tables(blocks: &Blocks, run: &mut Run) {
    let mut store = |table: &str, rows: &[Row], name: &str, columns: [&str; 4]| {
        let mut built = Table::of(rows);
        if name != "Region" {
            built = built.optional_text("Region", |row| row.region.as_ref());
        }
        built = built.text(name, |row| &row.name);
        for (position, column) in columns.into_iter().enumerate() {
            built = built.real(column, |row| row.numbers[position]);
        }
        run.table(table, built.done());
    };
    store("statistics", &blocks.statistics, "Statistic", ["Total", "Mean", "Min", "Max"]);
    store("calls", &blocks.calls, "Routine", ["Time", "Calls", "Percent.MPI", "Percent.Wall"]);
    store("region_means", &blocks.regions, "Region", ["Ranks", "Wall", "MPI", "Gflops"]);
}
