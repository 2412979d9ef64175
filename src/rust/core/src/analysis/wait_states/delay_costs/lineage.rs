//! Which waits each wait may be due to. This needs only the graph.

use super::points::{intervals, Intervals};
use crate::analysis::index::trace::{Trace, NONE};
use crate::analysis::wait_states::graph::Graph;
use crate::analysis::wait_states::waits::Waits;
use crate::base::statistics::merge_by_time;
use std::ops::Range;

pub struct Lineage {
    /// By wait.
    pub(super) intervals: Vec<Intervals>,
    /// Each wait with its thread. A wait comes after those that it is due to.
    pub(super) order: Vec<(u32, u32)>,
    /// By wait, the positions of the late thread's own waits.
    pub(super) inner: Vec<Range<u32>>,
}

impl Lineage {
    /// Only waits that come earlier in the order count as inner ones, whatever the clocks say.
    pub fn of(trace: &Trace, graph: &Graph, waits: &Waits) -> Self {
        let intervals = intervals(trace, graph, waits);
        let runs: Vec<Range<usize>> =
            trace.threads.iter().map(|thread| waits.among(&thread.rows)).collect();
        let mut reached: Vec<u32> = runs.iter().map(|run| run.start as u32).collect();
        let (mut order, mut inner) =
            (Vec::with_capacity(intervals.len()), vec![0..0; intervals.len()]);
        merge_by_time(
            &runs,
            |wait| waits.list[wait].end,
            |thread, wait| {
                let awaited = waits.list[wait].awaited;
                if awaited != NONE {
                    let end = intervals[wait].late_waits_end.min(reached[trace.thread_of(awaited)]);
                    inner[wait] = intervals[wait].late_from.next_wait.min(end)..end;
                }
                reached[thread] = wait as u32 + 1;
                order.push((wait as u32, thread as u32));
            },
        );
        Self { intervals, order, inner }
    }
}
