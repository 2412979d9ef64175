//! Turns the processes of a read into the tables of a run.

mod doubts;
mod frame;
mod messages;
mod outline;
mod records;
mod spans;

use super::{Process, Setup};
use crate::base::memory::need_room;
use crate::base::table::NA_INT;
use crate::base::Result;
use crate::model::Run;

pub use outline::{Communicator, Outline};

pub fn assemble(
    mut processes: Vec<Process>,
    setup: Setup,
    outline: &Outline,
    run: &mut Run,
) -> Result<()> {
    processes.sort_by_key(|process| (process.rank == NA_INT, process.rank));
    for process in &mut processes {
        process.forget_dropped();
        process.lanes.iter_mut().for_each(|lane| spans::count_unended(lane, setup));
    }
    need_room(processes.iter().map(bytes_to_come).sum())?;
    spans::store(&processes, run);
    doubts::about_states(&processes, run);
    let rows = frame::store(&mut processes, setup, run)?;
    let unmatched = messages::store(&processes, &rows, setup.control, run)?;
    for process in &mut processes {
        (process.sends, process.receives) = (Vec::new(), Vec::new());
    }
    doubts::about_messages(&processes, unmatched, outline, run);
    records::store_collectives(&processes, &rows, setup.control, run)?;
    records::store_communicators(&processes, outline, run);
    records::store_events(&processes, outline, run);
    records::store_annotations(&processes, &rows, run);
    Ok(())
}

/// About what the tables add to a process.
fn bytes_to_come(process: &Process) -> u64 {
    let states: usize = process.lanes.iter().map(|lane| lane.states.len()).sum();
    16 * states as u64 + 64 * (process.sends.len() + process.collectives.len()) as u64
}
