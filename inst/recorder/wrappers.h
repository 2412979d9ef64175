/* What the wrappers share with the code that logs their calls. */
#ifndef MPIPROF_WRAPPERS_H
#define MPIPROF_WRAPPERS_H

#include "recorder.h"
#include <mpi.h>

enum { MOST_ARGUMENTS = 13 };

typedef int (*mpi_function)(word, word, word, word, word, word, word, word, word, word, word, word, word);

struct routine {
    /* Its name with the P, and its letters in calls.h. */
    const char *profiling_name, *letters;
    bool has_large_counts;
    /* The rest is filled in at its first call. `real` has the MPI_ and the PMPI_ function. */
    _Atomic mpi_function real[2];
    enum { ORDINARY, POLL, INIT, FINALIZE, ABORT } kind;
    /* For each letter, the position of its argument from 1, or 0. */
    uint8_t position[128];
};

/* wrappers.c calls this. `arguments` has room for MOST_ARGUMENTS. */
int intercept(struct routine *routine, bool is_profiling_name, word *arguments);

/* library.c: the program's MPI. The recorder is not linked to it, so that the shells and scripts
 * which inherit the preload do not load it, and so that R and Python can load it late. */
#define HELPERS(X) \
    X(Comm_rank) X(Comm_size) X(Comm_remote_size) X(Comm_test_inter) X(Comm_group) X(Comm_remote_group) X(Group_size) \
    X(Group_translate_ranks) X(Group_free) X(Type_size_x) X(Test_cancelled) X(Get_library_version)
#define DECLARE(name) __typeof__(PMPI_##name) *name;

extern struct library {
    HELPERS(DECLARE)
    MPI_Comm world, self, no_communicator;
    MPI_Request no_request;
    MPI_Datatype no_type;
    MPI_Group world_group;
} mpi;

mpi_function find_function(const char *name);
bool open_library(void);

/* arguments.c */
struct call {
    struct thread *thread;
    const struct routine *routine;
    word *arguments;
    /* The requests as they were before the call. */
    int request_count;
    const MPI_Request *requests;
    MPI_Status status;
};

bool prepare_arguments(struct call *call);
void log_arguments(const struct call *call);
void log_results(const struct call *call);
bool has_found_something(const struct call *call);
void define_communicator(struct thread *thread, char kind, word handle, word parent, const MPI_Comm *members);

#endif
