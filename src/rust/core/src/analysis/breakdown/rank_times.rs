//! How each rank of a trace spent the time between `MPI_Init` and `MPI_Finalize`.

use crate::analysis::index::call_tree::Activity;
use crate::analysis::index::places::{PlaceId, Places};
use crate::analysis::index::segments::Segments;
use crate::analysis::index::trace::Trace;
use crate::base::statistics::Tally;
use crate::base::table::Table;
use crate::model::{RankTime, RankTimes};

/// The ranks' times, and the MPI time by rank and routine.
pub fn rank_times<'a>(
    trace: &Trace,
    places: Places,
    segments: &Segments,
) -> (RankTimes<'a>, Table) {
    struct RoutineTime {
        rank: i32,
        routine: i32,
        time: f64,
    }
    let (mut ranks, mut routines) = (RankTimes::default(), Vec::new());
    let (mut by_place, mut by_routine) =
        (Tally::<PlaceId>::new(places.len()), Tally::<u32>::new(trace.states.names.len()));
    for &main in &trace.mains {
        let (thread, timeline) = (&trace.threads[main], &segments.timelines[main]);
        (0..timeline.len())
            .for_each(|segment| by_place.add(timeline.places[segment], timeline.length(segment)));
        let (mut mpi_time, mut profiler_time) = (0.0, 0.0);
        by_place.drain(|place, time| match places.activity(place) {
            Activity::Profiler => profiler_time += time,
            activity if activity.is_mpi() => {
                mpi_time += time;
                by_routine.add(places.tree.paths.routine.codes[place] as u32, time);
            }
            _ => {}
        });
        let (rank, time, first) = (thread.rank, thread.end - thread.begin, routines.len());
        ranks.push(RankTime { rank, time, mpi_time, profiler_time, ..RankTime::default() });
        by_routine.drain(|routine, time| {
            routines.push(RoutineTime { rank, routine: routine as i32, time })
        });
        routines[first..].sort_unstable_by_key(|row| row.routine);
    }
    let routines = Table::of(&routines)
        .int("Rank", |row| row.rank)
        .coded("Routine", trace.states.names.to_vec(), |row| row.routine)
        .real("Time", |row| row.time);
    (ranks, routines.done())
}
