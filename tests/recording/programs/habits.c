/* Usage: habits HABIT [ARGUMENT...]. Each habit is something that programs do, for two ranks. */
#include <mpi.h>
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank, value;
static volatile sig_atomic_t alarms;
static volatile double sink;

static inline __attribute__((always_inline)) void work(long steps) {
    double sum = sink;
    for (long i = 0; i < steps; i++) sum = sum * 0.999999 + 0.5;
    sink = sum;
}

static void receive_first(void) {
    MPI_Recv(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Send(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
}

static void never_converge(void) {
    while (rank == 1) sink = sink * 0.5 + 1;
    MPI_Barrier(MPI_COMM_WORLD);
}

static void on_alarm(int signal) { alarms += signal == SIGALRM; }

static void use_the_system(void) {
    signal(SIGALRM, on_alarm);
    raise(SIGALRM);
    work(20000000);
    double start = MPI_Wtime();
    int slept = usleep(300000) == 0 && MPI_Wtime() - start >= 0.3;
    int child = system("test -z \"$LD_PRELOAD\" || ! echo \"$LD_PRELOAD\" | grep -q mpiprof");
    if (rank == 0) printf("alarms %d, slept %d, child %d\n", (int)alarms, slept, child);
}

static void poll_a_million_times(void) {
    MPI_Request request;
    int is_done = 0;
    MPI_Irecv(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &request);
    for (int i = 0; i < 1000000; i++) MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static __attribute__((noinline)) void uneven_loop(void) {
#pragma omp parallel num_threads(2)
    {
        double sum = 0;
        for (long i = omp_get_thread_num() == 1 ? 6000000 : 1000000; i > 0; i--) sum = sum * 0.9 + 1;
        sink = sum;
    }
}

int main(int argc, char **argv) {
    const char *habit = argv[1];
    if (!strcmp(habit, "no-mpi")) return 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (!strcmp(habit, "deadlock")) receive_first();
    if (!strcmp(habit, "endless")) never_converge();
    if (!strcmp(habit, "system")) use_the_system();
    if (!strcmp(habit, "polls")) poll_a_million_times();
    if (!strcmp(habit, "crash") && rank == 1) work(100000000), raise(SIGSEGV);
    for (int i = 2; !strcmp(habit, "echo") && rank == 0 && i < argc; i++) printf("[%s]\n", argv[i]);
    for (int i = 0; !strcmp(habit, "threads") && i < 60; i++) uneven_loop(), MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; !strcmp(habit, "many-calls") && i < 1500000; i++) MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return !strcmp(habit, "fail") ? 3 : 0;
}
