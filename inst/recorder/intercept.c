/* What happens around each MPI call. */
#include "wrappers.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *name_of(const struct routine *routine) { return routine->profiling_name + 1; }

__attribute__((cold)) static mpi_function prepare(struct routine *routine, bool is_profiling_name) {
    const char *name = name_of(routine);
    for (uint8_t i = 0; routine->letters[i]; i++) routine->position[(int)routine->letters[i]] = i + 1;
    if (routine->position['?'] || !strcmp(name, "MPI_Testsome")) routine->kind = POLL;
    if (!strcmp(name, "MPI_Init") || !strcmp(name, "MPI_Init_thread")) routine->kind = INIT;
    if (!strcmp(name, "MPI_Finalize")) routine->kind = FINALIZE;
    if (!strcmp(name, "MPI_Abort")) routine->kind = ABORT;
    return routine->real[is_profiling_name] = find_function(is_profiling_name ? routine->profiling_name : name);
}

static inline int invoke(mpi_function real, const word *a) {
    return real(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12]);
}

__attribute__((cold, noinline)) static int initialize(const struct routine *routine, mpi_function real, const word *arguments) {
    static atomic_flag has_begun = ATOMIC_FLAG_INIT;
    static char library[MPI_MAX_LIBRARY_VERSION_STRING];
    const void *frame = __builtin_frame_address(0);
    if (atomic_flag_test_and_set(&has_begun)) return invoke(real, arguments);
    leave_environment();
    struct thread *thread = adopt_thread();
    if (!thread) return give_up("There was no memory for the recorder."), invoke(real, arguments);
    set_busy(thread, frame);
    nanoseconds start = now();
    int result = invoke(real, arguments), rank = 0, size = 0, length = 0;
    if (result == MPI_SUCCESS && open_library()) {
        mpi.Comm_rank(mpi.world, &rank);
        mpi.Comm_size(mpi.world, &size);
        mpi.Get_library_version(library, &length);
        start_recording(rank, size, library);
    }
    if (is_recording) {
        define_communicator(thread, '1', (word)mpi.self, (word)mpi.world, &mpi.self);
        log_enter(thread, path_of_call(thread, name_of(routine), frame), start);
        write_everything();
        log_return(thread, now(), false);
        log_leave(thread);
    }
    set_busy(thread, NULL);
    return result;
}

int intercept(struct routine *routine, bool is_profiling_name, word *arguments) {
    struct thread *thread = self;
    const void *frame = __builtin_frame_address(0);
    mpi_function real = atomic_load_explicit(&routine->real[is_profiling_name], memory_order_acquire);
    if (!real && !(real = prepare(routine, is_profiling_name))) {
        fprintf(stderr, "mpiprof: the program called %s, which its MPI does not have.\n", name_of(routine));
        return MPI_ERR_OTHER;
    }
    if (routine->kind == INIT) return initialize(routine, real, arguments);
    /* A call from inside another one is MPI's own. If this one is no deeper on the stack, an error
     * handler has jumped out of the other. */
    if (!thread || (word)frame < thread->busy || !is_recording) return invoke(real, arguments);

    set_busy(thread, frame);
    atomic_store_explicit(&thread->blocked_in, 0, memory_order_relaxed);
    struct call call = {.thread = thread, .routine = routine, .arguments = arguments};
    if (!prepare_arguments(&call)) return set_busy(thread, NULL), invoke(real, arguments);
    uint32_t path = path_of_call(thread, name_of(routine), frame);
    nanoseconds start = now();
    /* A call is logged before it is made, so that a run which hangs in it shows it. */
    if (routine->kind != POLL) log_enter(thread, path, start), log_arguments(&call);
    if (routine->kind == FINALIZE || routine->kind == ABORT) write_everything();
    if (routine->kind == FINALIZE) mpi.Group_free(&mpi.world_group);

    int result = invoke(real, arguments);

    nanoseconds end = now();
    if (routine->kind == POLL && result == MPI_SUCCESS && !has_found_something(&call)) {
        log_failed_poll(thread, path, start, end);
    } else {
        if (routine->kind == POLL) log_enter(thread, path, start), log_arguments(&call);
        log_return(thread, end, result != MPI_SUCCESS);
        if (result == MPI_SUCCESS) log_results(&call);
        log_leave(thread);
    }
    if (routine->kind == FINALIZE) stop_recording(true);
    set_busy(thread, NULL);
    return result;
}
