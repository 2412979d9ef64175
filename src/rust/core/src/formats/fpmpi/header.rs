//! The lines before the first table.

use crate::base::problems::Problem;
use crate::base::table::{Table, NA, NA_INT};
use crate::base::{Control, Result};
use crate::io::text::{decode, integer, number, refuse_decimal_commas, Line};
use crate::model::Run;
use std::iter::Peekable;

/// After `MPI_Init_thread` the start time is unset, and the wall time is the Unix time.
const LONGEST_RUN_SECONDS: f64 = 1e8;

#[derive(Default)]
pub struct Header {
    /// Without this option the routines that carry data are not measured.
    pub enabled: bool,
}

struct Timing {
    clock: String,
    /// Mean, minimum and maximum, then the ranks of the last two.
    values: [f64; 5],
}

pub fn read<'a>(
    lines: &mut Peekable<impl Iterator<Item = Line<'a>>>,
    run: &mut Run,
    control: &Control,
) -> Result<Header> {
    let mut header = Header { enabled: true };
    let mut timings = Vec::new();
    let mut memory = Vec::new();
    while let Some(line) = lines.next_if(|line| !super::phases::ends_header(line)) {
        control.check()?;
        if !line.terminated {
            break;
        }
        let text = decode(line.trimmed());
        if let Some((_, version)) = text.split_once("(FPMPI2 Version") {
            run.detail("version", version.trim_matches([' ', ')']));
        }
        let Some((key, value)) = text.split_once(':') else { continue };
        let (key, value) = (key.trim(), value.trim());
        let mut read = true;
        match key {
            "Options" => {
                header.enabled = value.contains("FPMPI enabled");
                run.detail("options", value.trim_end_matches(','));
            }
            "Command" => run.detail("command", value),
            "Date" => run.date = Some(value.to_owned()),
            "Processes" => {
                let count = integer(value.as_bytes()).filter(|&count| count > 0);
                run.processes =
                    count.map(|count| control.checked_processes(count as u64)).transpose()?;
                read = count.is_some();
            }
            "Execute time" => read = numbers(value).map(|[time]| run.time = time).is_some(),
            "wall-clock" | "user" | "sys" => {
                read = numbers(value)
                    .map(|values| timings.push(Timing { clock: key.into(), values }))
                    .is_some();
            }
            _ if key.starts_with("Memory Usage Stats") => {
                read = numbers(value).map(|kb| memory.push(kb)).is_some()
            }
            _ => {}
        }
        if !read {
            refuse_decimal_commas(&line)?;
            run.problems.add(
                Problem::Skipped,
                line.place(),
                format!("{} could not be read.", line.excerpt()),
            );
        }
    }
    doubt(&header, run);
    store(&timings, &memory, run);
    Ok(header)
}

fn numbers<const N: usize>(text: &str) -> Option<[f64; N]> {
    let words = text.split([' ', '\t', '/']).filter(|word| !word.is_empty() && *word != "sec");
    words.map(|word| number(word.as_bytes())).collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn doubt(header: &Header, run: &mut Run) {
    let place = || crate::base::FilePosition::Named("header".into());
    if run.time.is_nan() {
        run.problems.add(Problem::Corrupt, place(), "The execute time is missing.");
    } else if run.time <= 0.0 || run.time > LONGEST_RUN_SECONDS {
        let message = format!(
            "The execute time, {} s, cannot be right, so `time` is NA. fpMPI misses the start of a program \
             that calls MPI_Init_thread.",
            run.time
        );
        run.problems.add(Problem::Doubtful, place(), message);
        run.time = NA;
    }
    if !header.enabled {
        let message =
            "fpMPI was switched off at the end of the run. Calls that carry data are not counted \
                       while it is off, so they may be missing.";
        run.problems.add(Problem::Doubtful, place(), message);
    }
}

fn store(timings: &[Timing], memory: &[[f64; 2]], run: &mut Run) {
    let rank = |value: f64| if value >= 0.0 { value as i32 } else { NA_INT };
    let table = Table::of(timings)
        .text("Clock", |t| &t.clock)
        .real("Mean", |t| t.values[0])
        .real("Min", |t| t.values[1])
        .real("Max", |t| t.values[2])
        .int("Min.Rank", |t| rank(t.values[3]))
        .int("Max.Rank", |t| rank(t.values[4]));
    run.table("timing", table.done());
    // Builds that read /proc have no CPU times, and print pages under the label KB.
    let unit = if timings.iter().any(|timing| timing.clock == "user") { "KB" } else { "pages" };
    let table =
        Table::of(memory).real("Min", |m| m[0]).real("Max", |m| m[1]).text("Unit", |_| unit);
    run.table("memory", table.done());
}
