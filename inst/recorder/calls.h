/* The table of wrapped MPI functions: each one's name, its number of arguments, and a letter for
 * each argument.
 *
 *   c  communicator          C  communicator on which the call is collective
 *   w  window                W  window on which it is collective    X  the same, by pointer
 *                            F  file on which it is collective      Y  the same, by pointer
 *   d  destination           g  its tag
 *   s  source                h  its tag
 *   r  root                  k  target in a window     G  group of targets    x  type of lock
 *   n  count                 v  a count for each rank  P  partitions          t  datatype
 *   b  buffer, whose count and datatype mean nothing if it is MPI_IN_PLACE
 *   N  number of requests    R  requests that it may complete    Q  requests that it starts or frees
 *   Z  request to cancel     m  message that it receives
 *
 * These are results:
 *   q  new request           M  new message            S  status              A  statuses
 *   ?  flag of a poll        i  index of the completed request
 *   o  number of completed requests                    j  their indices
 *   1  new communicator      2  copy of a communicator that cannot be used yet
 *   3  new window            4  new file
 *
 * A dot is an argument that is not logged. CALL wraps one function. COUNTED also wraps its
 * large-count form, and the two macros below add the non-blocking and the persistent forms. */

#define SENDS(blocking, nonblocking) \
    COUNTED(blocking, 6, ".ntdgc") COUNTED(nonblocking, 7, ".ntdgcq") COUNTED(blocking##_init, 7, ".ntdgcq")
#define COLLECTIVE(blocking, nonblocking, n, n1, n2, letters) \
    COUNTED(blocking, n, letters) COUNTED(nonblocking, n1, letters "q") SINCE_4(COUNTED(blocking##_init, n2, letters ".q"))

CALL(Init, 2, "..")
CALL(Init_thread, 4, "....")
CALL(Finalize, 0, "")
CALL(Abort, 2, "..")

SENDS(Send, Isend)
SENDS(Ssend, Issend)
SENDS(Bsend, Ibsend)
SENDS(Rsend, Irsend)
COUNTED(Recv, 7, "...shcS")
COUNTED(Irecv, 7, "...shcq")
COUNTED(Recv_init, 7, "...shcq")
COUNTED(Sendrecv, 12, ".ntdg...shcS")
COUNTED(Sendrecv_replace, 9, ".ntdgshcS")
SINCE_4(COUNTED(Isendrecv, 12, ".ntdg...shcq"))
SINCE_4(COUNTED(Isendrecv_replace, 9, ".ntdgshcq"))
SINCE_4(CALL(Psend_init, 9, ".Pntdgc.q"))
SINCE_4(CALL(Precv_init, 9, "....shc.q"))
SINCE_4(CALL(Pready, 2, ".."))
SINCE_4(CALL(Pready_list, 3, "..."))
SINCE_4(CALL(Pready_range, 3, "..."))
SINCE_4(CALL(Parrived, 3, "..?"))
CALL(Probe, 4, "shcS")
CALL(Iprobe, 5, "shc?S")
CALL(Mprobe, 5, "shcMS")
CALL(Improbe, 6, "shc?MS")
COUNTED(Mrecv, 5, "...m.")
COUNTED(Imrecv, 5, "...mq")
COUNTED(Buffer_detach, 2, "..")

CALL(Start, 1, "Q")
CALL(Startall, 2, "NQ")
CALL(Request_free, 1, "Q")
CALL(Cancel, 1, "Z")
CALL(Wait, 2, "RS")
CALL(Waitany, 4, "NRiS")
CALL(Waitall, 3, "NRA")
CALL(Waitsome, 5, "NRojA")
CALL(Test, 3, "R?S")
CALL(Testany, 5, "NRi?S")
CALL(Testall, 4, "NR?A")
CALL(Testsome, 5, "NRojA")
CALL(Request_get_status, 3, ".?.")

CALL(Barrier, 1, "C")
CALL(Ibarrier, 2, "Cq")
SINCE_4(CALL(Barrier_init, 3, "C.q"))
COLLECTIVE(Bcast, Ibcast, 5, 6, 7, ".ntrC")
COLLECTIVE(Reduce, Ireduce, 7, 8, 9, "..nt.rC")
COLLECTIVE(Allreduce, Iallreduce, 6, 7, 8, "..nt.C")
COLLECTIVE(Scan, Iscan, 6, 7, 8, "..nt.C")
COLLECTIVE(Exscan, Iexscan, 6, 7, 8, "..nt.C")
COLLECTIVE(Reduce_scatter, Ireduce_scatter, 6, 7, 8, ".....C")
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, 6, 7, 8, "..nt.C")
COLLECTIVE(Gather, Igather, 8, 9, 10, "bnt...rC")
COLLECTIVE(Gatherv, Igatherv, 9, 10, 11, "bnt....rC")
COLLECTIVE(Scatter, Iscatter, 8, 9, 10, "...bntrC")
COLLECTIVE(Scatterv, Iscatterv, 9, 10, 11, "....bntrC")
COLLECTIVE(Allgather, Iallgather, 7, 8, 9, "....ntC")
COLLECTIVE(Allgatherv, Iallgatherv, 8, 9, 10, "bnt....C")
COLLECTIVE(Alltoall, Ialltoall, 7, 8, 9, "....ntC")
COLLECTIVE(Alltoallv, Ialltoallv, 9, 10, 11, ".....v.tC")
COLLECTIVE(Alltoallw, Ialltoallw, 9, 10, 11, "........C")
COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, 7, 8, 9, ".nt...C")
COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, 8, 9, 10, ".nt....C")
COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, 7, 8, 9, "......C")
COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, 9, 10, 11, "........C")
COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, 9, 10, 11, "........C")

CALL(Comm_dup, 2, "C1")
CALL(Comm_dup_with_info, 3, "C.1")
CALL(Comm_idup, 3, "C2q")
SINCE_4(CALL(Comm_idup_with_info, 4, "C.2q"))
CALL(Comm_create, 3, "C.1")
CALL(Comm_create_group, 4, "c..1")
SINCE_4(CALL(Comm_create_from_group, 5, "....1"))
CALL(Comm_split, 4, "C..1")
CALL(Comm_split_type, 5, "C...1")
CALL(Cart_create, 6, "C....1")
CALL(Cart_sub, 3, "C.1")
CALL(Graph_create, 6, "C....1")
CALL(Dist_graph_create, 9, "C.......1")
CALL(Dist_graph_create_adjacent, 10, "C........1")
CALL(Intercomm_create, 6, ".....1")
SINCE_4(CALL(Intercomm_create_from_groups, 8, ".......1"))
CALL(Intercomm_merge, 3, "C.1")
CALL(Comm_accept, 5, "....1")
CALL(Comm_connect, 5, "....1")
CALL(Comm_join, 2, ".1")
CALL(Comm_spawn, 8, "......1.")
CALL(Comm_spawn_multiple, 9, ".......1.")
CALL(Comm_disconnect, 1, ".")
CALL(Comm_free, 1, ".")

COUNTED(Win_create, 6, "....C3")
COUNTED(Win_allocate, 6, "...C.3")
COUNTED(Win_allocate_shared, 6, "...C.3")
CALL(Win_create_dynamic, 3, ".C3")
CALL(Win_free, 1, "X")
CALL(Win_fence, 2, ".W")
CALL(Win_post, 3, "G.w")
CALL(Win_start, 3, "G.w")
CALL(Win_complete, 1, "w")
CALL(Win_wait, 1, "w")
CALL(Win_test, 2, "w?")
CALL(Win_lock, 4, "xk.w")
CALL(Win_unlock, 2, "kw")
CALL(Win_lock_all, 2, ".w")
CALL(Win_unlock_all, 1, "w")
CALL(Win_flush, 2, "kw")
CALL(Win_flush_local, 2, "kw")
CALL(Win_flush_all, 1, "w")
CALL(Win_flush_local_all, 1, "w")
COUNTED(Put, 8, "...k...w")
COUNTED(Get, 8, "...k...w")
COUNTED(Accumulate, 9, "...k....w")
COUNTED(Get_accumulate, 12, "......k....w")
COUNTED(Rput, 9, "...k...wq")
COUNTED(Rget, 9, "...k...wq")
COUNTED(Raccumulate, 10, "...k....wq")
COUNTED(Rget_accumulate, 13, "......k....wq")
CALL(Fetch_and_op, 7, "...k..w")
CALL(Compare_and_swap, 7, "....k.w")

#define ACCESSES(verb)                                                                    \
    COUNTED(File_##verb, 5, ".....") COUNTED(File_i##verb, 5, "....q")                    \
    COUNTED(File_##verb##_at, 6, "......") COUNTED(File_i##verb##_at, 6, ".....q")        \
    COUNTED(File_##verb##_shared, 5, ".....") COUNTED(File_i##verb##_shared, 5, "....q")  \
    COUNTED(File_##verb##_all, 5, "F....") COUNTED(File_i##verb##_all, 5, "....q")        \
    COUNTED(File_##verb##_at_all, 6, "F.....") COUNTED(File_i##verb##_at_all, 6, ".....q") \
    COUNTED(File_##verb##_ordered, 5, "F....")                                            \
    COUNTED(File_##verb##_all_begin, 4, "....") CALL(File_##verb##_all_end, 3, "...")     \
    COUNTED(File_##verb##_at_all_begin, 5, ".....") CALL(File_##verb##_at_all_end, 3, "...") \
    COUNTED(File_##verb##_ordered_begin, 4, "....") CALL(File_##verb##_ordered_end, 3, "...")

CALL(File_open, 5, "C...4")
CALL(File_close, 1, "Y")
CALL(File_delete, 2, "..")
CALL(File_sync, 1, "F")
CALL(File_set_view, 6, "F.....")
CALL(File_set_size, 2, "F.")
CALL(File_preallocate, 2, "F.")
CALL(File_set_atomicity, 2, "..")
CALL(File_set_info, 2, "..")
CALL(File_seek_shared, 3, "...")
ACCESSES(read)
ACCESSES(write)
