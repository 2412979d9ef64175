//! The account of a trace. It lays each thread's waits over its segments.

use super::{category_of, Account, Entry};
use crate::analysis::index::call_tree::Activity;
use crate::analysis::index::places::{PlaceId, Places};
use crate::analysis::index::segments::{Segments, ThreadTimeline};
use crate::analysis::index::trace::{Thread, Trace};
use crate::analysis::wait_states::graph::{Graph, Remainder};
use crate::analysis::wait_states::waits::Waits;
use crate::base::statistics::Tally;
use crate::base::{Control, Result};
use crate::model::{Category, Id, StateId, WaitKind};

/// The parts into which the time in one place is divided.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Part {
    Waiting(WaitKind),
    /// The rest of a state, if all that it may have waited for is known.
    Explained,
    /// The rest of a state that may have waited for something unknown.
    Unexplained,
    /// A call was still held up after its wait.
    Held,
    /// The time in a call that never ended.
    Unfinished,
    /// The rest of a call that completes a file access.
    FileAccess,
}

impl Part {
    const NOT_WAITING: [Self; 5] =
        [Self::Explained, Self::Unexplained, Self::Held, Self::Unfinished, Self::FileAccess];
    const COUNT: usize = Self::NOT_WAITING.len() + WaitKind::ALL.len();

    /// The number under which a tally keeps this part of a place.
    #[inline(always)]
    fn key(self, place: PlaceId) -> u32 {
        let part = match self {
            Self::Explained => 0,
            Self::Unexplained => 1,
            Self::Held => 2,
            Self::Unfinished => 3,
            Self::FileAccess => 4,
            Self::Waiting(kind) => Self::NOT_WAITING.len() + kind as usize,
        };
        (place.index() * Self::COUNT + part) as u32
    }

    #[inline(always)]
    fn category(self, activity: Activity) -> Category {
        match self {
            Self::Waiting(_) => Category::Waiting,
            Self::Explained => category_of(activity, true),
            Self::Unexplained => category_of(activity, false),
            Self::Held => Category::OtherWaiting,
            Self::Unfinished => Category::Unfinished,
            Self::FileAccess => Category::Io,
        }
    }

    fn of_key(key: u32) -> (Self, PlaceId) {
        let (place, part) = (key as usize / Self::COUNT, key as usize % Self::COUNT);
        let waiting = || Self::Waiting(WaitKind::ALL[part - Self::NOT_WAITING.len()]);
        (Self::NOT_WAITING.get(part).copied().unwrap_or_else(waiting), PlaceId::new(place))
    }
}

/// A time in which a thread was held up.
struct Interval {
    start: f64,
    end: f64,
    part: Part,
    /// Whether the time between polls belongs to it, though the thread was outside MPI then.
    has_naps: bool,
}

pub fn account_of_trace(
    trace: &Trace,
    places: Places,
    segments: &Segments,
    (graph, waits): (&Graph, &Waits),
    control: &Control,
) -> Result<Account> {
    let activities: Vec<Activity> = places.ids().map(|place| places.activity(place)).collect();
    let rest_of = |state: Option<StateId>| match state {
        Some(state) if trace.states.end[state].is_nan() => Part::Unfinished,
        Some(state) => match graph.remainders[state] {
            Remainder::Explained => Part::Explained,
            Remainder::Unexplained => Part::Unexplained,
            Remainder::FileAccess => Part::FileAccess,
        },
        None => Part::Explained,
    };
    let batches = control.map(trace.batches(), |threads| {
        let (mut account, mut tally) = (Account::default(), Tally::new(places.len() * Part::COUNT));
        for (thread, timeline) in
            trace.threads[threads.clone()].iter().zip(&segments.timelines[threads])
        {
            control.check()?;
            let held = held_up(thread, waits);
            divide(timeline, &held, &activities, rest_of, (&mut tally, &mut account));
            tally.drain(|key, time| account.entries.extend(entry(thread, key, &activities, time)));
        }
        Ok(account)
    })?;
    let mut whole = Account::default();
    for batch in batches {
        whole.entries.extend(batch.entries);
        whole.busy.extend(batch.busy);
        whole.categories.extend(batch.categories);
    }
    Ok(whole)
}

/// The times in which a thread was held up, in order and without overlap.
fn held_up(thread: &Thread, waits: &Waits) -> Vec<Interval> {
    let before = |row: usize| waits.holds.partition_point(|hold| hold.state.index() < row);
    let holds = waits.holds[before(thread.rows.start)..before(thread.rows.end)].iter();
    let mut intervals: Vec<Interval> = waits.list[waits.among(&thread.rows)]
        .iter()
        .filter(|wait| wait.kind != WaitKind::IdleThread)
        .map(|wait| Interval {
            start: wait.start,
            end: wait.end,
            part: Part::Waiting(wait.kind),
            has_naps: wait.is_unbroken() && wait.kind != WaitKind::ThreadBarrier,
        })
        .collect();
    intervals.extend(holds.map(|hold| Interval {
        start: hold.start,
        end: hold.end,
        part: Part::Held,
        has_naps: false,
    }));
    intervals.sort_by(|a, b| a.start.total_cmp(&b.start));
    let mut free_from = f64::NEG_INFINITY;
    for Interval { start, end, .. } in &mut intervals {
        (*start, *end) = (start.max(free_from), end.max(free_from));
        free_from = *end;
    }
    intervals
}

/// Adds each segment's parts to the tally, and what is not waiting to the account's segments.
fn divide(
    timeline: &ThreadTimeline,
    mut held: &[Interval],
    activities: &[Activity],
    rest_of: impl Fn(Option<StateId>) -> Part,
    (tally, account): (&mut Tally, &mut Account),
) {
    let mut busy = Vec::with_capacity(timeline.len());
    let mut categories = Vec::with_capacity(timeline.len());
    for (segment, &place) in timeline.places.iter().enumerate() {
        let (from, to, activity) =
            (timeline.edges[segment], timeline.edges[segment + 1], activities[place]);
        let (mut waited, mut held_on) = (0.0, 0.0);
        while let Some(&Interval { start, end, part, has_naps }) =
            held.first().filter(|next| next.start < to)
        {
            let overlap = end.min(to) - start.max(from);
            let counts = match activity {
                Activity::ThreadBarrier => part == Part::Waiting(WaitKind::ThreadBarrier),
                Activity::Work => has_naps,
                activity => activity.is_mpi(),
            };
            if overlap > 0.0 && counts {
                tally.add(part.key(place), overlap);
                *(if part == Part::Held { &mut held_on } else { &mut waited }) += overlap;
            }
            if end > to {
                break;
            }
            held = &held[1..];
        }
        let rest = (to - from - waited).max(0.0);
        let part = match activity {
            // If a barrier's team is not known, nearly all of its time is still waiting.
            Activity::ThreadBarrier if rest_of(timeline.states[segment]) == Part::Unexplained => {
                Part::Waiting(WaitKind::ThreadBarrier)
            }
            activity if activity.is_mpi() => rest_of(timeline.states[segment]),
            _ => Part::Explained,
        };
        tally.add(part.key(place), (rest - held_on).max(0.0));
        busy.push(if activity == Activity::Idle { 0.0 } else { rest as f32 });
        categories.push(part.category(activity));
    }
    account.busy.push(busy);
    account.categories.push(categories);
}

fn entry(thread: &Thread, key: u32, activities: &[Activity], time: f64) -> Option<Entry> {
    let (part, place) = Part::of_key(key);
    let kind = if let Part::Waiting(kind) = part { Some(kind) } else { None };
    let (rank, role, category) = (thread.rank, thread.role, part.category(activities[place]));
    let entry =
        Entry { rank, thread: thread.number, role, place: Some(place), category, kind, time };
    (activities[place] != Activity::Outside).then_some(entry)
}
