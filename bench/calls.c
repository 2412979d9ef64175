/* Times one kind of MPI call in a tight loop on two ranks.
 *
 * Usage: calls poll|barrier|ping-pong COUNT. Rank 0 prints the nanoseconds of one call, and the
 * most kilobytes that it had in memory. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

int main(int argc, char **argv) {
    int rank, value = 0, is_done;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long count = atol(argv[2]);
    int other = 1 - rank;

    MPI_Irecv(&value, 1, MPI_INT, other, 1, MPI_COMM_WORLD, &request);
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    if (strcmp(argv[1], "poll") == 0) {
        for (long i = 0; i < count; i++) MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    } else if (strcmp(argv[1], "barrier") == 0) {
        for (long i = 0; i < count; i++) MPI_Barrier(MPI_COMM_SELF);
    } else {
        for (int i = 0, ball = 0; i < count; i++) {
            if (i % 2 == rank) MPI_Send(&ball, 1, MPI_INT, other, 0, MPI_COMM_WORLD);
            else MPI_Recv(&ball, 1, MPI_INT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
    double seconds = MPI_Wtime() - start;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Send(&rank, 1, MPI_INT, other, 1, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    if (rank == 0) printf("Measured %f %ld\n", 1e9 * seconds / (double)count, usage.ru_maxrss);
    MPI_Finalize();
    return 0;
}
