/* Calls every routine that the recorder wraps, on two ranks, and prints a checksum of the results.
 * Left out are MPI_Abort, one of the two ways to start, and the calls that make new processes or
 * connect to other programs. The argument is the name of a file that it may write. */
#include <mpi.h>
#include <stdio.h>

#define WORLD MPI_COMM_WORLD
#define ONE 1, MPI_INT
#define IGNORE MPI_STATUS_IGNORE

static int rank, other, in[8], out[8], flag, which, count, indices[2];
static int counts[] = {1, 1}, offsets[] = {0, 1}, bytes[] = {0, sizeof(int)};
static MPI_Aint wide_bytes[] = {0, sizeof(int)};
static MPI_Datatype types[2];
static MPI_Request r[2];
static long checksum;

static void note(void) { checksum = (checksum * 31 + in[0] + 7 * in[1]) % 1000003, in[0] = in[1] = 0; }
static void finish(void) { MPI_Wait(r, IGNORE), note(); }
static void finish_both(void) { MPI_Waitall(2, r, MPI_STATUSES_IGNORE), note(); }
static void post(void) { MPI_Irecv(in, ONE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, r), MPI_Barrier(WORLD); }
static void send(void) { MPI_Isend(out, ONE, other, 3, WORLD, r + 1); }

#define SENDS(blocking, nonblocking)                                                          \
    post(), MPI_##blocking(out, ONE, other, 1, WORLD), finish();                              \
    post(), MPI_##nonblocking(out, ONE, other, 1, WORLD, r + 1), finish_both();               \
    MPI_##blocking##_init(out, ONE, other, 2, WORLD, r + 1);                                  \
    post(), MPI_Start(r + 1), finish_both(), MPI_Request_free(r + 1)

static void messages(void) {
    static char buffer[4096];
    void *detached;
    MPI_Message message;
    MPI_Buffer_attach(buffer, sizeof buffer);
    SENDS(Send, Isend);
    SENDS(Ssend, Issend);
    SENDS(Bsend, Ibsend);
    SENDS(Rsend, Irsend);
    MPI_Buffer_detach(&detached, &count);
    MPI_Recv_init(in, ONE, other, 2, WORLD, r), MPI_Send_init(out, ONE, other, 2, WORLD, r + 1);
    for (int i = 0; i < 3; i++) MPI_Startall(2, r), finish_both();
    MPI_Request_free(r), MPI_Request_free(r + 1);
    MPI_Sendrecv(out, ONE, other, 4, in, ONE, other, 4, WORLD, IGNORE), note();
    MPI_Sendrecv(out, ONE, MPI_PROC_NULL, 4, in, ONE, MPI_PROC_NULL, 4, WORLD, IGNORE), note();
    in[0] = rank, MPI_Sendrecv_replace(in, ONE, other, 4, other, 4, WORLD, IGNORE), note();
    send(), MPI_Probe(other, 3, WORLD, IGNORE), MPI_Recv(in, ONE, other, 3, WORLD, IGNORE), finish_both();
    for (send(), flag = 0; !flag;) MPI_Iprobe(other, 3, WORLD, &flag, IGNORE);
    MPI_Mprobe(MPI_ANY_SOURCE, 3, WORLD, &message, IGNORE), MPI_Mrecv(in, ONE, &message, IGNORE), finish_both();
    for (send(), flag = 0; !flag;) MPI_Improbe(other, 3, WORLD, &flag, &message, IGNORE);
    MPI_Imrecv(in, ONE, &message, r), finish_both();
    MPI_Irecv(in, ONE, other, 99, WORLD, r), MPI_Cancel(r), finish();
#if MPI_VERSION >= 4
    MPI_Isendrecv(out, ONE, other, 5, in, ONE, other, 5, WORLD, r), finish();
    in[0] = rank, MPI_Isendrecv_replace(in, ONE, other, 5, other, 5, WORLD, r), finish();
    MPI_Isend_c(out, ONE, other, 6, WORLD, r), MPI_Recv_c(in, ONE, other, 6, WORLD, IGNORE), finish();
    MPI_Precv_init(in, 3, ONE, other, 8, WORLD, MPI_INFO_NULL, r);
    MPI_Psend_init(out, 3, ONE, other, 8, WORLD, MPI_INFO_NULL, r + 1);
    MPI_Startall(2, r), MPI_Pready(0, r[1]), MPI_Pready_range(1, 1, r[1]), MPI_Pready_list(1, (int[]){2}, r[1]);
    MPI_Parrived(r[0], 0, &flag), finish_both(), MPI_Request_free(r), MPI_Request_free(r + 1);
#endif
}

static void completions(void) {
    post(), send(), MPI_Waitany(2, r, &which, IGNORE), MPI_Waitany(2, r, &which, IGNORE), note();
    for (post(), send(), count = 0; count != MPI_UNDEFINED;) MPI_Waitsome(2, r, &count, indices, MPI_STATUSES_IGNORE);
    for (post(), send(), count = 0; count != MPI_UNDEFINED;) MPI_Testsome(2, r, &count, indices, MPI_STATUSES_IGNORE);
    for (post(), send(), flag = 0; !flag;) MPI_Testall(2, r, &flag, MPI_STATUSES_IGNORE);
    for (post(), send(), flag = 0; !flag;) MPI_Testany(2, r, &which, &flag, IGNORE);
    finish_both();
    for (post(), send(), flag = 0; !flag;) MPI_Request_get_status(r[0], &flag, IGNORE);
    MPI_Test(r, &flag, IGNORE), finish_both();
}

#if MPI_VERSION >= 4
#define PERSISTENT(name, ...) MPI_##name##_init(__VA_ARGS__, MPI_INFO_NULL, r), MPI_Start(r), finish(), MPI_Request_free(r)
#else
#define PERSISTENT(name, ...) (void)0
#endif
#define COLLECTIVE(blocking, nonblocking, ...) \
    MPI_##blocking(__VA_ARGS__), note(), MPI_##nonblocking(__VA_ARGS__, r), finish(), PERSISTENT(blocking, __VA_ARGS__)

static void collectives(MPI_Comm all, MPI_Comm ring) {
    COLLECTIVE(Barrier, Ibarrier, all);
    COLLECTIVE(Bcast, Ibcast, rank ? out : in, ONE, 1, WORLD);
    COLLECTIVE(Reduce, Ireduce, out, in, ONE, MPI_SUM, 1, all);
    COLLECTIVE(Allreduce, Iallreduce, out, in, ONE, MPI_SUM, all);
    COLLECTIVE(Scan, Iscan, out, in, ONE, MPI_SUM, all);
    COLLECTIVE(Exscan, Iexscan, out, in + 2, ONE, MPI_SUM, all);
    COLLECTIVE(Reduce_scatter, Ireduce_scatter, out, in, counts, MPI_INT, MPI_SUM, all);
    COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, out, in, ONE, MPI_SUM, all);
    COLLECTIVE(Gather, Igather, out, ONE, in, ONE, 0, all);
    COLLECTIVE(Gatherv, Igatherv, out, ONE, in, counts, offsets, MPI_INT, 0, all);
    COLLECTIVE(Scatter, Iscatter, out, ONE, in, ONE, 0, all);
    COLLECTIVE(Scatterv, Iscatterv, out, counts, offsets, MPI_INT, in, ONE, 0, all);
    COLLECTIVE(Allgather, Iallgather, out, ONE, in, ONE, all);
    COLLECTIVE(Allgatherv, Iallgatherv, out, ONE, in, counts, offsets, MPI_INT, all);
    COLLECTIVE(Alltoall, Ialltoall, out, ONE, in, ONE, all);
    COLLECTIVE(Alltoallv, Ialltoallv, out, counts, offsets, MPI_INT, in, counts, offsets, MPI_INT, all);
    COLLECTIVE(Alltoallw, Ialltoallw, out, counts, bytes, types, in, counts, bytes, types, all);
    COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, out, ONE, in, ONE, ring);
    COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, out, ONE, in, counts, offsets, MPI_INT, ring);
    COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, out, ONE, in, ONE, ring);
    COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, out, counts, offsets, MPI_INT, in, counts, offsets, MPI_INT, ring);
    COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, out, counts, wide_bytes, types, in, counts, wide_bytes, types, ring);
}

/* Sends over a new communicator, in which the other rank has some number, and frees it. */
static void use(MPI_Comm *made) {
    int is_inter, own;
    MPI_Comm_test_inter(*made, &is_inter), MPI_Comm_rank(*made, &own);
    MPI_Sendrecv(out, ONE, is_inter ? 0 : 1 - own, 0, in, ONE, MPI_ANY_SOURCE, 0, *made, IGNORE), note();
    MPI_Barrier(*made), MPI_Comm_free(made);
}

static void communicators(MPI_Group both) {
    MPI_Comm made, second;
    MPI_Comm_dup(WORLD, &made), use(&made);
    MPI_Comm_dup_with_info(WORLD, MPI_INFO_NULL, &made), use(&made);
    MPI_Comm_idup(WORLD, &made, r), finish(), use(&made);
    MPI_Comm_create(WORLD, both, &made), use(&made);
    MPI_Comm_create_group(WORLD, both, 0, &made), use(&made);
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &made), use(&made);
    MPI_Graph_create(WORLD, 2, (int[]){1, 2}, (int[]){1, 0}, 0, &made), use(&made);
    MPI_Dist_graph_create(WORLD, 1, &rank, counts, &other, counts, MPI_INFO_NULL, 0, &made), use(&made);
    MPI_Cart_create(WORLD, 1, (int[]){2}, counts, 0, &second), MPI_Cart_sub(second, counts, &made);
    use(&made), use(&second);
    MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, other, 9, &second), MPI_Intercomm_merge(second, other, &made);
    MPI_Bcast(rank ? out : in, ONE, rank ? MPI_ROOT : 0, second), note(), use(&made), use(&second);
    MPI_Comm_dup(WORLD, &made), MPI_Comm_disconnect(&made);
#if MPI_VERSION >= 4
    MPI_Comm_idup_with_info(WORLD, MPI_INFO_NULL, &made, r), finish(), use(&made);
#endif
    MPI_Comm_split(WORLD, 0, other, &made);
    MPI_Dist_graph_create_adjacent(WORLD, 1, &other, counts, 1, &other, counts, MPI_INFO_NULL, 0, &second);
    collectives(made, second), use(&made), use(&second);
}

static void windows(MPI_Group both) {
    int *memory;
    MPI_Win window;
    MPI_Group partner;
    MPI_Group_incl(both, 1, &other, &partner);
    MPI_Win_create(in, sizeof in, sizeof(int), MPI_INFO_NULL, WORLD, &window), MPI_Win_free(&window);
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window), MPI_Win_free(&window);
    MPI_Win_allocate_shared(8, 4, MPI_INFO_NULL, WORLD, &memory, &window), MPI_Win_free(&window);
    MPI_Win_allocate(8, 4, MPI_INFO_NULL, WORLD, &memory, &window);
    memory[0] = memory[1] = 0;
    /* Under MPICH, what these accesses fetch varies from run to run, also without the recorder. */
    long before_accesses = checksum;
    MPI_Win_fence(0, window), MPI_Put(out, ONE, other, 0, ONE, window), MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    MPI_Win_post(partner, 0, window), MPI_Win_start(partner, 0, window), MPI_Get(in, ONE, other, 0, ONE, window);
    MPI_Win_complete(window), MPI_Win_wait(window), note();
    MPI_Win_post(partner, 0, window), MPI_Win_start(partner, 0, window), MPI_Win_complete(window);
    for (flag = 0; !flag;) MPI_Win_test(window, &flag);
    MPI_Barrier(WORLD), MPI_Win_lock(MPI_LOCK_EXCLUSIVE, other, 0, window);
    MPI_Accumulate(out, ONE, other, 0, ONE, MPI_SUM, window), MPI_Win_flush(other, window);
    MPI_Get_accumulate(out, ONE, in, ONE, other, 0, ONE, MPI_SUM, window), MPI_Win_flush_local(other, window);
    MPI_Win_unlock(other, window), note(), MPI_Barrier(WORLD), MPI_Win_lock_all(0, window);
    MPI_Rput(out, ONE, other, 1, ONE, window, r), finish(), MPI_Win_flush_all(window);
    MPI_Rget(in, ONE, other, 1, ONE, window, r), finish();
    MPI_Raccumulate(out, ONE, other, 1, ONE, MPI_SUM, window, r), finish();
    MPI_Rget_accumulate(out, ONE, in, ONE, other, 1, ONE, MPI_SUM, window, r), finish();
    MPI_Fetch_and_op(out, in, MPI_INT, other, 1, MPI_SUM, window), MPI_Win_flush_local_all(window), note();
    MPI_Compare_and_swap(out, out + 1, in, MPI_INT, other, 1, window);
    MPI_Win_unlock_all(window), note(), MPI_Win_free(&window);
    checksum = before_accesses;
}

#define ACCESSES(verb, data)                                                                            \
    MPI_File_seek(file, rank, MPI_SEEK_SET), MPI_File_seek_shared(file, 0, MPI_SEEK_SET);               \
    MPI_File_##verb(file, data, ONE, IGNORE), MPI_File_i##verb(file, data, ONE, r), MPI_Wait(r, IGNORE); \
    MPI_File_##verb##_at(file, rank, data, ONE, IGNORE), MPI_File_i##verb##_at(file, rank, data, ONE, r); \
    MPI_Wait(r, IGNORE), MPI_File_##verb##_shared(file, data, ONE, IGNORE);                             \
    MPI_File_i##verb##_shared(file, data, ONE, r), MPI_Wait(r, IGNORE);                                 \
    MPI_File_##verb##_all(file, data, ONE, IGNORE), MPI_File_i##verb##_all(file, data, ONE, r);         \
    MPI_Wait(r, IGNORE), MPI_File_##verb##_ordered(file, data, ONE, IGNORE);                            \
    MPI_File_##verb##_all_begin(file, data, ONE), MPI_File_##verb##_all_end(file, data, IGNORE);        \
    MPI_File_##verb##_ordered_begin(file, data, ONE), MPI_File_##verb##_ordered_end(file, data, IGNORE); \
    MPI_File_##verb##_at_all_begin(file, rank, data, ONE), MPI_File_##verb##_at_all_end(file, data, IGNORE); \
    MPI_File_i##verb##_at_all(file, rank, data, ONE, r), MPI_Wait(r, IGNORE), MPI_Barrier(WORLD);       \
    MPI_File_##verb##_at_all(file, rank, data, ONE, IGNORE), MPI_File_sync(file)

static void files(const char *name) {
    MPI_File file;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_File_open(WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR, info, &file);
    MPI_File_set_size(file, 64), MPI_File_preallocate(file, 128), MPI_File_set_atomicity(file, 0);
    MPI_File_set_info(file, info), MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", info);
    ACCESSES(write, out);
    ACCESSES(read, in + 2);
    MPI_File_close(&file), MPI_Barrier(WORLD);
    if (rank == 0) MPI_File_delete(name, info);
}

int main(int argc, char **argv) {
    MPI_Group both;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &flag);
    MPI_Comm_rank(WORLD, &rank), MPI_Comm_group(WORLD, &both);
    other = 1 - rank, types[0] = types[1] = MPI_INT;
    for (int i = 0; i < 8; i++) out[i] = 10 * rank + i + 1;
    r[0] = r[1] = MPI_REQUEST_NULL;
    messages(), completions(), communicators(both), windows(both), files(argv[1]);
    if (rank == 0) printf("checksum %ld\n", checksum);
    return MPI_Finalize();
}
