//! Each rank's time between `MPI_Init` and `MPI_Finalize`.

use super::function::{Function, RowKind};
use super::label::ARROW;
use super::profile::{bare, bounds_span, Profile};
use crate::base::problems::Problem;
use crate::base::table::{NA, NA_INT};
use crate::base::FilePosition;
use crate::model::{RankTime, Run, Topic};
use rustc_hash::FxHashMap;

/// Above this share of a rank's time, calls that cannot be placed are worth a warning.
const NOTABLE_SHARE: f64 = 0.05;

/// The exclusive time of what ran inside `MPI_Init` or `MPI_Finalize`, if call paths show it.
fn calls_outside_span(profile: &Profile) -> FxHashMap<&str, f64> {
    let mut times = FxHashMap::default();
    for path in profile.functions.iter().filter(|function| function.kind == RowKind::CallPath) {
        if let Some((callers, callee)) = path.name.rsplit_once(ARROW) {
            // Samples repeat the time of their timer.
            if callers.split(ARROW).any(bounds_span) && !callers.contains("[CONTEXT]") {
                *times.entry(bare(callee)).or_default() += path.exclusive;
            }
        }
    }
    times
}

/// The rank's times, and whether much of its MPI time may lie outside the span.
fn measure(profile: &Profile) -> (RankTime<'static>, bool) {
    let (bounds, calls): (Vec<&Function>, Vec<&Function>) =
        profile.plain().filter(|f| f.is_mpi).partition(|f| bounds_span(&f.name));
    let time = profile.elapsed() - bounds.iter().map(|f| f.inclusive).sum::<f64>();
    let mut outside = calls_outside_span(profile);
    let nested: f64 = bounds.iter().map(|f| f.inclusive - f.exclusive).sum();
    let is_doubtful = nested - outside.values().sum::<f64>() > NOTABLE_SHARE * time;
    let inside = |call: &&Function| call.exclusive - outside.remove(&*call.name).unwrap_or(0.0);
    let mpi_time: f64 = calls.iter().map(inside).sum();
    let mpi_time = if mpi_time > time { time } else { mpi_time };
    let (time, mpi_time) = (time / profile.per_second(), mpi_time / profile.per_second());
    (RankTime { rank: profile.thread.rank, time, mpi_time, ..RankTime::default() }, is_doubtful)
}

pub fn store(threads: &[&Profile], run: &mut Run) {
    let by_rank = || threads.chunk_by(|a, b| a.thread.rank == b.thread.rank);
    // Without its main thread, a worker would pass for the rank.
    let (whole, headless): (Vec<_>, Vec<_>) = by_rank().partition(|own| own[0].thread.thread <= 0);
    let timed = if whole.is_empty() { &headless } else { &whole };
    run.time = timed.iter().map(|own| own[0].elapsed() / own[0].per_second()).fold(NA, f64::max);
    for own in headless.iter().filter(|_| run.processes.is_some()) {
        let message = "Its main thread has no profile, so it is left out of the ranks' times.";
        run.problems.add(
            Problem::MissingRanks,
            FilePosition::Named(format!("rank {}", own[0].thread.rank)),
            message,
        );
    }
    let (ranks, doubts): (Vec<RankTime>, Vec<bool>) = whole
        .into_iter()
        .map(|own| *own.iter().find(|p| p.calls_mpi() || p.lost_functions).unwrap_or(&own[0]))
        .filter(|profile| !profile.lost_functions && profile.thread.rank != NA_INT)
        .map(measure)
        .unzip();
    run.model.ranks = Some(ranks.into_iter().collect());
    let message =
        "MPI_Init and MPI_Finalize are left out, but a TAU profile cannot leave out what \
                   comes before and after them.";
    run.note(Topic::Span, message);
    if doubts.contains(&true) {
        let message = "Calls made inside MPI_Init or MPI_Finalize may count as MPI time. Record \
                       with TAU_CALLPATH=1 to tell them apart.";
        run.caveat(Topic::Span, message);
    }
}
