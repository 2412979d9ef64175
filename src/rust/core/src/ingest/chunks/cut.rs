//! Chooses the instant at which a rank is cut.
//!
//! The cut is a little before the rank's latest state. It moves further back if it would split
//! something that an analysis must see whole: a run of polls, or a parallel region.

use super::held::{HeldStates, Slot};
use crate::ingest::builder::lane::Lane;
use crate::model::ChunkContext;
use std::ops::Range;

/// The cut lags behind the latest state, to allow for records that come a little late. It lags by
/// one in `LAG_SHARE` of the held states, and by at least `LEAST_LAG` states.
const LAG_SHARE: usize = 16;
const LEAST_LAG: usize = 8;
/// This many states before the cut are kept, to explain the first waits after it.
const CONTEXT: usize = 16;

/// Returns the instant of the cut. It marks the process's states that the chunk owns, and those
/// that are kept for later chunks.
pub fn choose(held: &mut HeldStates, position: usize) -> f64 {
    let (process, lanes) = (held.processes[position], held.lanes(position));
    let Some((busiest, _)) = lanes.iter().max_by_key(|(_, range)| range.len()) else {
        return process.carry.cut;
    };
    let starts = &busiest.states.start;
    let lagging = starts.len().checked_sub(LEAST_LAG.max(starts.len() / LAG_SHARE));
    let mut cut = lagging.map_or(f64::NEG_INFINITY, |index| starts[index].max(f64::NEG_INFINITY));
    cut = cut.min(just_before(process.carry.fed_until));
    for (lane, range) in &lanes {
        cut = cut.min(spread_deferrals(lane, &mut held.slots[range.clone()]));
    }
    let master = lanes.iter().min_by_key(|(lane, _)| (!lane.activity.calls_mpi, lane.thread));
    let regions = master
        .filter(|_| lanes.len() > 1)
        .map_or(Vec::new(), |(lane, range)| regions(lane, &held.slots[range.clone()]));
    loop {
        let outside_polls = |(lane, range): &(&Lane, Range<usize>)| {
            before_polls(lane, &held.slots[range.clone()], cut)
        };
        let around = regions.iter().filter(|region| region.end > cut).map(|region| region.start);
        let earlier = lanes.iter().map(outside_polls).chain(around).fold(cut, f64::min);
        if earlier >= cut || cut <= process.carry.cut {
            break;
        }
        cut = earlier;
    }
    cut = cut.max(process.carry.cut);

    // A worker thread is idle from the end of the previous parallel region, so that region is kept.
    let last_region =
        regions.iter().rfind(|region| region.end <= cut).map_or(cut, |region| region.start);
    for (lane, range) in lanes {
        let (states, slots) = (&lane.states, &mut held.slots[range]);
        let first_kept = first_from(lane, cut).saturating_sub(CONTEXT);
        let mut after_probe = 0..0;
        for (index, slot) in slots.iter_mut().enumerate() {
            let (start, end) = (states.start[index], states.end[index]);
            slot.is_owned =
                !slot.was_owned && !slot.is_deferred && slot.is_closed && end.max(start) <= cut;
            slot.follows_probe = after_probe.contains(&index);
            if slot.is_call && slot.context.probes() && !slot.is_done() {
                after_probe = index..index + 1 + ChunkContext::STATES_AFTER_PROBE;
            }
            slot.is_kept |= slot.follows_probe;
            // A thread's first state is kept too, since it tells from when the thread is alive.
            slot.is_kept |=
                !slot.is_done() || index >= first_kept || index == 0 || end > last_region;
        }
    }
    cut
}

fn first_from(lane: &Lane, time: f64) -> usize {
    lane.states.start.partition_point(|start| start.is_nan() || *start < time)
}

/// Defers each probe whose receive is deferred, so that both are in one chunk. Returns the start of
/// the first deferred poll.
fn spread_deferrals(lane: &Lane, slots: &mut [Slot]) -> f64 {
    // The latest call is deferred, since a record of its own or another poll may still follow.
    slots.last_mut().into_iter().for_each(|last| last.is_deferred |= last.is_call);
    let (mut next_deferred, mut first_poll) = (slots.len(), f64::INFINITY);
    for (index, slot) in
        slots.iter_mut().enumerate().rev().filter(|(_, slot)| slot.is_call && !slot.was_owned)
    {
        let is_probe = slot.context.probes();
        if slot.is_deferred || !slot.is_closed {
            next_deferred = index;
        }
        slot.is_deferred |= is_probe && next_deferred - index <= ChunkContext::STATES_AFTER_PROBE;
        if slot.is_deferred && slot.context.polls() {
            first_poll = first_poll.min(lane.states.start[index]);
        }
    }
    first_poll
}

/// The start of the run of polls that the cut would split, or else the cut.
fn before_polls(lane: &Lane, slots: &[Slot], cut: f64) -> f64 {
    let (states, next) = (&lane.states, first_from(lane, cut));
    let polls =
        |index: &usize| slots.get(*index).is_some_and(|slot| slot.is_call && slot.context.polls());
    let goes_on =
        polls(&next) || (next > 0 && (states.end[next - 1] > cut || !slots[next - 1].is_closed));
    (0..next)
        .rev()
        .take_while(polls)
        .last()
        .filter(|_| goes_on)
        .map_or(cut, |first| states.start[first])
}

/// The start and end of each parallel region.
fn regions(lane: &Lane, slots: &[Slot]) -> Vec<Range<f64>> {
    let teams = (0..slots.len()).filter(|&index| slots[index].context == ChunkContext::Team);
    teams.map(|index| lane.states.start[index]..lane.states.end[index].min(f64::INFINITY)).collect()
}

fn just_before(time: f64) -> f64 {
    if time.is_finite() {
        time - (time.abs() * f64::EPSILON).max(f64::MIN_POSITIVE)
    } else {
        time
    }
}
