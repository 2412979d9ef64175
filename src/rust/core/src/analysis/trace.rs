//! A trace, indexed for the walks over it.

use crate::model::schema::Rows;
use crate::model::{Model, Timeline};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// A rank's lowest thread that calls MPI, from the end of `MPI_Init` to the start of `MPI_Finalize`.
#[derive(Debug, Clone, Copy)]
pub struct Span {
    pub rank: i32,
    pub thread: i32,
    pub begin: f64,
    pub end: f64,
}

pub struct Trace<'a> {
    pub model: &'a Model<'a>,
    pub states: Timeline<'a>,
    /// Ordered by rank.
    pub spans: Vec<Span>,
    /// The window to which the states were clipped.
    pub window: (f64, f64),
    lane_rows: FxHashMap<(i32, i32), Range<usize>>,
}

impl<'a> Trace<'a> {
    /// A profile gives one without states.
    pub fn of(model: &'a Model<'a>) -> Self {
        let states = Timeline::of(&model.states);
        let spans = model.spans.iter().flat_map(|spans| (0..spans.len()).map(|row| spans.row(row)));
        let spans =
            spans.map(|s| Span { rank: s.rank, thread: s.thread, begin: s.begin, end: s.end });
        let lanes = states.lanes.iter().map(|lane| ((lane.rank, lane.thread), lane.rows.clone()));
        Self {
            lane_rows: lanes.collect(),
            model,
            states,
            spans: spans.collect(),
            window: model.window(),
        }
    }

    pub fn rows_of(&self, rank: i32, thread: i32) -> Range<usize> {
        self.lane_rows.get(&(rank, thread)).cloned().unwrap_or(0..0)
    }

    #[inline]
    pub fn span_of(&self, rank: i32) -> Option<&Span> {
        let usual = self.spans.get(rank as usize).filter(|span| span.rank == rank);
        usual.or_else(|| {
            self.spans.binary_search_by_key(&rank, |span| span.rank).ok().map(|i| &self.spans[i])
        })
    }
}
