//! The MPI calls that the builder looks at when they end. If such a call has logged no record, the
//! tracer may have left something out.

use super::process::StateRef;
use crate::ingest::matching::unrecorded_calls::MessageRoutine;
use crate::ingest::{Kind, KindId, Process};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Watch {
    Nothing,
    MessageRoutine(MessageRoutine),
    MatchedProbe,
    /// A collective that no member leaves before all have entered.
    SynchronisingCollective,
    NonblockingCollective,
    /// `MPI_Comm_create_group`, in which only some members of its communicator take part.
    CreateGroup,
    Wait,
    WaitAll,
    Test,
    Post,
    StartEpoch,
    CompleteEpoch,
    WaitEpoch,
    TestEpoch,
    /// Any other call of one-sided communication.
    OneSided,
}

impl Watch {
    /// Classifies a call by its C name.
    pub fn of(name: &str) -> Self {
        const COLLECTIVES: &str =
            "Iallgather Iallreduce Ialltoall Ibarrier Ibcast Iexscan Igather \
            Ineighbor Ireduce Iscan Iscatter";
        const ACCESSES: &str = "Put Get Accumulate Get_accumulate Fetch_and_op Compare_and_swap \
            Rput Rget Raccumulate Rget_accumulate";
        let name = name.strip_suffix("_c").unwrap_or(name);
        match name.strip_prefix("MPI_").unwrap_or("") {
            "Mprobe" | "Improbe" => Self::MatchedProbe,
            "Barrier" | "Allreduce" | "Alltoall" | "Allgather" | "Reduce_scatter_block" => {
                Self::SynchronisingCollective
            }
            "Comm_create_group" => Self::CreateGroup,
            "Wait" | "Waitany" => Self::Wait,
            "Waitall" => Self::WaitAll,
            "Test" | "Testany" | "Testall" | "Testsome" | "Waitsome" => Self::Test,
            "Win_post" => Self::Post,
            "Win_start" => Self::StartEpoch,
            "Win_complete" => Self::CompleteEpoch,
            "Win_wait" => Self::WaitEpoch,
            "Win_test" => Self::TestEpoch,
            call if call.starts_with("Win_")
                || ACCESSES.split(' ').any(|access| access == call) =>
            {
                Self::OneSided
            }
            call if COLLECTIVES.split(' ').any(|stem| call.starts_with(stem)) => {
                Self::NonblockingCollective
            }
            _ => MessageRoutine::named(name).map_or(Self::Nothing, Self::MessageRoutine),
        }
    }
}

/// The watched call that a thread has entered last.
#[derive(Debug, Clone, Copy)]
pub struct Watched {
    pub serial: u32,
    pub start: f64,
    pub kind: KindId,
    pub watch: Watch,
}

impl Process<'_> {
    #[inline(always)]
    pub(crate) fn note_end(&mut self, kind: Kind, state: StateRef, end: f64) {
        let has_logged = self.lanes[state.lane as usize].last_logged_in == state.serial;
        match kind.watch {
            Watch::Nothing | Watch::CreateGroup => {}
            Watch::SynchronisingCollective => self.note_visit(state, end),
            Watch::MessageRoutine(routine) => self.unrecorded.note(routine, has_logged, state, end),
            Watch::MatchedProbe => self.unrecorded.note_probe(state),
            Watch::NonblockingCollective => self.note_started(kind.id, has_logged, state),
            Watch::Wait | Watch::WaitAll | Watch::Test => {
                self.unlogged.note_completing(kind.watch, has_logged, state)
            }
            _ => self.epochs.note_end(state, end),
        }
    }
}
