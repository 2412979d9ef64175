//! The account of a trace, from its segments and its waits.

use super::{category_of, Account, Entry};
use crate::analysis::index::call_tree::Activity;
use crate::analysis::index::places::Places;
use crate::analysis::index::segments::{Segments, ThreadTimeline};
use crate::analysis::index::trace::{Thread, Trace, NONE};
use crate::analysis::wait_states::graph::Graph;
use crate::analysis::wait_states::waits::Waits;
use crate::base::statistics::Tally;
use crate::base::{Control, Result};
use crate::model::{Category, WaitKind};

/// A place has a sum for each kind of wait, and then for these.
const EXPLAINED: u32 = WaitKind::ALL.len() as u32;
const UNEXPLAINED: u32 = EXPLAINED + 1;
const STALLED: u32 = EXPLAINED + 2;
const UNFINISHED: u32 = EXPLAINED + 3;
const SLOTS: u32 = EXPLAINED + 4;

/// A start, an end, a slot, and whether it takes in the pauses between polls.
type Held = (f64, f64, u32, bool);

pub fn account_of_trace(
    trace: &Trace,
    places: Places,
    segments: &Segments,
    (graph, waits): (&Graph, &Waits),
    control: &Control,
) -> Result<Account> {
    let activities: Vec<Activity> =
        (0..places.len() as u32).map(|place| places.activity(place)).collect();
    let parts = control.map(trace.batches(), |threads| {
        let (mut account, mut tally) =
            (Account::default(), Tally::new(places.len() * SLOTS as usize));
        for (thread, timeline) in
            trace.threads[threads.clone()].iter().zip(&segments.timelines[threads])
        {
            control.check()?;
            let slot_of = |state: u32| match state as usize {
                _ if state == NONE => EXPLAINED,
                state if trace.states.end[state].is_nan() => UNFINISHED,
                state if graph.is_explained[state] => EXPLAINED,
                _ => UNEXPLAINED,
            };
            account.busy.push(divide(
                timeline,
                &held_up(thread, waits),
                &activities,
                slot_of,
                &mut tally,
            ));
            tally.drain(|key, time| {
                account.entries.push(entry(thread, key / SLOTS, key % SLOTS, &activities, time))
            });
        }
        Ok(account)
    })?;
    let mut whole = Account::default();
    for part in parts {
        whole.entries.extend(part.entries);
        whole.busy.extend(part.busy);
    }
    Ok(whole)
}

/// A thread's waits and stalls, in time order and without overlap.
fn held_up(thread: &Thread, waits: &Waits) -> Vec<Held> {
    let before = |row: usize| waits.stalls.partition_point(|stall| (stall.0 as usize) < row);
    let stalls = waits.stalls[before(thread.rows.start)..before(thread.rows.end)].iter();
    let own = waits.list[waits.among(&thread.rows)]
        .iter()
        .filter(|wait| wait.kind != WaitKind::IdleThread);
    let mut held: Vec<Held> = own
        .map(|wait| {
            (
                wait.start,
                wait.end,
                wait.kind as u32,
                wait.is_unbroken() && wait.kind != WaitKind::ThreadBarrier,
            )
        })
        .collect();
    held.extend(stalls.map(|&(_, start, end)| (start, end, STALLED, false)));
    held.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut free_from = f64::NEG_INFINITY;
    for (start, end, ..) in &mut held {
        (*start, *end) = (start.max(free_from), end.max(free_from));
        free_from = *end;
    }
    held
}

fn divide(
    timeline: &ThreadTimeline,
    mut held: &[Held],
    activities: &[Activity],
    slot_of: impl Fn(u32) -> u32,
    tally: &mut Tally,
) -> Vec<f32> {
    let mut busy = Vec::with_capacity(timeline.len());
    for (segment, &place) in timeline.places.iter().enumerate() {
        let (from, to, activity) =
            (timeline.edges[segment], timeline.edges[segment + 1], activities[place as usize]);
        let (mut waited, mut stalled) = (0.0, 0.0);
        while let Some(&(start, end, slot, has_naps)) = held.first().filter(|next| next.0 < to) {
            let overlap = end.min(to) - start.max(from);
            let counts = match activity {
                Activity::ThreadBarrier => slot == WaitKind::ThreadBarrier as u32,
                Activity::Work => has_naps,
                activity => activity.is_mpi(),
            };
            if overlap > 0.0 && counts {
                tally.add(place * SLOTS + slot, overlap);
                *(if slot == STALLED { &mut stalled } else { &mut waited }) += overlap;
            }
            if end > to {
                break;
            }
            held = &held[1..];
        }
        let rest = (to - from - waited).max(0.0);
        let slot = match activity {
            // Where its team's barriers are not known, a barrier's time is nearly all waiting.
            Activity::ThreadBarrier if slot_of(timeline.states[segment]) == UNEXPLAINED => {
                WaitKind::ThreadBarrier as u32
            }
            activity if activity.is_mpi() => slot_of(timeline.states[segment]),
            _ => EXPLAINED,
        };
        tally.add(place * SLOTS + slot, (rest - stalled).max(0.0));
        busy.push(if activity == Activity::Idle { 0.0 } else { rest as f32 });
    }
    busy
}

fn entry(thread: &Thread, place: u32, slot: u32, activities: &[Activity], time: f64) -> Entry {
    let category = match slot {
        EXPLAINED | UNEXPLAINED => category_of(activities[place as usize], slot == EXPLAINED),
        STALLED => Category::OtherWaiting,
        UNFINISHED => Category::Unfinished,
        _ => Category::Waiting,
    };
    let kind = WaitKind::ALL.get(slot as usize).copied().unwrap_or(WaitKind::LateSender);
    Entry {
        rank: thread.rank,
        thread: thread.number,
        role: thread.role,
        place,
        category,
        kind,
        time,
    }
}
