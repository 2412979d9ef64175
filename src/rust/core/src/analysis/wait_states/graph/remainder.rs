//! Decides what a call's time is, apart from the waits that were found.
//!
//! It is transfer only on proof, which means that all that the call may have waited for is known.
//! An `MPI_Wait` may also complete a request that the tracer does not follow, such as a persistent
//! collective. Its time is then unsplit.

use super::draft::Draft;
use crate::analysis::index::call::Call;
use crate::analysis::index::trace::Thread;
use crate::model::routine::RegionRole;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Remainder {
    /// All that the call may have waited for is known.
    Explained,
    Unexplained,
    /// The call completes a file access that was started without blocking.
    FileAccess,
}

pub fn of_states(draft: &mut Draft) -> Vec<Remainder> {
    let mut remainders = vec![Remainder::Explained; draft.trace.states.len()];
    for thread in &draft.trace.threads {
        of_thread(draft, thread, &mut remainders);
    }
    remainders
}

fn of_thread(draft: &mut Draft, thread: &Thread, remainders: &mut [Remainder]) {
    let (trace, tree) = (draft.trace, draft.tree);
    let mut has_loose_requests = draft.ranks_with_loose_requests.contains(&thread.rank);
    let has_inferred_sends = draft.ranks_with_inferred_sends.contains(&thread.rank);
    let is_complete = trace.model.traits.is_complete.contains(&true);
    let mut open_file_accesses = 0_usize;
    for state in thread.states() {
        let (call, marks) = (tree.call(state), draft.marks[state]);
        let is_sure = marks.is_linked && !marks.has_unknown_partner;
        let is_explained = match call {
            Call::None => marks.is_linked || trace.region_role(state) != RegionRole::ThreadBarrier,
            Call::Local | Call::Request { .. } | Call::BufferedSend | Call::Io => true,
            Call::IoStart => {
                open_file_accesses += 1;
                true
            }
            Call::Untracked | Call::CollectiveStart(_) => {
                has_loose_requests |= !is_sure && !is_complete;
                true
            }
            Call::Wait if open_file_accesses > 0 && !marks.completes && !marks.is_linked => {
                let takes_all = tree.routine(tree.of_state[state]).ends_with("all");
                open_file_accesses = if takes_all { 0 } else { open_file_accesses - 1 };
                remainders[state] = Remainder::FileAccess;
                continue;
            }
            // Such a call without a message has `MPI_PROC_NULL` as its partner, or no active
            // request.
            Call::Wait | Call::Send { .. } | Call::Receive | Call::SendReceive
                if is_complete && !marks.is_linked && !marks.completes =>
            {
                remainders[state] = if marks.has_unknown_partner {
                    Remainder::Unexplained
                } else {
                    Remainder::Explained
                };
                continue;
            }
            Call::Wait => {
                (marks.is_linked || has_inferred_sends)
                    && !marks.has_unknown_partner
                    && !has_loose_requests
            }
            _ => is_sure,
        };
        if !is_explained {
            remainders[state] = Remainder::Unexplained;
        }
        if !marks.is_linked {
            draft.coverage.note_unlinked(call, marks.has_unknown_partner);
        }
    }
}
