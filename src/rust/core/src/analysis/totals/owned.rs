//! The part of each thread's time that a portion owns.

use crate::analysis::index::segments::{Course, Stretches};
use crate::analysis::index::trace::NONE;
use crate::analysis::Study;
use crate::base::table::Group;
use crate::base::Result;
use rustc_hash::FxHashMap;

/// An MPI call's time goes with the call, and all other time with the portion in whose span it
/// first lies. The stretches that are not the portion's get the place `unexplained`.
pub fn stretches(
    study: &Study,
    owns_state: &[bool],
    counted_until: &FxHashMap<i32, f64>,
) -> Result<Stretches> {
    let (all, states, nowhere) =
        (study.stretches()?, &study.trace.states, study.places()?.unexplained());
    let own = |(course, thread): (&Course, &crate::analysis::index::trace::Thread)| {
        let from = counted_until.get(&thread.rank).copied().unwrap_or(f64::NEG_INFINITY);
        let mut own = Course {
            edges: course.edges.clone(),
            places: course.places.clone(),
            states: course.states.clone(),
        };
        let is_call = |state: u32| state != NONE && states.is_in(state as usize, Group::Mpi);
        let split = course.edges.partition_point(|&edge| edge < from);
        if (1..course.edges.len()).contains(&split) && course.edges[split] > from {
            own.edges.insert(split, from);
            own.places.insert(split, course.places[split - 1]);
            own.states.insert(split, course.states[split - 1]);
        }
        for (stretch, (place, &state)) in own.places.iter_mut().zip(&own.states).enumerate() {
            if !(if is_call(state) { owns_state[state as usize] } else { stretch >= split }) {
                *place = nowhere;
            }
        }
        own
    };
    let courses = all.courses.iter().zip(&study.trace.threads).map(own).collect();
    Ok(Stretches { courses, gaps: all.gaps.clone() })
}
