/* The recorder is preloaded into each rank. It logs MPI calls and samples the stack between them.
 * It only writes down what it sees: the reader, in formats/record, gives it meaning.
 * file.rs there describes the bytes. */
#ifndef MPIPROF_RECORDER_H
#define MPIPROF_RECORDER_H

#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

#define EXPORTED __attribute__((visibility("default")))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum { FORMAT_VERSION = 1 };

/* A record starts with one of these, or with a letter of calls.h that one value follows. */
enum tag {
    /* What a thread did. */
    ENTER = 1, RETURN, LEAVE, POLLS, SAMPLE, USAGE, PAUSE, DONE, BLOCKING_CALL, CORE_SPEED,
    /* What a thread defines. */
    NATIVE_FRAME = 16, SCRIPT_FRAME, CALL_PATH, SAMPLED_BURST, MEMBERS, COMMUNICATOR, CORES,
    /* What is known of the process. */
    FACT = 24, MODULE, CLOCKS, ALIVE, END,
};

enum {
    RING_BYTES = 1 << 17,
    LONGEST_TEXT = 1024,
    LONGEST_RECORD = 4096,
    DEEPEST_STACK = 256,
    POLL_SITES = 8,
};

/* An argument of a wrapped function. Every integer, handle and pointer is passed as one. */
typedef uintptr_t word;
typedef uint64_t nanoseconds;

/* One thread adds records, and whoever holds the file's lock takes them out. */
struct ring {
    _Atomic uint64_t head, tail;
    uint32_t stream;
    /* When its thread last had to wait for the file. */
    nanoseconds pause_start, pause_end;
    uint8_t bytes[RING_BYTES];
};

/* A run of polls that found nothing. */
struct polls {
    nanoseconds start, end;
    unsigned sites;
    struct { uint32_t path; uint64_t count; nanoseconds inside; } site[POLL_SITES];
};

/* The frames that a thread has defined, and the stacks that it has unwound. */
struct stacks {
    uint32_t last_id, known_count, cached_words;
    struct known { uint64_t key; uint32_t parent, id; } known[1 << 14];
    uint32_t buckets[1 << 10];
    word cache[1 << 16];
    struct { word address, stack_pointer; } unwound[DEEPEST_STACK];
    const char *script[DEEPEST_STACK];
};

struct thread {
    struct thread *next;
    pthread_t handle;
    pid_t id;
    timer_t timer;
    bool has_timer;
    void *(*start)(void *);
    void *argument;
    /* The frame of the wrapper that is running, or 0. Calls and samples inside it are ignored. */
    volatile word busy;
    sigjmp_buf *volatile on_fault;
    /* The time of the last record, and the start of the burst since the last call. */
    nanoseconds time, burst_start;
    uint32_t last_call, last_sample;
    /* The call path of the C library's blocking function that it is in, or 0. */
    _Atomic uint32_t blocked_in;
    struct { nanoseconds time, cpu, queued; long sleeps; } usage;
    struct polls polls;
    void *scratch;
    size_t scratch_bytes;
    struct ring events, definitions;
    struct stacks stacks;
};

extern __thread struct thread *self __attribute__((tls_model("initial-exec")));
extern atomic_bool is_recording;

static inline nanoseconds read_clock(clockid_t clock) {
    struct timespec time = {0, 0};
    clock_gettime(clock, &time);
    return (nanoseconds)time.tv_sec * 1000000000 + (nanoseconds)time.tv_nsec;
}

static inline nanoseconds now(void) { return read_clock(CLOCK_MONOTONIC); }

/* Marks a thread as inside the recorder. The fences keep the compiler from moving work past it. */
static inline void set_busy(struct thread *thread, const void *frame) {
    atomic_signal_fence(memory_order_seq_cst);
    thread->busy = (word)frame;
    atomic_signal_fence(memory_order_seq_cst);
}

/* file.c */
bool open_file(int rank, int size);
void give_up(const char *reason);
void write_ring(struct ring *ring);
void make_room(struct ring *ring);
void close_file(void);

/* A record is built in a ring, and counts only once it is finished. */
struct record { struct ring *ring; uint64_t end; };

static inline void put(struct record *record, uint64_t value) {
    for (; value > 127; value >>= 7) record->ring->bytes[record->end++ % RING_BYTES] = (uint8_t)(value | 128);
    record->ring->bytes[record->end++ % RING_BYTES] = (uint8_t)value;
}

static inline void put_text(struct record *record, const void *text, size_t length) {
    if (length > LONGEST_TEXT) length = LONGEST_TEXT;
    put(record, length);
    for (size_t i = 0; i < length; i++) record->ring->bytes[record->end++ % RING_BYTES] = ((const uint8_t *)text)[i];
}

static inline struct record begin(struct ring *ring, unsigned tag) {
    struct record record = {ring, atomic_load_explicit(&ring->head, memory_order_relaxed)};
    if (record.end - atomic_load_explicit(&ring->tail, memory_order_acquire) > RING_BYTES - LONGEST_RECORD) make_room(ring);
    put(&record, tag);
    return record;
}

static inline void finish(struct record *record) {
    atomic_store_explicit(&record->ring->head, record->end, memory_order_release);
}

/* Writes a record that consists of numbers. */
#define WRITE(ring, tag, ...)                                                   \
    do {                                                                        \
        const uint64_t values_[] = {__VA_ARGS__};                               \
        struct record record_ = begin(ring, tag);                               \
        for (size_t i_ = 0; i_ < COUNT_OF(values_); i_++) put(&record_, values_[i_]); \
        finish(&record_);                                                       \
    } while (0)

/* Moves a thread's time on, never back, and gives the step. Records hold these steps. */
static inline nanoseconds step_to(struct thread *thread, nanoseconds time) {
    nanoseconds step = time > thread->time ? time - thread->time : 0;
    thread->time += step;
    return step;
}

/* events.c */
void log_usage(struct thread *thread, nanoseconds time);
void log_enter(struct thread *thread, uint32_t path, nanoseconds time);
void log_return(struct thread *thread, nanoseconds time, bool has_failed);
void log_leave(struct thread *thread);
void log_failed_poll(struct thread *thread, uint32_t path, nanoseconds start, nanoseconds end);
void log_sample(struct thread *thread, uint32_t path, nanoseconds time);
void log_polls(struct thread *thread);

/* stacks.c */
uint32_t known_frame(struct thread *thread, uint32_t parent, uint64_t key);
uint32_t add_frame(struct thread *thread, uint32_t parent, uint64_t key, struct record *definition);
uint32_t path_of_call(struct thread *thread, const char *name, const void *frame);
uint32_t path_of_sample(struct thread *thread);

/* interpreters.c */
void find_interpreters(void);
bool is_evaluator(word address);
uint32_t script_stack(struct thread *thread);

/* threads.c */
struct thread *adopt_thread(void);
void start_sampling(void);
void stop_sampling(void);
void write_threads(void);
int create_unsampled_thread(void *(*start)(void *));
uint32_t main_thread_blocked_in(void);

/* process.c */
void start_recording(int rank, int size, const char *library);
void leave_environment(void);
void write_everything(void);
void stop_recording(bool has_finalized);

#endif
