//! Writes the tables of collectives and of communicators.

use super::states::Rows;
use super::trace_info::{Communicator, TraceInfo};
use crate::base::problems::Problem;
use crate::base::table::NA_INT;
use crate::base::{Control, Result};
use crate::ingest::builder::collectives::{Participation, UNLOGGED_COMMUNICATOR};
use crate::ingest::Process;
use crate::model::schema::Rows as _;
use crate::model::{self, Collectives, Run};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn store(
    processes: &[Process],
    rows: &Rows,
    trace_info: &TraceInfo,
    control: &Control,
    run: &mut Run,
) -> Result<()> {
    let unlogged = unlogged_communicator(processes, trace_info, run);
    let roots: FxHashMap<(i32, u64), i32> = (processes.iter())
        .flat_map(|process| {
            process.intercommunicator_roots.iter().map(|&instance| (instance, process.rank))
        })
        .collect();
    let table = |position: usize, earlier: FxHashMap<i32, f64>| {
        let process = &processes[position];
        // If the rank has requests whose completion was not logged, a wait without a record may
        // have completed one of those instead.
        let completions =
            process.unlogged.completions.iter().filter(|_| !process.has_open_requests);
        let completions: FxHashMap<_, _> = completions.copied().collect();
        let row = |part: &Participation| {
            let communicator = part.operation.communicator;
            let completed_in = completions.get(&part.state).unwrap_or(&part.completed_in);
            let root = roots.get(&(communicator, part.sequence as u64));
            model::Participation {
                state: rows.of(position, part.state),
                communicator,
                sequence: part.sequence + earlier.get(&communicator).unwrap_or(&0.0),
                root: *root.unwrap_or(&part.operation.root),
                bytes_sent: part.operation.bytes_sent,
                bytes_received: part.operation.bytes_received,
                completed_in: rows.of(position, *completed_in),
                side: (trace_info.side)(communicator, process.rank).unwrap_or(NA_INT),
                position: (trace_info.position)(communicator, process.rank).unwrap_or(NA_INT),
            }
        };
        let is_known = |part: &&Participation| {
            unlogged.is_some() || part.operation.communicator != UNLOGGED_COMMUNICATOR
        };
        process.collectives.iter().filter(is_known).map(row).collect::<Collectives>()
    };
    let mut participants: Vec<_> =
        single_member_offsets(processes, trace_info).into_iter().enumerate().collect();
    participants.retain(|(position, _)| !processes[*position].collectives.is_empty());
    let parts = control.map(participants, |(position, earlier)| Ok(table(position, earlier)))?;
    parts.into_iter().for_each(|part| run.model.collectives.append(part));
    store_communicators(processes, trace_info.communicators.iter().chain(&unlogged), run);
    Ok(())
}

/// What to add to each rank's numbers on communicators of one member. `MPI_COMM_SELF` can have the
/// same id on all ranks, but its operations are separate. So each rank's numbers continue those of
/// the ranks before it.
fn single_member_offsets(
    processes: &[Process],
    trace_info: &TraceInfo,
) -> Vec<FxHashMap<i32, f64>> {
    let single_member =
        trace_info.communicators.iter().filter(|communicator| communicator.size == 1);
    let mut totals: FxHashMap<i32, f64> =
        single_member.map(|communicator| (communicator.id, 0.0)).collect();
    let offsets = |process: &Process| {
        let offset = |(&id, count): (&i32, &f64)| {
            let total = totals.get_mut(&id)?;
            Some((id, std::mem::replace(total, *total + count)))
        };
        process.collective_counts.iter().filter_map(offset).collect()
    };
    processes.iter().map(offsets).collect()
}

/// The communicator of the non-blocking collectives that logged nothing. They are taken to be on
/// the world if every rank made the same calls and the run has no smaller communicator.
fn unlogged_communicator(
    processes: &[Process],
    trace_info: &TraceInfo,
    run: &Run,
) -> Option<Communicator> {
    let size = run.processes?;
    let calls = |process: &Process| {
        Some((*process.collective_counts.get(&UNLOGGED_COMMUNICATOR)?, process.unlogged.signature))
    };
    let first = calls(processes.first()?)?;
    let agreeing = processes.iter().filter(|process| calls(process) == Some(first)).count();
    let is_trivial = |other: &Communicator| {
        (other.size == 1 || other.size == size) && (trace_info.side)(other.id, 0).is_none()
    };
    let name = Some("non-blocking collectives, matched by the order of their calls".to_owned());
    (agreeing == size as usize
        && !trace_info.peers_are_local
        && trace_info.communicators.iter().all(is_trivial))
    .then_some(Communicator { id: UNLOGGED_COMMUNICATOR, name, size })
}

/// Writes the communicators, and whether their members' collectives can be matched by number. They
/// cannot if the members logged different counts, as after a pause in logging. A file that merely
/// ends early is in step up to its end.
fn store_communicators<'c>(
    processes: &[Process],
    communicators: impl Iterator<Item = &'c Communicator>,
    run: &mut Run,
) {
    let (mut counts, mut out_of_step) = (FxHashMap::default(), FxHashSet::default());
    for (&communicator, &count) in processes.iter().flat_map(|process| &process.collective_counts) {
        if *counts.entry(communicator).or_insert(count) != count {
            out_of_step.insert(communicator);
        }
    }
    let ends_early = run.problems.has(Problem::CutShort) && !run.problems.has(Problem::Corrupt);
    let row = |c: &Communicator| model::Communicator {
        id: c.id,
        name: c.name.clone(),
        size: c.size,
        is_in_step: ends_early || c.size == 1 || !out_of_step.contains(&c.id),
    };
    run.model.communicators = communicators.map(row).collect();
}
