//! Exclusive time by time bin and routine.

use crate::analysis::index::trace::Trace;
use crate::base::table::{Table, NA};
use crate::base::{Control, Result};
use crate::model::exclusive::for_each_segment;
use rustc_hash::FxHashMap;

pub fn by_bin(trace: &Trace, bins: usize, control: &Control) -> Result<Table> {
    let states = &trace.states;
    let closed = || (0..states.len()).filter(|&i| states.start[i] < states.end[i]);
    let first = closed().map(|i| states.start[i]).fold(NA, f64::min);
    let last = closed().map(|i| states.end[i]).fold(NA, f64::max);
    let bins = bins.max(1);
    let width = (last - first) / bins as f64;
    let edge = |bin: usize| if bin >= bins { last } else { first + width * bin as f64 };

    let mut times: FxHashMap<(usize, i32), f64> = FxHashMap::default();
    for lane in &states.lanes {
        control.check()?;
        let rows = lane.rows.clone();
        // Stretches come in time order, so the bin only moves on.
        let (mut bin, mut bin_end) = (0, edge(1));
        for_each_segment(
            &states.start[rows.clone()],
            &states.end[rows.clone()],
            |state, mut from, to| {
                while from < to {
                    if from >= bin_end && bin + 1 < bins {
                        let near = (((from - first) / width) as usize).saturating_sub(1);
                        bin = near.clamp(bin + 1, bins - 1);
                        bin_end = edge(bin + 1);
                        continue;
                    }
                    let until = if bin + 1 < bins { to.min(bin_end) } else { to };
                    *times.entry((bin, states.routine[rows.start + state])).or_default() +=
                        until - from;
                    from = until;
                }
            },
        );
    }
    let mut rows: Vec<_> = times.into_iter().collect();
    rows.sort_unstable_by_key(|(key, _)| *key);
    Ok(Table::of(&rows)
        .real("Start", |(key, _)| edge(key.0))
        .real("End", |(key, _)| edge(key.0 + 1))
        .coded("Routine", states.names.to_vec(), |(key, _)| key.1)
        .real("Time", |(_, time)| *time)
        .done())
}
