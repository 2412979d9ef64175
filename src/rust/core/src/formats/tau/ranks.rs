//! Each rank's time between `MPI_Init` and `MPI_Finalize`.

use super::frame::per_second;
use super::profile::{Function, Profile, RowKind};
use crate::base::table::{NA, NA_INT};
use crate::model::mpi::Role;
use crate::model::Run;
use crate::model::{RankTime, Topic};
use rustc_hash::FxHashMap;

/// Above this share of a rank's time, calls that cannot be placed are worth a warning.
const NOTABLE_SHARE: f64 = 0.05;

/// `MPI_Send` for the `MPI_Send()` of a call path.
fn bare(name: &str) -> &str {
    name.split_once("()").map_or(name, |(call, _)| call)
}

fn bounds_span(name: &str) -> bool {
    matches!(Role::of(bare(name)), Role::Init | Role::Finalize)
}

/// The exclusive time of what ran inside `MPI_Init` or `MPI_Finalize`, if call paths show it.
pub fn calls_outside_span(profile: &Profile) -> FxHashMap<&str, f64> {
    let mut times = FxHashMap::default();
    for path in profile.functions.iter().filter(|function| function.kind == RowKind::CallPath) {
        if let Some((callers, callee)) = path.name.rsplit_once(" => ") {
            if callers.split(" => ").any(bounds_span) {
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
    let (time, mpi_time) = (time / per_second(profile), mpi_time / per_second(profile));
    (RankTime { rank: profile.thread.rank, time, mpi_time, ..RankTime::default() }, is_doubtful)
}

pub fn store(threads: &[&Profile], run: &mut Run) {
    let by_rank = || threads.chunk_by(|a, b| a.thread.rank == b.thread.rank);
    run.time = by_rank().map(|own| own[0].elapsed() / per_second(own[0])).fold(NA, f64::max);
    let (ranks, doubts): (Vec<RankTime>, Vec<bool>) = by_rank()
        .map(|own| *own.iter().find(|profile| profile.calls_mpi()).unwrap_or(&own[0]))
        // Without its main thread, a helper thread would pass for the rank.
        .filter(|profile| profile.calls_mpi() || profile.thread.thread == 0)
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
