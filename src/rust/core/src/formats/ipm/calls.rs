//! The rows of the main frame, which are also the model's costs.

use crate::base::table::{Table, NA, NA_INT};
use crate::model::mpi::{Group, Role};
use crate::model::{Cost, Run, TreeBuilder};
use std::collections::BTreeMap;

/// The MPI time that a banner does not break down.
pub const UNLISTED: &str = "(unlisted)";

pub struct Call<'a> {
    pub routine: &'a str,
    pub rank: i32,
    pub region: Option<&'a str>,
    pub calls: f64,
    pub time: f64,
    /// As IPM has them, also for calls that send nothing.
    pub bytes: f64,
}

/// IPM times these apart, and leaves them out of its MPI time.
pub fn is_file_call(routine: &str) -> bool {
    routine.starts_with("MPI_File_")
}

/// IPM's optional modules add routines of other libraries.
pub fn is_mpi(routine: &str) -> bool {
    routine.starts_with("MPI_") || routine == UNLISTED
}

impl Call<'_> {
    fn group(&self) -> Group {
        if is_mpi(self.routine) {
            Group::Mpi
        } else {
            Group::User
        }
    }

    fn bytes_sent(&self) -> f64 {
        match Role::of(self.routine) {
            _ if self.routine == UNLISTED => NA,
            Role::Start => NA,
            role if role.sends_data() => self.bytes,
            _ => 0.0,
        }
    }
}

pub fn store(calls: &[Call], run: &mut Run) {
    run.frame = Table::of(calls)
        .text("Routine", |call| call.routine)
        .real("Calls", |call| call.calls)
        .real("Time", |call| call.time)
        .real("Data.Sent", Call::bytes_sent)
        .int("Rank", |call| call.rank)
        .group(Call::group)
        .optional_text("Region", |call| call.region)
        .done();

    // Regions are no callers in the tree, as their inclusive time would be only that in MPI.
    let (mut tree, mut costs) = (TreeBuilder::default(), BTreeMap::new());
    for call in calls {
        let (rank, path) = (call.rank, tree.path(NA_INT, call.routine, call.group()));
        let nothing = Cost { path, rank, calls: 0.0, time: 0.0, bytes: 0.0, ..Cost::default() };
        let cost = costs.entry((rank, path)).or_insert(nothing);
        cost.calls += call.calls;
        cost.time += call.time;
        cost.bytes += call.bytes_sent();
        if matches!(Role::of(call.routine), Role::Init | Role::Finalize) {
            cost.outside = cost.time;
        }
    }
    (run.model.paths, run.model.costs) = (tree.finish(), costs.into_values().collect());
}
