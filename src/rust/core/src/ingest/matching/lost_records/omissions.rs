//! The calls without records that may have sent or received a message.

use crate::ingest::matching::unrecorded_calls::{
    Direction, MessageRoutine, RoutineSet, UnrecordedCall,
};
use crate::ingest::{ChannelCounts, Process};
use std::ops::Range;

/// The calls of one process that may hide a send, or those that may hide a receive.
pub struct Omissions {
    /// The calls, in the order of their states.
    pub calls: Vec<UnrecordedCall>,
    /// The lane of the calls, if they all have the same and none has been forgotten.
    pub only_lane: Option<u32>,
    /// Whether the calls can account for every end that the process's peers logged and it did not.
    pub cover_surplus: bool,
    /// Whether all of the calls are needed for that.
    pub equal_surplus: bool,
    /// How many messages the calls before each position can have carried.
    running: Vec<u64>,
}

/// The routines that a process called without a record, and that the tracer logs on no rank.
fn omitted(process: &Process, with_record: RoutineSet, is_whole: bool) -> RoutineSet {
    // In a run that ended properly, a receive that seems to be pending has completed without a
    // record.
    let pending = if has_ended(process, is_whole) { MessageRoutine::PENDING.bit() } else { 0 };
    process.unrecorded.without_record & (!with_record | pending)
}

fn has_ended(process: &Process, is_whole: bool) -> bool {
    is_whole
        && process.lanes.iter().all(|lane| lane.open.innermost().is_none_or(|o| o.call.is_none()))
}

fn with_record(processes: &[Process]) -> RoutineSet {
    processes.iter().fold(0, |all, process| all | process.unrecorded.with_record)
}

fn in_direction(routines: RoutineSet, direction: Direction) -> RoutineSet {
    let fitting = MessageRoutine::all_of(routines).filter(|c| c.most_messages(direction) > 0);
    fitting.map(MessageRoutine::bit).sum()
}

/// The routines that may hide sends, and those that may hide receives, on any process.
pub fn omitted_routines(processes: &[Process]) -> [RoutineSet; 2] {
    let with_record = with_record(processes);
    let all = processes.iter().fold(0, |all, process| all | omitted(process, with_record, true));
    [Direction::Send, Direction::Receive].map(|direction| in_direction(all, direction))
}

impl Omissions {
    /// By process and direction.
    pub fn of_all(
        processes: &[Process],
        channel_counts: &ChannelCounts,
        is_whole: bool,
    ) -> Vec<[Self; 2]> {
        let (with_record, surplus) = (with_record(processes), channel_counts.surplus());
        let of = |process: &Process, direction: Direction| {
            let routines = in_direction(omitted(process, with_record, is_whole), direction);
            let mut calls = process.unrecorded.calls.clone();
            calls.retain(|call| routines & call.routine.bit() != 0);
            calls.sort_by_key(|call| (call.state.lane, call.state.serial));
            let mut running = vec![0];
            for call in &calls {
                running.push(running[running.len() - 1] + call.routine.most_messages(direction));
            }
            let lanes = calls.first().zip(calls.last()).map(|(a, b)| (a.state.lane, b.state.lane));
            let lacking = surplus.get(&process.rank).map_or(0, |counts| counts[direction as usize]);
            let released = if direction == Direction::Receive { process.released_sends } else { 0 };
            let forgotten = process.unrecorded.most_forgotten_messages(routines, direction);
            let (lacking, hidden) =
                (lacking + released as u64, running[calls.len()].saturating_add(forgotten));
            Self {
                only_lane: lanes
                    .and_then(|(first, last)| (first == last && forgotten == 0).then_some(first)),
                cover_surplus: has_ended(process, is_whole) && lacking <= hidden,
                equal_surplus: lacking == hidden,
                calls,
                running,
            }
        };
        processes
            .iter()
            .map(|process| [of(process, Direction::Send), of(process, Direction::Receive)])
            .collect()
    }

    pub fn is_empty(&self) -> bool {
        self.calls.is_empty()
    }

    pub fn most_messages(&self, calls: Range<usize>) -> u64 {
        self.running[calls.end] - self.running[calls.start]
    }
}

/// Sentences on what the tracer left out that can explain missing ends. `lacking` says whether
/// sends are missing, and whether receives are.
pub fn reasons(processes: &[Process], lacking: [bool; 2], recorder: &str) -> Vec<String> {
    let with_record = with_record(processes);
    let omitted = omitted_routines(processes).into_iter().zip(lacking);
    let routines = omitted.fold(0, |all, (set, lacks)| if lacks { all | set } else { all });
    let names: Vec<_> = MessageRoutine::all_of(routines)
        .map(MessageRoutine::name)
        .filter(|name| !name.is_empty())
        .collect();
    let mut reasons = Vec::new();
    if routines & MessageRoutine::PENDING.bit() != 0 {
        let amount = if with_record & MessageRoutine::PENDING.bit() == 0 { "any" } else { "some" };
        reasons.push(format!(
            "{recorder} did not log the completion of {amount} of the non-blocking receives (MPI_Irecv)."
        ));
    }
    if !names.is_empty() {
        reasons.push(format!("{recorder} logged no message for {}.", names.join(", ")));
    }
    if routines & MessageRoutine::LOST_RECORDS.bit() != 0 {
        reasons.push("Stretches of the run were not recorded.".to_owned());
    }
    reasons
}
