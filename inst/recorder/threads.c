/* The program's threads, and the timers that sample them.
 *
 * Each timer runs on its thread's CPU clock. A wall-clock timer would end the program's sleeps
 * early. The signal is a real-time one, since Rprof() and gprof use SIGPROF. */
#include "recorder.h"
#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SAMPLE_SIGNAL (SIGRTMAX - 3)

/* The kernel looks at CPU timers once a tick, so at 250 ticks a second the period is 4 ms. */
enum { SAMPLE_PERIOD = 2000000 };

__thread struct thread *self;

static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static struct thread *threads;
static uint32_t streams;
static bool is_sampling, is_forked;
static pthread_key_t exit_key;

static const int faults[] = {SIGSEGV, SIGBUS};

/* The program's own fault, on another thread, happens again once its handler is back. */
static void on_fault(int signal) {
    (void)signal;
    if (self && self->on_fault) siglongjmp(*self->on_fault, 1);
}

/* Faults are caught only while some thread takes a sample. Otherwise the program's handlers are in place. */
static void guard_against_faults(int change) {
    static atomic_flag is_changing = ATOMIC_FLAG_INIT;
    static int samplers;
    static struct sigaction original[COUNT_OF(faults)];
    struct sigaction guard = {.sa_handler = on_fault, .sa_flags = SA_NODEFER | SA_ONSTACK}, found;
    while (atomic_flag_test_and_set(&is_changing)) sched_yield();
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        if (samplers == 0) sigaction(faults[i], &guard, &original[i]);
        /* A handler that the program has installed meanwhile stays. */
        if (samplers + change == 0 && !sigaction(faults[i], &original[i], &found) && found.sa_handler != on_fault) {
            sigaction(faults[i], &found, NULL);
        }
    }
    samplers += change;
    atomic_flag_clear(&is_changing);
}

static void on_tick(int signal) {
    struct thread *thread = self;
    (void)signal;
    if (!thread || thread->busy || !is_recording) return;
    int saved = errno;
    set_busy(thread, __builtin_frame_address(0));
    nanoseconds time = now();
    guard_against_faults(+1);
    uint32_t path = path_of_sample(thread);
    guard_against_faults(-1);
    if (path) log_sample(thread, path, time);
    set_busy(thread, NULL);
    errno = saved;
}

/* Gives the thread its streams and its timer. The caller holds the lock. */
static void start(struct thread *thread) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL};
    struct itimerspec period = {{0, SAMPLE_PERIOD}, {0, SAMPLE_PERIOD}};
    clockid_t clock;
    thread->events.stream = ++streams;
    thread->definitions.stream = ++streams;
    event._sigev_un._tid = thread->id;
    thread->has_timer = is_sampling && !pthread_getcpuclockid(thread->handle, &clock) && !timer_create(clock, &event, &thread->timer);
    if (thread->has_timer) timer_settime(thread->timer, 0, &period, NULL);
}

static void stop(struct thread *thread) {
    if (thread->has_timer) timer_delete(thread->timer);
    thread->has_timer = false;
}

static struct thread *new_thread(void) {
    /* Pages that are never touched cost nothing. */
    void *memory = mmap(NULL, sizeof(struct thread), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return NULL;
    madvise(memory, sizeof(struct thread), MADV_NOHUGEPAGE);
    return memory;
}

static void on_thread_exit(void *argument) {
    struct thread *thread = argument;
    self = NULL;
    atomic_signal_fence(memory_order_seq_cst);
    if (is_forked) return;
    log_polls(thread);
    if (thread->usage.time) log_usage(thread, now());
    pthread_mutex_lock(&lock);
    stop(thread);
    if (thread->events.stream) write_ring(&thread->events);
    struct thread **link = &threads;
    while (*link != thread) link = &(*link)->next;
    *link = thread->next;
    pthread_mutex_unlock(&lock);
    free(thread->scratch);
    munmap(thread, sizeof *thread);
}

/* A child has no timers and no writer, and another thread may have held the lock. */
static void on_fork(void) {
    is_forked = true;
    is_recording = false;
    self = NULL;
}

static void prepare(void) {
    pthread_key_create(&exit_key, on_thread_exit);
    pthread_atfork(NULL, NULL, on_fork);
}

static void prepare_once(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare);
}

static void enrol(struct thread *thread) {
    sigset_t own;
    thread->handle = pthread_self();
    thread->id = (pid_t)syscall(SYS_gettid);
    pthread_setspecific(exit_key, thread);
    pthread_mutex_lock(&lock);
    thread->next = threads;
    threads = thread;
    if (streams) start(thread);
    pthread_mutex_unlock(&lock);
    self = thread;
    sigemptyset(&own);
    sigaddset(&own, SAMPLE_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &own, NULL);
}

/* For the thread that calls MPI_Init. A process that was forked before that starts afresh. */
struct thread *adopt_thread(void) {
    prepare_once();
    if (is_forked) lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP, threads = NULL, is_forked = false;
    struct thread *thread = self ? NULL : new_thread();
    if (thread) enrol(thread);
    return self;
}

static void *run_thread(void *argument) {
    struct thread *thread = argument;
    enrol(thread);
    return thread->start(thread->argument);
}

static int create_thread(pthread_t *handle, const pthread_attr_t *attributes, void *(*function)(void *), void *argument) {
    int (*real)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *) = dlsym(RTLD_NEXT, "pthread_create");
    return real(handle, attributes, function, argument);
}

/* The threads that MPI starts for itself are not the program's, and are left alone. */
EXPORTED int pthread_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*function)(void *), void *argument) {
    prepare_once();
    struct thread *thread = is_forked || (self && self->busy) ? NULL : new_thread();
    if (!thread) return create_thread(handle, attributes, function, argument);
    thread->start = function, thread->argument = argument;
    int error = create_thread(handle, attributes, run_thread, thread);
    if (error) munmap(thread, sizeof *thread);
    return error;
}

/* The new thread takes none of the program's signals. */
int create_unsampled_thread(void *(*function)(void *)) {
    sigset_t all, original;
    pthread_t handle;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &original);
    int error = create_thread(&handle, NULL, function, NULL);
    pthread_sigmask(SIG_SETMASK, &original, NULL);
    return error ? error : pthread_detach(handle);
}

/* If the program uses the signal itself, its calls are recorded without samples. */
void start_sampling(void) {
    struct sigaction action = {.sa_handler = on_tick, .sa_flags = SA_RESTART}, found;
    /* The program's handlers must not jump out of a sample. */
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(faults); i++) sigdelset(&action.sa_mask, faults[i]);
    pthread_mutex_lock(&lock);
    is_sampling = !sigaction(SAMPLE_SIGNAL, NULL, &found) && found.sa_handler == SIG_DFL && !sigaction(SAMPLE_SIGNAL, &action, NULL);
    start(self);
    for (struct thread *thread = threads; thread; thread = thread->next) if (thread != self) start(thread);
    pthread_mutex_unlock(&lock);
}

void stop_sampling(void) {
    if (pthread_mutex_lock(&lock)) return;
    is_sampling = false;
    for (struct thread *thread = threads; thread; thread = thread->next) stop(thread);
    pthread_mutex_unlock(&lock);
}

void write_threads(void) {
    if (pthread_mutex_lock(&lock)) return;
    for (struct thread *thread = threads; thread; thread = thread->next) write_ring(&thread->events);
    pthread_mutex_unlock(&lock);
}

uint32_t main_thread_blocked_in(void) {
    uint32_t path = 0;
    if (pthread_mutex_lock(&lock)) return 0;
    for (struct thread *thread = threads; thread; thread = thread->next) if (thread->events.stream == 1) path = thread->blocked_in;
    pthread_mutex_unlock(&lock);
    return path;
}
