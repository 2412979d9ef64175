//! Exclusive time: each instant of a thread belongs to the latest-started closed state over it.

use crate::base::table::NA;

/// Visits the segments that each state owns, in time order, as state, from and to. The states
/// are those of one thread, ordered by start. Those with an unknown end own nothing.
#[inline]
pub fn for_each_segment(start: &[f64], end: &[f64], mut visit: impl FnMut(usize, f64, f64)) {
    // The latest-started state and its end are kept out of the stack, which most never enter.
    let mut covering: Vec<(usize, f64)> = Vec::new();
    let (mut owner, mut now) = (None::<(usize, f64)>, f64::NEG_INFINITY);
    let end = &end[..start.len()];
    for next in 0..=start.len() {
        let next_start = match start.get(next) {
            Some(&time) if time < end[next] => time,
            Some(_) => continue,
            None => f64::INFINITY,
        };
        while let Some((state, state_end)) = owner {
            let until = if state_end < next_start { state_end } else { next_start };
            if until > now {
                visit(state, now, until);
                now = until;
            }
            if state_end > next_start {
                covering.push((state, state_end));
                break;
            }
            owner = covering.pop();
        }
        owner = end.get(next).map(|&time| (next, time));
        now = if next_start > now { next_start } else { now };
    }
}

pub fn exclusive_times(start: &[f64], end: &[f64]) -> Vec<f64> {
    let mut times: Vec<f64> =
        start.iter().zip(end).map(|(s, e)| if (e - s).is_nan() { NA } else { 0.0 }).collect();
    for_each_segment(start, end, |state, from, to| times[state] += to - from);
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
