/* The records of what a thread does. All of this may run in the sampler's signal handler. */
#include "recorder.h"
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* Reading the CPU clock is a system call, so calls that follow each other closely skip it. */
    USAGE_INTERVAL = 250000,
    /* Only a longer absence from the core is worth asking the kernel for its reason. */
    SHORTEST_ABSENCE = 50000,
    /* A run of polls ends at a longer gap, and at this age, so that a killed run shows it. */
    LONGEST_POLL_GAP = 1000000,
    LONGEST_POLL_RUN = 100000000,
};

/* How long the thread has been ready to run without a core, or `otherwise` if the kernel does not say. */
static nanoseconds time_queued(nanoseconds otherwise) {
    char text[80] = "";
    long file = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    if (file < 0) return otherwise;
    syscall(SYS_read, file, text, sizeof text - 1);
    syscall(SYS_close, file);
    const char *second = strchr(text, ' ');
    nanoseconds queued = second ? strtoull(second, NULL, 10) : 0;
    return queued ? queued : otherwise;
}

static void define_cores(struct thread *thread) {
    uint8_t mask[LONGEST_TEXT] = {0};
    long length = syscall(SYS_sched_getaffinity, 0, sizeof mask, mask);
    struct record record = begin(&thread->definitions, CORES);
    put_text(&record, mask, length > 0 ? (size_t)length : 0);
    finish(&record);
}

void log_usage(struct thread *thread, nanoseconds time) {
    int saved = errno;
    nanoseconds cpu = read_clock(CLOCK_THREAD_CPUTIME_ID), queued = thread->usage.queued;
    int64_t absence = (int64_t)(time - thread->usage.time) - (int64_t)(cpu - thread->usage.cpu);
    struct rusage counts = {.ru_nvcsw = thread->usage.sleeps};
    if (!thread->usage.time) define_cores(thread);
    if (absence > SHORTEST_ABSENCE) {
        getrusage(RUSAGE_THREAD, &counts);
        queued = time_queued(queued + (counts.ru_nvcsw == thread->usage.sleeps ? (nanoseconds)absence : 0));
    }
    WRITE(&thread->events, USAGE, step_to(thread, time), cpu - thread->usage.cpu,
          queued > thread->usage.queued ? queued - thread->usage.queued : 0,
          counts.ru_nvcsw != thread->usage.sleeps, (uint64_t)(sched_getcpu() + 1));
    thread->usage = (__typeof__(thread->usage)){time, cpu, queued, counts.ru_nvcsw};
    errno = saved;
}

static inline void log_usage_if_due(struct thread *thread, nanoseconds time) {
    if (time > thread->usage.time + USAGE_INTERVAL) log_usage(thread, time);
}

void log_polls(struct thread *thread) {
    struct polls *polls = &thread->polls;
    if (!polls->sites) return;
    struct record record = begin(&thread->events, POLLS);
    put(&record, step_to(thread, polls->end));
    put(&record, thread->time - polls->start);
    put(&record, polls->sites);
    for (unsigned site = 0; site < polls->sites; site++) {
        put(&record, polls->site[site].path);
        put(&record, polls->site[site].count);
        put(&record, polls->site[site].inside);
    }
    finish(&record);
    thread->last_call = polls->site[polls->sites - 1].path;
    thread->burst_start = thread->time;
    thread->last_sample = polls->sites = 0;
}

/* Most short bursts get no sample. The reader fills them in from a like burst that got one. */
static inline void end_burst(struct thread *thread, uint32_t path, nanoseconds time) {
    log_polls(thread);
    log_usage_if_due(thread, time);
    if (thread->last_sample && time > thread->burst_start) {
        WRITE(&thread->definitions, SAMPLED_BURST, thread->last_call, path, time - thread->burst_start, thread->last_sample);
    }
    thread->last_sample = 0;
}

void log_enter(struct thread *thread, uint32_t path, nanoseconds time) {
    end_burst(thread, path, time);
    WRITE(&thread->events, ENTER, step_to(thread, time), path);
    thread->last_call = path;
}

void log_return(struct thread *thread, nanoseconds time, bool has_failed) {
    log_usage_if_due(thread, time);
    WRITE(&thread->events, RETURN, step_to(thread, time), has_failed);
    thread->burst_start = thread->time;
}

void log_leave(struct thread *thread) {
    struct ring *ring = &thread->events;
    struct record record = begin(ring, LEAVE);
    finish(&record);
    if (ring->pause_end) {
        nanoseconds start = ring->pause_start, end = ring->pause_end;
        ring->pause_end = 0;
        WRITE(ring, PAUSE, start, end - start);
    }
}

void log_failed_poll(struct thread *thread, uint32_t path, nanoseconds start, nanoseconds end) {
    struct polls *polls = &thread->polls;
    unsigned site = 0;
    while (site < polls->sites && polls->site[site].path != path) site++;
    if (!polls->sites || site == POLL_SITES || start - polls->end > LONGEST_POLL_GAP || start - polls->start > LONGEST_POLL_RUN) {
        end_burst(thread, path, start);
        polls->start = start;
        site = 0;
    }
    if (site == polls->sites) polls->site[polls->sites++] = (__typeof__(*polls->site)){path, 0, 0};
    polls->site[site].count++;
    polls->site[site].inside += end - start;
    polls->end = end;
}

/* The loop is long, so that its speed does not depend on where it lies in memory. */
__attribute__((noinline)) static void do_nothing(int rounds) {
    while (rounds--) __asm__ volatile(".rept 400\n\tnop\n\t.endr");
}

/* Logs how many instructions that do nothing the core gets through in a microsecond. That depends on
 * its clock rate and on its other hardware thread, and not on the program. */
static void log_core_speed(struct thread *thread) {
    enum { ROUNDS = 100, INSTRUCTIONS = 400 * ROUNDS };
    do_nothing(ROUNDS / 4); /* This brings the code into the cache. */
    nanoseconds start = now();
    do_nothing(ROUNDS);
    nanoseconds length = now() - start;
    if (length) WRITE(&thread->events, CORE_SPEED, INSTRUCTIONS * 1000 / length);
}

void log_sample(struct thread *thread, uint32_t path, nanoseconds time) {
    if (time - thread->polls.end > LONGEST_POLL_GAP) log_polls(thread);
    log_usage(thread, time);
    WRITE(&thread->events, SAMPLE, path);
    log_core_speed(thread);
    thread->last_sample = path;
}
