/* The C library's functions in which a program commonly blocks. A blocked thread gets no samples,
 * so only these wrappers can tell where it was. Time blocked elsewhere is measured without a place. */
#include "recorder.h"
#include <dlfcn.h>
#include <errno.h>

/* Shorter calls are left to the samples. */
enum { SHORTEST_CALL = 100000 };

typedef word (*function)(word, word, word, word, word);

#define FUNCTIONS(X) \
    X(sleep) X(usleep) X(nanosleep) X(clock_nanosleep) X(pause) X(select) X(poll) \
    X(read) X(write) X(fsync) X(fdatasync) X(system) X(waitpid)

static word watch(const char *name, _Atomic function *cached, word a, word b, word c, word d, word e) {
    struct thread *thread = self;
    const void *frame = __builtin_frame_address(0);
    if (!*cached) *cached = (function)dlsym(RTLD_NEXT, name);
    if (!thread || thread->busy || !is_recording) return (*cached)(a, b, c, d, e);
    set_busy(thread, frame);
    uint32_t path = thread->blocked_in = path_of_call(thread, name, frame);
    /* The thread is not busy during the call, since signal handlers may jump out of it. */
    set_busy(thread, NULL);
    nanoseconds start = now();
    word result = (*cached)(a, b, c, d, e);
    nanoseconds end = now();
    thread->blocked_in = 0;
    if (end - start < SHORTEST_CALL || !is_recording) return result;
    set_busy(thread, frame);
    nanoseconds length = end - (start > thread->time ? start : thread->time);
    log_polls(thread);
    WRITE(&thread->events, BLOCKING_CALL, step_to(thread, end), length, path);
    log_usage(thread, end);
    set_busy(thread, NULL);
    return result;
}

/* None has more than five arguments, and those all travel in registers. */
#define WRAP(name)                                                                  \
    static _Atomic function real_##name;                                            \
    EXPORTED word wrap_##name(word a, word b, word c, word d, word e) __asm__(#name); \
    word wrap_##name(word a, word b, word c, word d, word e) { return watch(#name, &real_##name, a, b, c, d, e); }
FUNCTIONS(WRAP)

/* A signal handler may be the first to call one, and dlsym() is not safe there. */
__attribute__((constructor)) static void find_functions(void) {
#define FIND(name) real_##name = (function)dlsym(RTLD_NEXT, #name);
    FUNCTIONS(FIND)
}
