//! Explains a run that was stopped while its ranks stood in MPI calls.
//!
//! The ranks and whom each waits for form a graph. A circle in it is a deadlock: rank 0 receives
//! from rank 1, which receives from rank 0. Without a circle, the waits lead to the ranks that hold
//! the rest up, since those are outside MPI.

use super::evidence::Evidence;
use super::hypothesis::Rule;
use super::thresholds::STANDSTILL;
use crate::base::table::NA_INT;
use crate::model::schema::Rows;
use std::collections::{BTreeMap, BTreeSet};

/// The rule that fits, and the ranks to blame. `None` if the recording does not tell.
pub fn explain(evidence: &Evidence) -> Option<(Rule, Vec<i32>)> {
    let rows = &evidence.trace.model.standstills;
    let is_in_call = |row: usize| rows.routine.get(row).is_some();
    let outside: BTreeSet<i32> =
        (0..rows.len()).filter(|&row| !is_in_call(row)).map(|row| rows.rank[row]).collect();
    let stuck = (0..rows.len()).filter(|&row| rows.awaits[row] != NA_INT);
    let (mut awaits, mut awaited_outside) = (BTreeMap::<i32, Vec<i32>>::new(), BTreeSet::new());
    for row in stuck {
        awaited_outside.extend(outside.get(&rows.awaits[row]));
        // A receive from anyone can still be served by a rank that runs.
        if rows.seconds[row] >= STANDSTILL && (!rows.awaits_any[row] || outside.is_empty()) {
            awaits.entry(rows.rank[row]).or_default().push(rows.awaits[row]);
        }
    }
    let circle = in_circles(awaits);
    match (circle.is_empty(), awaited_outside.is_empty()) {
        (false, _) => Some((Rule::Deadlock, circle)),
        (true, false) => Some((Rule::Awaited, awaited_outside.into_iter().collect())),
        (true, true) => None,
    }
}

/// Takes away the ranks that wait for no other of them, or that none waits for, until none is left
/// to take.
fn in_circles(mut awaits: BTreeMap<i32, Vec<i32>>) -> Vec<i32> {
    loop {
        let waiting: BTreeSet<i32> = awaits.keys().copied().collect();
        let awaited: BTreeSet<i32> = awaits.values().flatten().copied().collect();
        awaits.retain(|rank, own| {
            awaited.contains(rank) && own.iter().any(|other| waiting.contains(other))
        });
        if awaits.len() == waiting.len() {
            return awaits.into_keys().collect();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_ranks_on_a_circle_are_deadlocked() {
        let graph =
            |edges: &[(i32, i32)]| edges.iter().map(|&(from, to)| (from, vec![to])).collect();
        assert_eq!(in_circles(graph(&[(0, 1), (1, 2), (2, 1), (3, 0)])), [1, 2]);
        assert!(in_circles(graph(&[(0, 1), (1, 2), (2, 3)])).is_empty());
    }
}
