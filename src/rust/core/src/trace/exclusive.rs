//! Exclusive time: each instant of a thread belongs to the latest-started closed state over it.

use crate::table::NA;

/// Visits the stretches that each state owns, in time order, as state, from and to. The states
/// are those of one thread, ordered by start. Those with an unknown end own nothing.
#[inline]
pub fn for_each_stretch(start: &[f64], end: &[f64], mut visit: impl FnMut(usize, f64, f64)) {
    let mut covering: Vec<usize> = Vec::new();
    let mut now = f64::NEG_INFINITY;
    let closed = (0..start.len()).filter(|&i| start[i] < end[i]).map(|i| (Some(i), start[i]));
    for (state, next_start) in closed.chain([(None, f64::INFINITY)]) {
        while let Some(&owner) = covering.last() {
            let until = if end[owner] < next_start { end[owner] } else { next_start };
            if until > now {
                visit(owner, now, until);
                now = until;
            }
            if end[owner] > next_start {
                break;
            }
            covering.pop();
        }
        covering.extend(state);
        now = if next_start > now { next_start } else { now };
    }
}

pub fn exclusive_times(start: &[f64], end: &[f64]) -> Vec<f64> {
    let mut times: Vec<f64> =
        start.iter().zip(end).map(|(s, e)| if (e - s).is_nan() { NA } else { 0.0 }).collect();
    for_each_stretch(start, end, |state, from, to| times[state] += to - from);
    times
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_and_crossing_states_share_the_time() {
        let times = exclusive_times(&[0.0, 1.0, 2.0, 8.0, 9.0], &[10.0, 4.0, 6.0, 12.0, NA]);
        assert_eq!(times[..4], [3.0, 1.0, 4.0, 4.0]);
        assert!(times[4].is_nan());
    }
}
