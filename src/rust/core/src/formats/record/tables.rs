//! What a recording tells beside its trace: facts, the threads' use of their cores, source lines,
//! and what was lost.

use super::clocks;
use super::rank::{RankOutcome, Recording, ThreadOutcome};
use super::survey::RankSurvey;
use crate::base::problems::{Problem, Problems};
use crate::base::table::{Column, Table, NA, NA_INT};
use crate::base::FilePosition;
use crate::formats::date::utc_date;
use crate::model::{CoreSpeed, Run, Trait};
use std::collections::BTreeMap;

fn seconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e9
}

/// The numbers of the bits that are set, as in `0-3,8`.
fn core_list(mask: &[u8]) -> Option<String> {
    let cores: Vec<usize> =
        (0..8 * mask.len()).filter(|core| mask[core / 8] >> (core % 8) & 1 == 1).collect();
    let words = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    let runs: Vec<String> = cores.chunk_by(|a, b| a + 1 == *b).map(words).collect();
    (!runs.is_empty()).then(|| runs.join(","))
}

pub fn store(Recording { surveys, stacks, .. }: Recording, ranks: &[RankOutcome], run: &mut Run) {
    run.date = clocks::origin(surveys).and_then(|wall| utc_date(wall / 1_000_000_000));
    if let Some(command) = surveys[0].fact("command") {
        run.detail("command", command.trim_end_matches('\0').replace('\0', " "));
    }
    surveys[0].fact("mpi").into_iter().for_each(|library| run.detail("mpi", library));
    let mut hosts = vec![None; run.processes.unwrap_or(0) as usize];
    surveys.iter().for_each(|survey| hosts[survey.rank() as usize] = survey.fact("host"));
    run.detail_column("hosts", Column::texts(hosts));
    store_threads(ranks, run);

    let mut by_line: BTreeMap<(i32, usize), f64> = BTreeMap::new();
    for (rank, thread) in
        ranks.iter().flat_map(|own| own.threads.iter().map(|thread| (own.rank, thread)))
    {
        thread
            .by_line
            .iter()
            .for_each(|(&line, &time)| *by_line.entry((rank, line)).or_default() += seconds(time));
    }
    let lines: Vec<_> =
        by_line.into_iter().map(|((rank, line), time)| (rank, &stacks.lines[line], time)).collect();
    let lines = Table::of(&lines)
        .text("Routine", |(_, line, _)| &line.function)
        .optional_text("File", |(_, line, _)| line.file.as_ref())
        .int("Line", |(_, line, _)| line.line.unwrap_or(NA_INT))
        .int("Rank", |&(rank, ..)| rank)
        .real("Time", |&(.., time)| time);
    run.table("lines", lines.done());
    store_traits(ranks, run);
}

fn store_traits(ranks: &[RankOutcome], run: &mut Run) {
    /// The kernel looks at a thread's CPU clock once a tick, which is mostly every 4 ms.
    const USUAL_PERIOD: f64 = 0.004;
    const SHORTEST_PERIOD: f64 = 0.002;
    const LONGEST_PERIOD: f64 = 0.01;
    let mains = || ranks.iter().filter_map(|own| own.threads.first());
    let sum = |value: fn(&ThreadOutcome) -> u64| mains().map(|own| value(own) as f64).sum::<f64>();
    let (samples, computing) = (sum(|own| own.usage.samples), sum(|own| own.usage.computing) / 1e9);
    let sample_seconds = (computing / samples).clamp(SHORTEST_PERIOD, LONGEST_PERIOD);
    let queued =
        mains().map(|own| own.usage.queued as f64 / own.usage.time as f64).fold(NA, f64::max);
    let sample_seconds = if samples > 0.0 { sample_seconds } else { USUAL_PERIOD };
    let traits =
        Trait { is_complete: true, sample_seconds, queued_share: queued, ..Trait::default() };
    run.model.traits = [traits].into_iter().collect();
}

fn store_threads(ranks: &[RankOutcome], run: &mut Run) {
    struct Row<'a> {
        survey: &'a RankSurvey,
        number: i32,
        cores: &'a [u8],
        outcome: &'a ThreadOutcome,
    }
    let mut rows = Vec::new();
    for rank @ &RankOutcome { survey, .. } in ranks {
        let numbers = i32::from(!survey.threads.contains_key(&0))..;
        for (number, (thread, outcome)) in numbers.zip(survey.threads.values().zip(&rank.threads)) {
            rows.push(Row { survey, number, cores: &thread.cores, outcome });
        }
    }
    for &Row { survey, number: thread, outcome, .. } in &rows {
        for (time, speed) in outcome.speeds.readings() {
            run.model.core_speeds.push(CoreSpeed { rank: survey.rank(), thread, time, speed });
        }
    }
    let threads = Table::of(&rows)
        .int("Rank", |row| row.survey.rank())
        .int("Thread", |row| row.number)
        .optional_text("Host", |row| row.survey.fact("host"))
        .optional_text("Cores", |row| core_list(row.cores))
        .real("Time", |row| seconds(row.outcome.usage.time))
        .real("CPU.Time", |row| seconds(row.outcome.usage.cpu))
        .real("Queued.Time", |row| seconds(row.outcome.usage.queued))
        .real("Blocked.Time", |row| if row.number == 0 { seconds(row.outcome.blocked) } else { NA })
        .real("Samples", |row| row.outcome.usage.samples as f64)
        .real("Core.Speed", |row| row.outcome.speeds.mean());
    run.table("threads", threads.done());
}

/// Call it before the run is assembled, since the builder's messages depend on what was lost.
pub fn report_losses(ranks: &[RankOutcome], problems: &mut Problems) {
    for rank @ &RankOutcome { survey, .. } in ranks {
        let file = || FilePosition::Named(survey.name.clone());
        let unreadable = rank.threads.iter().find_map(|thread| thread.unreadable_at);
        let (problem, message) = match (survey.header.error, survey.has_finalized, unreadable) {
            (0, Some(true), None) => continue,
            (0, Some(_), Some(byte)) => {
                (Problem::Corrupt, format!("It is damaged at byte {byte}, so the rest of that thread was left out."))
            }
            (0, Some(false), None) => {
                (Problem::CutShort, format!("Rank {} exited without MPI_Finalize.", rank.rank))
            }
            (0, None, _) => (
                Problem::CutShort,
                format!("Rank {} stops before its end: it crashed or was killed, or its file is cut short.", rank.rank),
            ),
            (error, ..) => (
                Problem::CutShort,
                format!(
                    "The recorder could not write on, so the rest of rank {} is missing: {}.",
                    rank.rank,
                    std::io::Error::from_raw_os_error(error as i32)
                ),
            ),
        };
        problems.add(problem, file(), message);
    }
}
