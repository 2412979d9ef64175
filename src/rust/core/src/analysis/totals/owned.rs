//! The part of each thread's time that a chunk owns.

use crate::analysis::index::segments::{Segments, ThreadTimeline};
use crate::analysis::Study;
use crate::base::table::Group;
use crate::base::Result;
use crate::model::StateId;
use rustc_hash::FxHashMap;

/// An MPI call's time goes with the call, and all other time with the chunk in whose span it
/// first lies. The segments that are not the chunk's get the place `unexplained`.
pub fn segments(
    study: &Study,
    owns_state: &[bool],
    counted_until: &FxHashMap<i32, f64>,
) -> Result<Segments> {
    let (all, states, nowhere) =
        (study.segments()?, &study.trace.states, study.places()?.unexplained());
    let own = |(timeline, thread): (&ThreadTimeline, &crate::analysis::index::trace::Thread)| {
        let from = counted_until.get(&thread.rank).copied().unwrap_or(f64::NEG_INFINITY);
        let mut own = ThreadTimeline {
            edges: timeline.edges.clone(),
            places: timeline.places.clone(),
            states: timeline.states.clone(),
        };
        let is_call = |&state: &StateId| states.is_in(state, Group::Mpi);
        let split = timeline.edges.partition_point(|&edge| edge < from);
        if (1..timeline.edges.len()).contains(&split) && timeline.edges[split] > from {
            own.edges.insert(split, from);
            own.places.insert(split, timeline.places[split - 1]);
            own.states.insert(split, timeline.states[split - 1]);
        }
        for (segment, (place, &state)) in own.places.iter_mut().zip(&own.states).enumerate() {
            if !state.filter(is_call).map_or(segment >= split, |call| owns_state[call]) {
                *place = nowhere;
            }
        }
        own
    };
    let timelines = all.timelines.iter().zip(&study.trace.threads).map(own).collect();
    Ok(Segments { timelines, artificial: all.artificial.clone() })
}
