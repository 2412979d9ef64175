/* A small MPI program to record. In each step the ranks compute, pass a value round a ring and sum.
 *
 * Usage: ring [FACTOR [STEPS]]. Rank 1 does FACTOR times the work in refine(). The default is 3. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { WORK = 1500000 };

static double smooth(double value) {
    for (long i = 0; i < WORK; i++) value = value * 0.999999 + 0.5;
    return value;
}

static double refine(double value, long cells) {
    for (long i = 0; i < cells; i++) value = value * 0.999998 + 0.25;
    return value;
}

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    double factor = argc > 1 ? atof(argv[1]) : 3, value = rank, received, sum = 0;
    int steps = argc > 2 ? atoi(argv[2]) : 100;

    for (int step = 0; step < steps; step++) {
        value = smooth(value);
        value = refine(value, rank == 1 ? (long)(factor * WORK) : WORK);
        MPI_Sendrecv(&value, 1, MPI_DOUBLE, (rank + 1) % size, 0, &received, 1, MPI_DOUBLE,
                     (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Allreduce(&received, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }

    if (rank == 0) printf("The sum is %.3f.\n", sum);
    MPI_Finalize();
    return 0;
}
