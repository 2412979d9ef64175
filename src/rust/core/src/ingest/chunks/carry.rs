//! What a process keeps from one chunk to the next, and how it drops the rest.

use super::held::{HeldStates, Slot};
use super::plan::MeasuredSpan;
use super::retention::{Retention, Retentions};
use super::unlogged_receives::Incoming;
use crate::ingest::builder::ends::{Channel, Request};
use crate::ingest::builder::lane::Lane;
use crate::ingest::builder::process::StateRef;
use crate::ingest::matching::unrecorded_calls::{MessageRoutine, RoutineSet};
use crate::ingest::Process;
use rustc_hash::FxHashMap;

#[derive(Debug, Clone, Copy, Default)]
pub struct CarriedState {
    /// The state's exclusive time before the cut.
    pub time_before_cut: f64,
    pub was_owned: bool,
    was_running: bool,
    /// Whether the state posted a receive whose message has not been read yet.
    pub awaits_message: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct CarriedReceive {
    /// The receive's number among all that the process has posted.
    number: u64,
    pub was_pending: bool,
}

/// What a process remembers of earlier chunks. Each list has an entry for each of the process's own
/// states, receives, sends or paired messages.
#[derive(Debug, Clone, Default)]
pub struct Carry {
    pub(super) cut: f64,
    /// All records before this instant have been given to the process.
    pub(super) fed_until: f64,
    pub(super) states: Vec<Vec<CarriedState>>,
    pub(super) receives: Vec<CarriedReceive>,
    pub(super) sends_in_chunks: Vec<bool>,
    pub(super) paired_in_chunks: Vec<bool>,
    pub(super) has_paired: bool,
    /// The part of the rank's measured span that the chunks so far have covered.
    pub(super) covered: Option<MeasuredSpan>,
    pub(super) incoming: Incoming,
    posted: u64,
    /// For each channel, the number of the last receive that was paired while an earlier receive
    /// was still pending. If that one turns out to be on the same channel, the pairing was wrong.
    overtaking: FxHashMap<Channel, u64>,
}

impl Carry {
    pub fn before_any_cut() -> Self {
        Self { cut: f64::NEG_INFINITY, fed_until: f64::INFINITY, ..Self::default() }
    }
}

impl Process<'_> {
    /// Says that all records before `time` have been given. A format needs this if it does not give
    /// a process's threads in one order of time.
    pub fn set_fed_until(&mut self, time: f64) {
        self.carry.fed_until = time;
    }

    /// The latest time of any of its threads.
    pub fn latest(&self) -> f64 {
        self.lanes.iter().map(|lane| lane.activity.last).fold(f64::NEG_INFINITY, f64::max)
    }

    pub(crate) fn pending_receive_positions(&self) -> impl Iterator<Item = usize> + '_ {
        let position = |request: &Request| {
            if let Request::Receive(index) = *request {
                Some(index)
            } else {
                None
            }
        };
        self.requests.values().filter_map(position).chain(self.probed.values().copied())
    }
}

/// How much a process holds, counted in states. Four other records count as one state.
pub fn size(process: &Process) -> usize {
    let states: usize = process.lanes.iter().map(|lane| lane.states.len()).sum();
    states
        + (process.held()
            + process.other_records.readings.len()
            + process.other_records.events.len())
            / 4
}

/// Whether a start, an end or a message that lies before the last cut has come since that cut.
pub fn has_late_records(process: &Process) -> bool {
    let Carry { cut, states, paired_in_chunks, .. } = &process.carry;
    let is_late = |(number, lane): (usize, &Lane)| {
        let carried = states.get(number).map_or(&[][..], Vec::as_slice);
        lane.states.start[carried.len()..].iter().any(|start| start < cut)
            || carried
                .iter()
                .zip(&lane.states.end)
                .any(|(state, end)| state.was_running && end < cut)
    };
    process.lanes.iter().enumerate().any(is_late)
        || process.paired[paired_in_chunks.len()..].iter().any(|message| message.sent < *cut)
}

/// Extends the carry's lists to the new records. Returns the channels that were paired wrongly,
/// because a receive that was pending has turned out to precede others.
pub fn catch_up(process: &mut Process) -> Vec<Channel> {
    let carry = &mut process.carry;
    carry.states.resize(process.lanes.len(), Vec::new());
    for (carried, lane) in carry.states.iter_mut().zip(&process.lanes) {
        carried.resize(lane.states.len(), CarriedState::default());
    }
    let completed = carry
        .receives
        .iter()
        .zip(&process.receives)
        .filter(|(carried, end)| carried.was_pending && end.happened());
    let channels =
        completed.map(|(carried, end)| (end.channel_of_receive(process.rank), carried.number));
    let overtaken = channels.filter(|(channel, number)| {
        carry.overtaking.get(channel).is_some_and(|last| last > number)
    });
    let overtaken = overtaken.map(|(channel, _)| channel).collect();

    let new = (process.receives.len() - carry.receives.len()) as u64;
    carry.receives.extend(
        (carry.posted..carry.posted + new)
            .map(|number| CarriedReceive { number, was_pending: false }),
    );
    carry.posted += new;
    carry.sends_in_chunks.resize(process.sends.len(), false);
    carry.paired_in_chunks.resize(process.paired.len(), false);
    carry.has_paired |= !process.paired.is_empty();
    overtaken
}

/// Keeps the values for which the flags say so.
pub fn thin<T>(values: &mut Vec<T>, mut flags: impl Iterator<Item = bool>) {
    values.retain(|_| flags.next().unwrap_or(true));
}

/// A copy of the process with only what belongs in the chunk.
pub fn copy<'a>(
    held: &HeldStates<'a>,
    position: usize,
    retentions: &Retentions,
    cut: f64,
) -> Process<'a> {
    let mut copy = held.processes[position].clone();
    let in_chunk = |retentions: &[Retention]| {
        retentions.iter().map(|retention| retention.is_in_chunk()).collect::<Vec<_>>().into_iter()
    };
    thin(&mut copy.sends, in_chunk(&retentions.sends));
    thin(&mut copy.receives, in_chunk(&retentions.receives));
    thin(&mut copy.paired, in_chunk(&retentions.paired));
    copy.collectives.truncate(copy.numbered);
    copy.other_records.readings.retain(|reading| reading.time <= cut);
    (copy.unrecorded, copy.epochs, copy.released_sends) = Default::default();
    let last = copy.latest().max(cut);
    for (lane, (_, range)) in copy.lanes.iter_mut().zip(held.lanes(position)) {
        // An open function is given an end, so that the chunk has its time so far. An open MPI call
        // needs none, since a later chunk owns it.
        let ends = lane.states.end.iter_mut().zip(&held.slots[range]);
        ends.filter(|(_, slot)| slot.is_running && !slot.is_call).for_each(|(end, _)| *end = last);
        if lane.open_pause.is_some() {
            lane.activity.last = last;
        }
    }
    copy
}

/// The position that each of the records that stay will have.
fn new_positions(stays: impl Iterator<Item = bool>) -> Vec<usize> {
    stays.scan(0, |next, stays| Some(std::mem::replace(next, *next + usize::from(stays)))).collect()
}

/// Drops what no later chunk needs. `slots` and `times_before_cut` have an entry for each of the
/// process's states. `with_record` are the routines that log their messages on any rank.
pub fn drop_the_rest(
    process: &mut Process,
    slots: &[Slot],
    times_before_cut: &[f64],
    retentions: &Retentions,
    with_record: RoutineSet,
) {
    let mut first = 0;
    for (lane, carried) in process.lanes.iter_mut().zip(&mut process.carry.states) {
        let range = first..first + lane.states.len();
        let kept: Vec<usize> =
            (0..range.len()).filter(|index| slots[first + index].is_kept).collect();
        let carry = |index: &usize| {
            let (slot, time_before_cut) = (slots[first + index], times_before_cut[first + index]);
            CarriedState {
                time_before_cut,
                was_owned: slot.is_done(),
                was_running: slot.is_running,
                awaits_message: slot.awaits_message,
            }
        };
        *carried = kept.iter().map(carry).collect();
        lane.keep_only(&kept);
        first = range.end;
    }
    note_pending(process, retentions);

    let is_kept =
        |state: StateRef| process.lanes[state.lane as usize].index_of(state.serial).is_some();
    let parts: Vec<bool> = process.collectives.iter().map(|part| is_kept(part.state)).collect();
    process.numbered = parts[..process.numbered].iter().filter(|&&stays| stays).count();
    let stays = |retentions: &[Retention]| {
        retentions.iter().map(|retention| retention.stays()).collect::<Vec<_>>()
    };
    let [sends, receives, paired] = [&retentions.sends, &retentions.receives, &retentions.paired]
        .map(|retentions| stays(retentions));
    let [new_sends, new_receives, new_parts] =
        [&sends, &receives, &parts].map(|stays| new_positions(stays.iter().copied()));
    // A collective that began outside any state has no row, and so needs no completion.
    process
        .requests
        .retain(|_, request| !matches!(*request, Request::Collective(index) if !parts[index]));
    for request in process.requests.values_mut() {
        *request = match *request {
            Request::Send(index) => Request::Send(new_sends[index]),
            Request::Receive(index) => Request::Receive(new_receives[index]),
            Request::Collective(index) => Request::Collective(new_parts[index]),
        };
    }
    process.probed.values_mut().for_each(|index| *index = new_receives[*index]);
    thin(&mut process.sends, sends.into_iter());
    thin(&mut process.receives, receives.iter().copied());
    thin(&mut process.carry.receives, receives.into_iter());
    thin(&mut process.paired, paired.into_iter());
    thin(&mut process.collectives, parts.into_iter());
    let in_chunk = |retentions: &[Retention]| {
        retentions
            .iter()
            .filter(|retention| retention.stays())
            .map(|retention| retention.is_in_chunk())
            .collect()
    };
    (process.carry.sends_in_chunks, process.carry.paired_in_chunks) =
        (in_chunk(&retentions.sends), in_chunk(&retentions.paired));

    let cut = process.carry.cut;
    process.other_records.events.clear();
    process.other_records.readings.retain(|reading| reading.time > cut);
    process
        .unrecorded
        .calls
        .retain(|call| (!with_record | MessageRoutine::PENDING.bit()) & call.routine.bit() != 0);
    process.forget_dropped();
}

fn note_pending(process: &mut Process, retentions: &Retentions) {
    let pending: Vec<usize> = process.pending_receive_positions().collect();
    let carry = &mut process.carry;
    carry.receives.iter_mut().for_each(|receive| receive.was_pending = false);
    pending.iter().for_each(|&index| carry.receives[index].was_pending = true);
    let Some(&first) = pending.iter().min() else { return carry.overtaking.clear() };
    for index in
        (first..process.receives.len()).filter(|&index| retentions.receives[index].is_in_chunk())
    {
        let last = carry
            .overtaking
            .entry(process.receives[index].channel_of_receive(process.rank))
            .or_default();
        *last = carry.receives[index].number.max(*last);
    }
}
