//! What a report draws beyond the states.
//!
//! A report's timeline is made once the findings are known. These tables carry the study's results
//! over to then, so that the trace is not studied twice.

use super::index::call_tree::Activity;
use super::study::Study;
use crate::base::table::{Table, Tables};
use crate::base::Result;
use crate::model::column::{Flags, Ints, Reals, Texts};
use crate::model::schema::{table, Rows, Source};
use crate::model::{Id, PathId, WaitKind};
use rustc_hash::FxHashMap;

table! {
    /// Parents first.
    OverlayPaths of OverlayPath = "overlay_paths" {
        routine: Texts<'a> = "Routine",
        parent: Ints<'a> = "Parent",
        /// Whether its own time is the program's, and not that of MPI or another runtime.
        is_work: Flags<'a> = "Work",
    }
}

table! {
    OverlayStates of OverlayState = "overlay_states" {
        /// A position among the paths.
        path: Ints<'a> = "Path",
    }
}

table! {
    /// In the order of their states.
    OverlayWaits of OverlayWait = "overlay_waits" {
        /// A position among all kinds.
        kind: Ints<'a> = "Kind",
        state: Ints<'a> = "State",
        awaited: Ints<'a> = "Awaited",
        cause_rank: Ints<'a> = "Cause",
        start: Reals<'a> = "Start",
        end: Reals<'a> = "End",
    }
}

table! {
    /// The critical path, in time order.
    OverlayCriticalSegments of OverlayCriticalSegment = "overlay_critical_path" {
        rank: Ints<'a> = "Rank",
        thread: Ints<'a> = "Thread",
        start: Reals<'a> = "Start",
        end: Reals<'a> = "End",
    }
}

#[derive(Default)]
pub struct Overlay<'a> {
    pub paths: OverlayPaths<'a>,
    pub states: OverlayStates<'a>,
    pub waits: OverlayWaits<'a>,
    pub critical_path: OverlayCriticalSegments<'a>,
}

impl<'a> Overlay<'a> {
    /// Waits and a critical path that the source leaves out are not drawn.
    pub fn load(source: &dyn Source<'a>) -> Option<Self> {
        fn table<'a, T: Rows<'a>>(source: &dyn Source<'a>) -> Option<T> {
            if source.has_table(T::NAME) {
                T::load(source)
            } else {
                Some(T::default())
            }
        }
        let (paths, states) = (Rows::load(source)?, Rows::load(source)?);
        Some(Self { paths, states, waits: table(source)?, critical_path: table(source)? })
    }
}

impl Study<'_> {
    pub fn overlay(&self) -> Result<Overlay<'static>> {
        let (tree, waits, critical_path) =
            (self.tree()?, &self.waits()?.list, self.critical_path()?);
        let path = |path: PathId| OverlayPath {
            routine: Some(tree.routine(path).to_owned()),
            parent: Id::link_or_na(tree.parent(path)),
            is_work: matches!(tree.activities[path], Activity::Work | Activity::Io),
        };
        Ok(Overlay {
            paths: tree.ids().map(path).collect(),
            states: OverlayStates {
                path: tree.of_state.iter().map(|path| path.index() as i32).collect(),
            },
            waits: OverlayWaits {
                kind: waits.iter().map(|wait| wait.kind as i32).collect(),
                state: waits.iter().map(|wait| wait.state.link()).collect(),
                awaited: waits.iter().map(|wait| Id::link_or_na(wait.awaited)).collect(),
                cause_rank: waits.iter().map(|wait| wait.cause_rank).collect(),
                start: waits.iter().map(|wait| wait.start).collect(),
                end: waits.iter().map(|wait| wait.end).collect(),
            },
            critical_path: OverlayCriticalSegments {
                rank: critical_path.iter().map(|segment| segment.rank).collect(),
                thread: critical_path.iter().map(|segment| segment.thread).collect(),
                start: critical_path.iter().map(|segment| segment.start).collect(),
                end: critical_path.iter().map(|segment| segment.end).collect(),
            },
        })
    }

    /// The overlay's tables, and the waits and the critical path in total.
    pub(crate) fn overlay_tables(&self) -> Result<Tables> {
        let Overlay { paths, states, waits, critical_path } = self.overlay()?;
        let mut tables = vec![(OverlayPaths::NAME, paths.into_table())];
        if self.trace.model.is_trace() {
            tables.extend([
                ("critical_totals", self.critical_totals(&critical_path)?),
                ("wait_totals", self.wait_totals()?),
                (OverlayStates::NAME, states.into_table()),
                (OverlayWaits::NAME, waits.into_table()),
                (OverlayCriticalSegments::NAME, critical_path.into_table()),
            ]);
        }
        Ok(tables)
    }

    fn wait_totals(&self) -> Result<Table> {
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        struct Key {
            path: PathId,
            kind: WaitKind,
            rank: i32,
            cause: i32,
        }
        #[derive(Default)]
        struct Sum {
            waits: f64,
            time: f64,
        }
        let tree = self.tree()?;
        let mut sums = FxHashMap::<Key, Sum>::default();
        for wait in &self.waits()?.list {
            let (path, rank) = (tree.of_state[wait.state], self.trace.states.rank[wait.state]);
            let key = Key { path, kind: wait.kind, rank, cause: wait.cause_rank };
            let sum = sums.entry(key).or_default();
            sum.waits += 1.0;
            sum.time += wait.time;
        }
        let mut rows: Vec<_> = sums.into_iter().collect();
        rows.sort_by(|(a_key, a), (b_key, b)| b.time.total_cmp(&a.time).then(a_key.cmp(b_key)));
        Ok(Table::of(&rows)
            .text("Kind", |(key, _)| key.kind.label())
            .text("Routine", |(key, _)| tree.routine(key.path))
            .optional_text("Caller", |(key, _)| Some(tree.routine(tree.parent(key.path)?)))
            .int("Rank", |(key, _)| key.rank)
            .int("Cause", |(key, _)| key.cause)
            .real("Waits", |(_, sum)| sum.waits)
            .real("Time", |(_, sum)| sum.time)
            .done())
    }

    fn critical_totals(&self, critical_path: &OverlayCriticalSegments) -> Result<Table> {
        let (places, segments) = (self.places()?, self.segments()?);
        let (threads, mut sums) = (&self.trace.threads, FxHashMap::<_, f64>::default());
        let mut reached = vec![0; threads.len()];
        for segment in (0..critical_path.len()).map(|segment| critical_path.row(segment)) {
            let key = (segment.rank, segment.thread);
            let Ok(lane) = threads.binary_search_by_key(&key, |t| (t.rank, t.number)) else {
                continue;
            };
            let (timeline, at) = (&segments.timelines[lane], &mut reached[lane]);
            while *at < timeline.len() && timeline.edges[*at] < segment.end {
                let time = timeline.edges[*at + 1].min(segment.end)
                    - timeline.edges[*at].max(segment.start);
                if time > 0.0 {
                    *sums.entry((timeline.places[*at], segment.rank)).or_default() += time;
                }
                if timeline.edges[*at + 1] > segment.end {
                    break;
                }
                *at += 1;
            }
        }
        let mut rows: Vec<_> = sums.into_iter().collect();
        rows.sort_by(|(a_key, a), (b_key, b)| b.total_cmp(a).then(a_key.cmp(b_key)));
        Ok(Table::of(&rows)
            .text("Path", |&((place, _), _)| places.name(place))
            .int("Rank", |&((_, rank), _)| rank)
            .real("Time", |&(_, time)| time)
            .done())
    }
}
