//! Turns the processes of a read into the tables of a run.

mod caveats;
mod collectives;
mod messages;
mod records;
mod rma_syncs;
mod spans;
mod states;
mod trace_info;

use crate::base::memory::need_room;
use crate::base::table::NA_INT;
use crate::base::Result;
use crate::ingest::builder::paired;
use crate::ingest::matching::lost_records;
use crate::ingest::matching::matcher::positions_by_rank;
use crate::ingest::{Process, Setup};
use crate::model::{Run, Trait};

pub use states::Rows;
pub use trace_info::{Communicator, TraceInfo};

pub fn assemble(
    processes: Vec<Process>,
    setup: Setup,
    trace_info: &TraceInfo,
    run: &mut Run,
) -> Result<()> {
    assemble_with_rows(processes, setup, trace_info, run).map(drop)
}

/// Like `assemble`, and returns the row of each state. [`Rows`] knows the processes by their
/// position in order of rank.
pub fn assemble_with_rows(
    mut processes: Vec<Process>,
    setup: Setup,
    trace_info: &TraceInfo,
    run: &mut Run,
) -> Result<Rows> {
    processes.sort_by_key(|process| (process.rank == NA_INT, process.rank));
    for process in &mut processes {
        process.forget_dropped();
        process.lanes.iter_mut().for_each(|lane| spans::count_unended(lane, setup));
    }
    need_room(processes.iter().map(bytes_to_come).sum())?;
    spans::store(&processes, run);
    caveats::about_states(&processes, run);
    let positions = positions_by_rank(&processes);
    let paired_calls = paired::find_calls(&mut processes, &positions, setup.control)?;
    let rows = states::store(&mut processes, setup, run)?;
    let pair =
        |processes: &[Process]| messages::pair(processes, &paired_calls, &rows, setup.control);
    if trace_info.share.is_some() {
        processes.iter_mut().for_each(Process::leave_ends_unpaired);
        run.model.messages = pair(&processes)?.0;
    } else {
        caveats::about_missing_ranks(&processes, run);
        let (mut messages, mut unmatched) = pair(&processes)?;
        // The search for lost records is costly, so it is made only where something points to them.
        let may_lack_records =
            unmatched.sends + unmatched.receives > 0 || lost_records::could_cancel_out(&processes);
        if may_lack_records
            && lost_records::resolve(&mut processes, !run.problems.lost_data(), setup.control)?
        {
            drop(messages);
            (messages, unmatched) = pair(&processes)?;
        }
        run.model.messages = messages;
        caveats::about_messages(&processes, unmatched, trace_info, run);
    }
    for process in &mut processes {
        (process.sends, process.receives, process.paired) = Default::default();
    }
    collectives::store(&processes, &rows, trace_info, setup.control, run)?;
    rma_syncs::store(&processes, &rows, run);
    records::store_events(&processes, trace_info, run);
    records::store_annotations(&processes, &rows, run);
    records::store_readings(&mut processes, &rows, trace_info, run);
    records::store_callers(&processes, &rows, run);
    records::store_pauses_and_devices(&processes, run);
    records::store_call_counts(setup.kinds, run);
    if trace_info.is_complete {
        run.model.traits = [Trait { is_complete: true, ..Trait::default() }].into_iter().collect();
    }
    run.model.routines = setup.kinds.routines();
    Ok(rows)
}

/// About how many bytes the tables need beyond what the process holds.
fn bytes_to_come(process: &Process) -> u64 {
    let states: usize = process.lanes.iter().map(|lane| lane.states.len()).sum();
    let records = process.sends.len() + process.paired.len() + process.collectives.len();
    16 * states as u64 + 64 * records as u64
}
