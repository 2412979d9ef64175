/* The start and end of a recording, what is known of the process, and the thread that writes. */
#include "recorder.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A run that is killed loses at most this many nanoseconds. */
enum { WRITE_INTERVAL = 50000000 };

atomic_bool is_recording;

/* Guards the ring of the process, which has stream 0. */
static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static struct ring facts;
static pid_t recorded_process;

static void log_fact(const char *name, const char *text, ssize_t length) {
    struct record record = begin(&facts, FACT);
    put_text(&record, name, strlen(name));
    put_text(&record, text, length > 0 ? (size_t)length : 0);
    finish(&record);
}

static void log_file(const char *name, const char *path) {
    char text[LONGEST_TEXT];
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    log_fact(name, text, read(file, text, sizeof text));
    close(file);
}

static void log_link(const char *name, const char *path) {
    char text[LONGEST_TEXT];
    log_fact(name, text, readlink(path, text, sizeof text));
}

/* The recorder sends no message of its own, which would hang a run of which only some ranks are
 * recorded. So hosts are lined up by their wall clocks, and then by the program's own messages. */
static void log_clocks(void) { WRITE(&facts, CLOCKS, now(), read_clock(CLOCK_REALTIME)); }

static void put_build_id(struct record *record, const struct dl_phdr_info *module) {
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++) {
        word at = module->dlpi_addr + part->p_vaddr, end = at + part->p_memsz, padding = part->p_align == 8 ? 7 : 3;
        while (part->p_type == PT_NOTE && at + sizeof(ElfW(Nhdr)) <= end) {
            const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)at;
            word content = (at + sizeof *note + note->n_namesz + padding) & ~padding;
            if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && !memcmp(note + 1, "GNU", 4)) {
                put_text(record, (const void *)content, note->n_descsz);
                return;
            }
            at = (content + note->n_descsz + padding) & ~padding;
        }
    }
    put_text(record, "", 0);
}

/* Logs the program or a library, unless it is logged already. */
static int log_module(struct dl_phdr_info *module, size_t size, void *is_first) {
    static unsigned long long loads;
    static word logged[4096];
    (void)size;
    if (*(bool *)is_first && module->dlpi_adds == loads) return 1;
    loads = module->dlpi_adds, *(bool *)is_first = false;
    word start = UINTPTR_MAX, end = 0, key = module->dlpi_addr + 1;
    for (const char *letter = module->dlpi_name; *letter; letter++) key = key * 31 + (word)*letter;
    if (logged[key % 4093] == key) return 0;
    logged[key % 4093] = key;
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++) {
        if (part->p_type == PT_LOAD && part->p_vaddr < start) start = part->p_vaddr;
        if (part->p_type == PT_LOAD && part->p_vaddr + part->p_memsz > end) end = part->p_vaddr + part->p_memsz;
    }
    char *resolved = realpath(*module->dlpi_name ? module->dlpi_name : "/proc/self/exe", NULL);
    const char *path = resolved ? resolved : module->dlpi_name;
    struct stat file;
    struct record record = begin(&facts, MODULE);
    put(&record, module->dlpi_addr);
    put(&record, start);
    put(&record, end);
    put(&record, stat(path, &file) ? 0 : (uint64_t)file.st_mtime);
    put_text(&record, path, strlen(path));
    put_build_id(&record, module);
    finish(&record);
    free(resolved);
    return 0;
}

void write_everything(void) {
    if (pthread_mutex_lock(&lock)) return;
    dl_iterate_phdr(log_module, &(bool){true});
    write_ring(&facts);
    nanoseconds time = now();
    uint32_t blocked_in = main_thread_blocked_in();
    write_threads();
    WRITE(&facts, ALIVE, time, blocked_in);
    write_ring(&facts);
    pthread_mutex_unlock(&lock);
}

static void *keep_writing(void *unused) {
    pthread_setname_np(pthread_self(), "mpiprof");
    while (nanosleep(&(struct timespec){0, WRITE_INTERVAL}, NULL), is_recording) write_everything();
    return unused;
}

/* A child that is forked while the writer lists the libraries could never load one. */
static __thread bool holds_lock_for_fork;
static void before_fork(void) { holds_lock_for_fork = is_recording && !pthread_mutex_lock(&lock); }
static void after_fork(void) { if (holds_lock_for_fork) pthread_mutex_unlock(&lock); }

/* The preload has to outlive scripts that start the program, but its children have no use for it.
 * The values are cut in place, since setenv() is not safe beside other threads. */
void leave_environment(void) {
    Dl_info own;
    char *list = getenv("LD_PRELOAD");
    if (!list || !dladdr(&facts, &own)) return;
    const char *slash = strrchr(own.dli_fname, '/'), *name = slash ? slash + 1 : own.dli_fname;
    char *start = strstr(list, name), *end = start;
    if (!start) return;
    end += strlen(name);
    while (start > list && !strchr(": ", start[-1])) start--;
    if (*end) end++;
    else if (start > list) start--;
    memmove(start, end, strlen(end) + 1);
    if (!*list) unsetenv("LD_PRELOAD");
}

void start_recording(int rank, int size, const char *library) {
    char host[256] = "";
    if (!open_file(rank, size)) return;
    recorded_process = getpid();
    gethostname(host, sizeof host - 1);
    log_fact("host", host, (ssize_t)strlen(host));
    log_fact("mpi", library, (ssize_t)strcspn(library, ",\n"));
    log_file("command", "/proc/self/cmdline");
    log_link("folder", "/proc/self/cwd");
    log_file("boot", "/proc/sys/kernel/random/boot_id");
    log_link("clock", "/proc/self/ns/time");
    log_clocks();
    find_interpreters();
    pthread_atfork(before_fork, after_fork, NULL);
    start_sampling();
    is_recording = true;
    /* Without the writer, each thread still writes whenever its ring is full. */
    create_unsampled_thread(keep_writing);
}

void stop_recording(bool has_finalized) {
    if (recorded_process != getpid()) return;
    recorded_process = 0;
    is_recording = false;
    stop_sampling();
    write_everything();
    if (pthread_mutex_lock(&lock)) return;
    log_clocks();
    WRITE(&facts, END, now(), has_finalized);
    write_ring(&facts);
    close_file();
    pthread_mutex_unlock(&lock);
}

__attribute__((destructor)) static void on_exit_without_finalize(void) {
    struct thread *thread = self;
    if (thread && !thread->busy) {
        set_busy(thread, __builtin_frame_address(0));
        log_polls(thread);
    }
    stop_recording(false);
}
