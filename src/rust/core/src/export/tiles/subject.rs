//! What the tiles show, thread by thread.

use super::bytes::Clock;
use super::intervals::Intervals;
use super::Request;
use crate::analysis::timeline_overlay::Overlay;
use crate::base::{Control, Result};
use crate::model::schema::{index, Rows};
use crate::model::{self, Model, Timeline};
use std::ops::Range;

pub struct Lane<'a> {
    pub rank: i32,
    pub thread: i32,
    /// On a rank's main thread, the time in which being outside all states means computing.
    pub busy: Option<(f64, f64)>,
    first_row: usize,
    /// The items are rows, or are left out if the intervals are all the lane's rows.
    pub states: Intervals<'a, u32>,
    /// The items are positions among all waits.
    pub waits: Intervals<'a, u32>,
    pub critical_path: Intervals<'a, ()>,
    /// Those that it sends. The items are rows of the messages.
    pub messages: Intervals<'a, u32>,
}

impl Lane<'_> {
    #[inline]
    pub fn row_of_state(&self, position: usize) -> usize {
        self.states.items.get(position).map_or(self.first_row + position, |&row| row as usize)
    }
}

pub struct Subject<'a> {
    pub model: &'a Model<'a>,
    pub overlay: &'a Overlay<'a>,
    pub clock: Clock,
    /// The time that the tiles cover.
    pub window: (f64, f64),
    /// From the first end of `MPI_Init` to the last start of `MPI_Finalize`.
    pub measured: (f64, f64),
    pub lanes: Vec<Lane<'a>>,
    /// The items count from 0.
    pub iterations: Intervals<'a, u32>,
    pub places: Places,
}

/// Finds the lane of a thread, a state or a rank.
pub struct Places {
    lanes: Vec<model::Lane>,
    /// Rank and lane, by rank.
    main: Vec<(i32, usize)>,
}

impl Places {
    fn of(model: &Model, lanes: Vec<model::Lane>) -> Self {
        let mut places = Self { lanes, main: Vec::new() };
        let spans = model.spans.iter().flat_map(|spans| spans.rank.iter().zip(&*spans.thread));
        let main = spans.filter_map(|(&rank, &thread)| Some((rank, places.thread(rank, thread)?)));
        places.main = main.collect();
        places
    }

    fn thread(&self, rank: i32, thread: i32) -> Option<usize> {
        self.lanes.binary_search_by_key(&(rank, thread), |lane| (lane.rank, lane.thread)).ok()
    }

    fn rank(&self, rank: i32) -> Option<usize> {
        self.main.binary_search_by_key(&rank, |main| main.0).ok().map(|found| self.main[found].1)
    }

    /// Those of `count` rows that belong to each lane.
    fn sort(&self, count: usize, lane_of: impl Fn(usize) -> Option<usize>) -> Vec<Vec<u32>> {
        let mut rows = vec![Vec::new(); self.lanes.len()];
        for row in 0..count {
            if let Some(lane) = lane_of(row) {
                rows[lane].push(row as u32);
            }
        }
        rows
    }

    /// The lane of a linked state or, where that is not known, the rank's main one.
    pub fn call(&self, state: i32, rank: i32) -> Option<usize> {
        let of_row = |row| self.lanes.partition_point(|lane| lane.rows.end <= row);
        index(state).map(of_row).filter(|&lane| lane < self.lanes.len()).or_else(|| self.rank(rank))
    }
}

impl<'a> Subject<'a> {
    pub fn of(
        model: &'a Model<'a>,
        overlay: &'a Overlay<'a>,
        request: &Request,
        control: &Control,
    ) -> Result<Self> {
        let timeline = Timeline::of(&model.states);
        let places = Places::of(model, timeline.lanes.clone());
        let (first, last) = extent(&timeline);
        let (waits, legs, messages) = (&overlay.waits, &overlay.critical_path, &model.messages);
        let legs_of =
            places.sort(legs.len(), |leg| places.thread(legs.rank[leg], legs.thread[leg]));
        let messages_of = places.sort(messages.len(), |row| {
            places.call(messages.received_in[row], messages.to[row])?;
            places.call(messages.sent_in[row], messages.from[row])
        });
        let lanes =
            control.map(timeline.lanes.iter().enumerate().collect(), |(position, lane)| {
                let states = states_of(&timeline, lane.rows.clone(), last);
                let [first_wait, last_wait] = [lane.rows.start, lane.rows.end]
                    .map(|row| waits.state.partition_point(|&state| state as usize <= row));
                let leg = |&leg: &u32| (legs.start[leg as usize], legs.end[leg as usize], ());
                let (sent_at, received_at) = (&*messages.sent, &*messages.received);
                let flight = |&row: &u32| {
                    let (a, b) = (sent_at[row as usize], received_at[row as usize]);
                    if a <= b {
                        (a, b, row)
                    } else {
                        (b, a, row)
                    }
                };
                Ok(Lane {
                    rank: lane.rank,
                    thread: lane.thread,
                    busy: states.extent().filter(|_| places.rank(lane.rank) == Some(position)),
                    first_row: lane.rows.start,
                    states,
                    waits: (first_wait..last_wait)
                        .map(|wait| (waits.start[wait], waits.end[wait], wait as u32))
                        .collect(),
                    critical_path: legs_of[position].iter().map(leg).collect(),
                    messages: messages_of[position].iter().map(flight).collect(),
                })
            })?;

        let clock = Clock::covering(first, last);
        // A tile does not hold what starts at its very end.
        let last = last + clock.tick.max(last.abs() * f64::EPSILON);
        let from = request.window.0.max(first);
        let (starts, ends) = request.iterations;
        let spans = model.spans.iter().flat_map(|spans| spans.begin.iter().zip(&*spans.end));
        Ok(Self {
            model,
            clock,
            window: (from, request.window.1.min(last).max(from + clock.tick)),
            measured: spans.fold((last, first), |all, (a, b)| (all.0.min(*a), all.1.max(*b))),
            lanes,
            overlay,
            iterations: starts.iter().zip(ends).zip(0..).map(|((&a, &b), i)| (a, b, i)).collect(),
            places,
        })
    }
}

fn extent(timeline: &Timeline) -> (f64, f64) {
    let times = timeline.start.iter().chain(timeline.end).filter(|time| time.is_finite());
    let (first, last) = times.fold((f64::MAX, f64::MIN), |(first, last), &time| {
        (if time < first { time } else { first }, if time > last { time } else { last })
    });
    if first <= last {
        (first, last)
    } else {
        (0.0, 0.0)
    }
}

/// A state that never ended lasts until the trace does. One that never began has no place.
fn states_of<'a>(timeline: &Timeline<'a>, rows: Range<usize>, last: f64) -> Intervals<'a, u32> {
    let (start, end) = (&timeline.start[rows.clone()], &timeline.end[rows.clone()]);
    if start.is_sorted() && start.iter().zip(end).all(|(start, end)| (end - start).is_finite()) {
        return Intervals::new(start.into(), end.into(), Vec::new());
    }
    let ended = |end: f64| if end.is_nan() { last } else { end };
    rows.map(|row| (timeline.start[row], ended(timeline.end[row]), row as u32)).collect()
}
