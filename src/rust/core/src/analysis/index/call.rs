//! What an MPI call may have to wait for, by its name.

use crate::model::mpi::Role;
use crate::model::WaitKind;

/// Whom the members of a collective operation need.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pattern {
    /// Each needs all.
    All(WaitKind),
    /// Each may need all, which shows only in that nobody leaves before the last has come.
    Loose(WaitKind),
    FromRoot,
    ToRoot,
    /// Each needs those before it.
    Scan,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Call {
    /// No MPI call at all.
    None,
    /// Needs no other rank.
    Local,
    /// Starts a request of a kind that no trace follows.
    Untracked,
    /// Starts a send or a receive.
    Request {
        is_synchronous: bool,
    },
    Send {
        is_synchronous: bool,
    },
    BufferedSend,
    SendReceive,
    Receive,
    Probe,
    /// A probe that does not block.
    Peek,
    Test,
    Wait,
    Collective(Pattern),
    CollectiveStart(Pattern),
    /// File access that needs no other rank.
    Io,
    /// Starts a file access without blocking.
    IoStart,
    Unknown,
}

const LOCAL_STEMS: &[&str] = &[
    "Add_error",
    "Address",
    "Aint_",
    "Alloc_mem",
    "Attr_",
    "Buffer_attach",
    "Cancel",
    "Cart",
    "Comm_c2f",
    "Comm_call_",
    "Comm_compare",
    "Comm_create_errhandler",
    "Comm_create_keyval",
    "Comm_delete_",
    "Comm_f2c",
    "Comm_free",
    "Comm_get_",
    "Comm_group",
    "Comm_rank",
    "Comm_remote_",
    "Comm_set_",
    "Comm_size",
    "Comm_test_",
    "Dims_",
    "Dist_graph_neighbors",
    "Err",
    "Finalized",
    "Free_mem",
    "Get",
    "Graph",
    "Group_",
    "Info_",
    "Initialized",
    "Is_thread_main",
    "Keyval_",
    "Op_",
    "Pack",
    "Pcontrol",
    "Put",
    "Accumulate",
    "Query_thread",
    "Reduce_local",
    "Request_free",
    "Status_",
    "Test_cancelled",
    "Topo_test",
    "Type_",
    "Unpack",
    "Win_get_",
    "Win_set_",
    "Win_post",
    "Win_shared_query",
    "Wtick",
    "Wtime",
];

const CREATORS: &[&str] = &[
    "Cart_create",
    "Cart_sub",
    "Comm_create",
    "Comm_create_group",
    "Comm_dup",
    "Comm_dup_with_info",
    "Comm_split",
    "Comm_split_type",
    "Dist_graph_create",
    "Dist_graph_create_adjacent",
    "Graph_create",
    "Intercomm_create",
    "Intercomm_merge",
    "Win_allocate",
    "Win_allocate_shared",
    "Win_create",
    "Win_create_dynamic",
    "Win_free",
];

impl Call {
    /// `name` is that of a state of the group MPI.
    pub fn named(name: &str) -> Self {
        let call = name.strip_prefix("MPI_").unwrap_or(name);
        let call = call.strip_suffix("_c").unwrap_or(call);
        let is_synchronous = matches!(call, "Ssend" | "Issend");
        match Role::of(name) {
            Role::Init | Role::Finalize => Self::Local,
            Role::BlockingSend if matches!(call, "Bsend" | "Rsend") => Self::BufferedSend,
            Role::BlockingSend => Self::Send { is_synchronous },
            // Tracers log no message for it, though it sends and receives one.
            Role::NonblockingSend if call.starts_with("Isendrecv") => Self::Untracked,
            Role::NonblockingSend | Role::NonblockingReceive | Role::Start => {
                Self::Request { is_synchronous }
            }
            Role::SendReceive => Self::SendReceive,
            Role::BlockingReceive | Role::MatchedReceive => Self::Receive,
            Role::Probe if call.starts_with('I') => Self::Peek,
            Role::Probe => Self::Probe,
            Role::Wait => Self::Wait,
            Role::Test => Self::Test,
            _ => Self::other(call),
        }
    }

    fn other(call: &str) -> Self {
        let started = match call {
            "Comm_idup" => pattern("Comm_dup"),
            _ => call.strip_prefix('I').and_then(|rest| pattern(&capitalised(rest))),
        };
        match (pattern(call), started) {
            (Some(pattern), _) => Self::Collective(pattern),
            (_, Some(pattern)) => Self::CollectiveStart(pattern),
            _ if call.starts_with("File_iread") || call.starts_with("File_iwrite") => Self::IoStart,
            _ if call.starts_with("File_") => Self::Io,
            _ if call
                .strip_suffix("_init")
                .is_some_and(|operation| pattern(operation).is_some()) =>
            {
                Self::Untracked
            }
            _ if matches!(call, "Request_get_status" | "Win_test" | "Parrived") => Self::Test,
            _ if matches!(
                call,
                "Rput" | "Rget" | "Raccumulate" | "Rget_accumulate" | "Grequest_start"
            ) =>
            {
                Self::Untracked
            }
            _ if call.ends_with("_init")
                || LOCAL_STEMS.iter().any(|stem| call.starts_with(stem)) =>
            {
                Self::Local
            }
            _ => Self::Unknown,
        }
    }

    pub fn polls(self) -> bool {
        matches!(self, Self::Test | Self::Peek)
    }

    pub fn is_io(self) -> bool {
        matches!(self, Self::Io | Self::IoStart) || self.is_collective_io()
    }

    pub fn is_collective_io(self) -> bool {
        self == Self::Collective(Pattern::Loose(WaitKind::CollectiveIo))
    }

    /// Whether it is a collective that MPI lets some members leave before the last has come.
    pub fn lets_members_leave(self) -> bool {
        let (Self::Collective(pattern) | Self::CollectiveStart(pattern)) = self else {
            return false;
        };
        matches!(pattern, Pattern::FromRoot | Pattern::ToRoot | Pattern::Scan)
    }
}

fn capitalised(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

fn pattern(call: &str) -> Option<Pattern> {
    let is_collective_access = |access: &str| {
        matches!(access, "open" | "close" | "sync" | "set_view" | "set_size" | "preallocate")
            || (!access.starts_with('i')
                && (access.ends_with("_all") || access.ends_with("_ordered")))
    };
    Some(match call {
        "Barrier" => Pattern::All(WaitKind::Barrier),
        "Allreduce" | "Alltoall" | "Allgather" | "Allgatherv" => Pattern::All(WaitKind::AllToAll),
        "Reduce_scatter" | "Reduce_scatter_block" => Pattern::All(WaitKind::AllToAll),
        "Alltoallv" | "Alltoallw" | "MPI Collective Sync" => Pattern::Loose(WaitKind::AllToAll),
        "Bcast" | "Scatter" | "Scatterv" => Pattern::FromRoot,
        "Reduce" | "Gather" | "Gatherv" => Pattern::ToRoot,
        "Scan" | "Exscan" => Pattern::Scan,
        "Win_fence" => Pattern::Loose(WaitKind::Fence),
        _ if call.starts_with("Neighbor_") && !call.ends_with("_init") => {
            Pattern::Loose(WaitKind::Neighbours)
        }
        _ if CREATORS.contains(&call) => Pattern::Loose(WaitKind::Creation),
        _ if call.strip_prefix("File_").is_some_and(is_collective_access) => {
            Pattern::Loose(WaitKind::CollectiveIo)
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_that_is_not_known_to_be_local_is_not_taken_for_local() {
        let calls = [
            "MPI_Cart_shift",
            "MPI_Comm_spawn",
            "MPI_Win_unlock",
            "MPI_Ireduce",
            "MPI_File_write_at",
        ];
        let expected = [
            Call::Local,
            Call::Unknown,
            Call::Unknown,
            Call::CollectiveStart(Pattern::ToRoot),
            Call::Io,
        ];
        assert_eq!(calls.map(Call::named), expected);
        assert_eq!(
            Call::named("MPI_Cart_create"),
            Call::Collective(Pattern::Loose(WaitKind::Creation))
        );
    }
}
