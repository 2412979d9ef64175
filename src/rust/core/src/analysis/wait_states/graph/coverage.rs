//! What the trace did not allow to be checked, and what had to be assumed.

use crate::analysis::index::call::{Call, Pattern};
use crate::base::table::Table;

#[derive(Debug, Default, Clone)]
pub struct Coverage {
    pub unmatched_messages: usize,
    /// Matched messages whose receive is in no known MPI call.
    pub unplaced_receives: usize,
    /// Matched messages for which the send's completion or the receive's posting is not logged.
    pub unlinked_requests: usize,
    /// Collective calls without a communicator, or whose other members were not all found.
    pub unmatched_collectives: usize,
    pub rootless_collectives: usize,
    /// Collective calls that need not hold everybody up, and are not known to have done so.
    pub loose_collectives: usize,
    /// Collective calls without a record that were taken to be on all ranks.
    pub assumed_collectives: usize,
    pub backward_messages: usize,
    /// Barriers and their kin that a member left before the last had entered.
    pub backward_collectives: usize,
    pub most_backward: f64,
}

impl Coverage {
    /// `is_counted` if the call is already among the rootless ones.
    #[inline]
    pub(crate) fn note_unlinked(&mut self, call: Call, is_counted: bool) {
        match call {
            Call::Collective(Pattern::Loose(_)) | Call::CollectiveStart(Pattern::Loose(_)) => {
                self.loose_collectives += 1
            }
            Call::Collective(_) | Call::CollectiveStart(_) if !is_counted => {
                self.unmatched_collectives += 1
            }
            _ => {}
        }
    }

    pub fn table(&self) -> Table {
        Table::of(std::slice::from_ref(self))
            .real("Unmatched.Messages", |g| g.unmatched_messages as f64)
            .real("Unplaced.Receives", |g| g.unplaced_receives as f64)
            .real("Unlinked.Requests", |g| g.unlinked_requests as f64)
            .real("Unmatched.Collectives", |g| g.unmatched_collectives as f64)
            .real("Rootless.Collectives", |g| g.rootless_collectives as f64)
            .real("Loose.Collectives", |g| g.loose_collectives as f64)
            .real("Assumed.Collectives", |g| g.assumed_collectives as f64)
            .real("Backward.Messages", |g| g.backward_messages as f64)
            .real("Backward.Collectives", |g| g.backward_collectives as f64)
            .real("Most.Backward", |g| g.most_backward)
            .done()
    }
}
