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

/// `MPI_COMM_SELF` can have the same id on all ranks, but its operations are separate. So on a
/// communicator of one member, each rank has a range of numbers to itself.
const NUMBERS_PER_RANK: f64 = (1 << 28) as f64;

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
    let single_member =
        trace_info.communicators.iter().filter(|communicator| communicator.size == 1);
    let single_member: FxHashSet<i32> = single_member.map(|communicator| communicator.id).collect();
    let table = |position: usize| {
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
            let owner = if single_member.contains(&communicator) { process.rank.max(0) } else { 0 };
            model::Participation {
                state: rows.of(position, part.state),
                communicator,
                sequence: part.sequence + f64::from(owner) * NUMBERS_PER_RANK,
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
    let participants = (0..processes.len()).filter(|&at| !processes[at].collectives.is_empty());
    let parts = control.map(participants.collect(), |position| Ok(table(position)))?;
    parts.into_iter().for_each(|part| run.model.collectives.append(part));
    store_communicators(processes, trace_info.communicators.iter().chain(&unlogged), run);
    Ok(())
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

#[cfg(test)]
mod tests {
    use crate::ingest::Collective;
    use crate::planted::{call, run_of, COMM_SELF};

    /// The numbers of two ranks' operations, if rank 0 makes `count` and rank 1 makes one.
    fn numbers(count: usize) -> Vec<f64> {
        let run = run_of(2, |processes| {
            for (process, count) in processes.iter_mut().zip([count, 1]) {
                for time in (0..count).map(|step| step as f64) {
                    call(process, "MPI_Allreduce", time, time + 0.5, |process| {
                        let at = process.here(0, time);
                        process.collective(at, Collective::on(COMM_SELF));
                    });
                }
            }
        });
        run.model.collectives.sequence.to_vec()
    }

    #[test]
    fn a_rank_s_numbers_on_comm_self_are_its_own_however_far_the_others_have_been_read() {
        let (early, late) = (numbers(1), numbers(3));
        assert_eq!(early[1], late[3]);
        assert!(!late[..3].contains(&early[1]));
    }
}
