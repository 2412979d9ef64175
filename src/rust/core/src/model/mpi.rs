//! What the MPI standard says about each call, as far as readers and analyses need it.

pub use crate::base::table::Group;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Init,
    Finalize,
    BlockingSend,
    NonblockingSend,
    /// Starts persistent sends or receives.
    Start,
    SendReceive,
    BlockingReceive,
    /// Completes the receive of a message that a probe has already matched.
    MatchedReceive,
    NonblockingReceive,
    Probe,
    Wait,
    Test,
    Barrier,
    AllToAll,
    Broadcast,
    Reduce,
    /// A blocking collective for which no wait state is defined.
    OtherCollective,
    /// Sends data in another way: non-blocking collectives and one-sided calls.
    OtherSender,
    Other,
}

impl Role {
    /// The role of a call, by its C name.
    pub fn of(name: &str) -> Self {
        let Some(call) = name.strip_prefix("MPI_") else { return Self::Other };
        // MPI 4's large-count calls end in `_c`.
        match call.strip_suffix("_c").unwrap_or(call) {
            "Init" | "Init_thread" => Self::Init,
            "Finalize" => Self::Finalize,
            "Send" | "Ssend" | "Bsend" | "Rsend" => Self::BlockingSend,
            "Isend" | "Issend" | "Ibsend" | "Irsend" => Self::NonblockingSend,
            "Isendrecv" | "Isendrecv_replace" => Self::NonblockingSend,
            "Start" | "Startall" => Self::Start,
            "Sendrecv" | "Sendrecv_replace" => Self::SendReceive,
            "Recv" => Self::BlockingReceive,
            "Mrecv" => Self::MatchedReceive,
            "Irecv" | "Imrecv" => Self::NonblockingReceive,
            "Probe" | "Iprobe" | "Mprobe" | "Improbe" => Self::Probe,
            "Wait" | "Waitall" | "Waitany" | "Waitsome" => Self::Wait,
            "Test" | "Testall" | "Testany" | "Testsome" => Self::Test,
            "Barrier" => Self::Barrier,
            "Allreduce" | "Alltoall" | "Allgather" | "Allgatherv" => Self::AllToAll,
            "Reduce_scatter" | "Reduce_scatter_block" => Self::AllToAll,
            "Bcast" | "Scatter" | "Scatterv" => Self::Broadcast,
            "Reduce" | "Gather" | "Gatherv" => Self::Reduce,
            "Alltoallv" | "Alltoallw" | "Scan" | "Exscan" => Self::OtherCollective,
            "Put" | "Rput" | "Accumulate" | "Raccumulate" => Self::OtherSender,
            "Get_accumulate" | "Rget_accumulate" => Self::OtherSender,
            "Fetch_and_op" | "Compare_and_swap" => Self::OtherSender,
            call if call.starts_with("Neighbor_") || call.starts_with("Ineighbor_") => {
                Self::OtherSender
            }
            call if is_nonblocking_data_collective(call) => Self::OtherSender,
            _ => Self::Other,
        }
    }

    pub fn sends_to_a_peer(self) -> bool {
        matches!(self, Self::BlockingSend | Self::NonblockingSend | Self::Start | Self::SendReceive)
    }

    pub fn completes_receives(self) -> bool {
        matches!(
            self,
            Self::BlockingReceive
                | Self::MatchedReceive
                | Self::SendReceive
                | Self::Wait
                | Self::Test
        )
    }

    pub fn is_point_to_point(self) -> bool {
        self.sends_to_a_peer()
            || self.completes_receives()
            || matches!(self, Self::NonblockingReceive | Self::Probe)
    }

    pub fn is_collective(self) -> bool {
        matches!(
            self,
            Self::Barrier | Self::AllToAll | Self::Broadcast | Self::Reduce | Self::OtherCollective
        )
    }

    pub fn sends_data(self) -> bool {
        self.sends_to_a_peer()
            || self == Self::OtherSender
            || (self.is_collective() && self != Self::Barrier)
    }
}

fn is_nonblocking_data_collective(call: &str) -> bool {
    const STEMS: [&str; 9] = [
        "Iallgather",
        "Iallreduce",
        "Ialltoall",
        "Ibcast",
        "Iexscan",
        "Igather",
        "Ireduce",
        "Iscan",
        "Iscatter",
    ];
    STEMS.iter().any(|stem| call.starts_with(stem))
}

/// Whether `name` is spelt like a C function of MPI: `MPI_Comm_rank`, but not `MPI_my_setup`.
pub fn is_spelt_like_a_call(name: &str) -> bool {
    let mut letters = name.strip_prefix("MPI_").unwrap_or("").bytes();
    letters.next().is_some_and(|first| first.is_ascii_uppercase())
        && letters.all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'_')
}

/// `MPI_Comm_rank` for `COMM_RANK` or `comm_rank`.
pub fn c_name(call: &str) -> String {
    let mut letters = call.chars();
    let first = letters.next().map(|first| first.to_ascii_uppercase());
    "MPI_".chars().chain(first).chain(letters.map(|c| c.to_ascii_lowercase())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn receives_and_barriers_send_nothing() {
        for call in ["MPI_Recv", "MPI_Irecv", "MPI_Barrier", "MPI_Ibarrier", "MPI_Pack", "Send"] {
            assert!(!Role::of(call).sends_data(), "{call}");
        }
        for call in ["MPI_Send_c", "MPI_Startall", "MPI_Ialltoallv", "MPI_Put", "MPI_Scan"] {
            assert!(Role::of(call).sends_data(), "{call}");
        }
    }

    #[test]
    fn a_users_name_is_not_a_call() {
        assert!(is_spelt_like_a_call("MPI_Type_f2c"));
        assert!(!is_spelt_like_a_call("MPI_my_own_setup"));
        assert!(!is_spelt_like_a_call("MPI_HaloExchange"));
    }
}
