//! Extrae's numbers for MPI's calls. They have never changed, so they are safer than a .pcf's
//! labels.

#[rustfmt::skip]
const CALLS: &[(i64, &str)] = &[
    (1, "Send"), (2, "Recv"), (3, "Isend"), (4, "Irecv"), (5, "Wait"), (6, "Waitall"), (7, "Bcast"),
    (8, "Barrier"), (9, "Reduce"), (10, "Allreduce"), (11, "Alltoall"), (12, "Alltoallv"),
    (13, "Gather"), (14, "Gatherv"), (15, "Scatter"), (16, "Scatterv"), (17, "Allgather"),
    (18, "Allgatherv"), (19, "Comm_rank"), (20, "Comm_size"), (21, "Comm_create"), (22, "Comm_dup"),
    (23, "Comm_split"), (25, "Comm_free"), (30, "Scan"), (31, "Init"), (32, "Finalize"),
    (33, "Bsend"), (34, "Ssend"), (35, "Rsend"), (36, "Ibsend"), (37, "Issend"), (38, "Irsend"),
    (39, "Test"), (40, "Cancel"), (41, "Sendrecv"), (42, "Sendrecv_replace"), (43, "Cart_create"),
    (45, "Cart_coords"), (49, "Cart_sub"), (54, "Graph_create"), (59, "Waitany"), (60, "Waitsome"),
    (61, "Probe"), (62, "Iprobe"), (63, "Win_create"), (64, "Win_free"), (65, "Put"), (66, "Get"),
    (68, "Win_fence"), (69, "Win_start"), (70, "Win_complete"), (71, "Win_post"), (72, "Win_wait"),
    (74, "Win_lock"), (75, "Win_unlock"), (80, "Reduce_scatter"), (96, "Intercomm_create"),
    (97, "Intercomm_merge"), (112, "Bsend_init"), (115, "Request_free"), (116, "Recv_init"),
    (117, "Send_init"), (121, "Rsend_init"), (122, "Ssend_init"), (123, "Start"), (124, "Startall"),
    (125, "Testall"), (126, "Testany"), (128, "Testsome"), (141, "File_open"), (142, "File_close"),
    (143, "File_read"), (144, "File_read_all"), (145, "File_write"), (146, "File_write_all"),
    (147, "File_read_at"), (148, "File_read_at_all"), (149, "File_write_at"),
    (150, "File_write_at_all"), (151, "Comm_spawn"), (152, "Comm_spawn_multiple"),
    (153, "Request_get_status"), (154, "Ireduce"), (155, "Iallreduce"), (156, "Ibarrier"),
    (157, "Ibcast"), (158, "Ialltoall"), (159, "Ialltoallv"), (160, "Iallgather"),
    (161, "Iallgatherv"), (162, "Igather"), (163, "Igatherv"), (164, "Iscatter"),
    (165, "Iscatterv"), (166, "Ireduce_scatter"), (167, "Iscan"), (168, "Reduce_scatter_block"),
    (169, "Ireduce_scatter_block"), (170, "Alltoallw"), (171, "Ialltoallw"),
    (172, "Get_accumulate"), (173, "Dist_graph_create"), (174, "Neighbor_allgather"),
    (175, "Ineighbor_allgather"), (176, "Neighbor_allgatherv"), (177, "Ineighbor_allgatherv"),
    (178, "Neighbor_alltoall"), (179, "Ineighbor_alltoall"), (180, "Neighbor_alltoallv"),
    (181, "Ineighbor_alltoallv"), (182, "Neighbor_alltoallw"), (183, "Ineighbor_alltoallw"),
    (184, "Fetch_and_op"), (185, "Compare_and_swap"), (186, "Win_flush"), (187, "Win_flush_all"),
    (188, "Win_flush_local"), (189, "Win_flush_local_all"), (190, "Mprobe"), (191, "Improbe"),
    (192, "Mrecv"), (193, "Imrecv"), (194, "Comm_split_type"), (195, "File_write_all_begin"),
    (196, "File_write_all_end"), (197, "File_read_all_begin"), (198, "File_read_all_end"),
    (199, "File_write_at_all_begin"), (200, "File_write_at_all_end"),
    (201, "File_read_at_all_begin"), (202, "File_read_at_all_end"), (203, "File_read_ordered"),
    (204, "File_read_ordered_begin"), (205, "File_read_ordered_end"), (206, "File_read_shared"),
    (207, "File_write_ordered"), (208, "File_write_ordered_begin"), (209, "File_write_ordered_end"),
    (210, "File_write_shared"), (211, "Comm_dup_with_info"), (212, "Dist_graph_create_adjacent"),
    (213, "Comm_create_group"), (214, "Exscan"), (215, "Iexscan"),
];

pub fn name_of_call(value: i64) -> Option<String> {
    let position = CALLS.binary_search_by_key(&value, |(number, _)| *number).ok()?;
    let (_, name) = CALLS[position];
    Some(format!("MPI_{name}"))
}

pub const INIT: i64 = 31;
pub const FINALIZE: i64 = 32;

/// How a collective's members depend on each other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pattern {
    /// No member leaves before all have entered.
    Synchronising,
    Broadcast,
    Scatter,
    Reduce,
    Gather,
    Other,
}

impl Pattern {
    pub fn of(call: i64) -> Self {
        match call {
            8 | 10 | 11 | 17 | 18 => Self::Synchronising,
            7 | 157 => Self::Broadcast,
            15 | 16 | 164 | 165 => Self::Scatter,
            9 | 154 => Self::Reduce,
            13 | 14 | 162 | 163 => Self::Gather,
            _ => Self::Other,
        }
    }
}
