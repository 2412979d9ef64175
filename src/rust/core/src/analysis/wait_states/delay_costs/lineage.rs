//! Finds, for each wait, the earlier waits that may have passed their delay on to it.

use super::sync_points::{intervals, Intervals};
use crate::analysis::index::trace::{ThreadId, Trace};
use crate::analysis::wait_states::graph::Graph;
use crate::analysis::wait_states::waits::{WaitId, Waits};
use crate::base::statistics::merge_by_time;
use crate::base::{Control, Result};
use crate::model::Id;
use std::ops::Range;

/// A wait, and the thread that waited.
#[derive(Debug, Clone, Copy)]
pub struct Ordered {
    pub wait: WaitId,
    pub thread: ThreadId,
}

pub struct Lineage {
    /// The synchronisation intervals of each wait.
    pub(super) intervals: Vec<Intervals>,
    /// All waits, ordered so that each comes after its inner waits.
    pub(super) order: Vec<Ordered>,
    /// For each wait, the positions of its inner waits: those of the late thread in its interval.
    pub(super) inner: Vec<Range<u32>>,
}

impl Lineage {
    /// Only a wait that ends earlier can be an inner wait. So there is no cycle, even if the ranks'
    /// clocks disagree.
    pub fn of(trace: &Trace, graph: &Graph, waits: &Waits, control: &Control) -> Result<Self> {
        let intervals = intervals(trace, (graph, waits), control)?;
        let by_thread: Vec<Range<usize>> =
            trace.threads.iter().map(|thread| waits.among(&thread.rows)).collect();
        let mut reached: Vec<u32> = by_thread.iter().map(|waits| waits.start as u32).collect();
        let mut order = Vec::with_capacity(intervals.len());
        let mut inner = vec![0..0; intervals.len()];
        merge_by_time(
            &by_thread,
            |wait| waits.list[wait].end,
            |thread, wait| {
                if let Some(awaited) = waits.list[wait].awaited {
                    let end = intervals[wait].late_waits_end.min(reached[trace.thread_of(awaited)]);
                    inner[wait] = intervals[wait].late_from.next_wait.min(end)..end;
                }
                reached[thread] = wait as u32 + 1;
                order.push(Ordered { wait: WaitId::new(wait), thread: ThreadId::new(thread) });
            },
        );
        Ok(Self { intervals, order, inner })
    }
}
