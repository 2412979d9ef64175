/* The rank's file. System calls are made directly, so that none is a cancellation point or goes
 * through a wrapper. */
#include "recorder.h"
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

struct header { char magic[8]; uint32_t version, rank, size, error; };

/* A signal handler of the program may call exit() while its own thread holds the lock. */
static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static int file = -1;
static struct stat identity;
static uint64_t file_bytes;

static int create(const char *name) {
    char path[PATH_MAX];
    const char *folder = getenv("MPIPROF_FOLDER");
    if (!folder || snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path) return errno = ENOENT, -1;
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

/* Writing past `ulimit -f` would kill the program with SIGXFSZ. */
static bool may_grow_to(uint64_t bytes) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) || bytes <= limit.rlim_cur;
}

/* Says why this process is not recorded. Of several processes, only the first one does. */
void give_up(const char *reason) {
    int note = create("not-recorded.txt");
    if (note < 0 && errno == EEXIST) return;
    fprintf(stderr, "mpiprof: %s The program runs on without being recorded.\n", reason);
    if (note < 0) return;
    if (may_grow_to(LONGEST_TEXT)) dprintf(note, "%s\n", reason);
    close(note);
}

/* Gives 0, or the number of the error. */
static int append(struct iovec *parts, int count) {
    struct stat found;
    /* A program that closes all descriptors may have opened a file of its own under this number. */
    if (fstat(file, &found) || found.st_ino != identity.st_ino || found.st_dev != identity.st_dev) return file = -1, EBADF;
    for (int part = 0; part < count; part++) file_bytes += parts[part].iov_len;
    if (!may_grow_to(file_bytes)) return EFBIG;
    while (count > 0) {
        long written = syscall(SYS_writev, file, parts, count);
        if (written < 0 && errno == EINTR) continue;
        if (written <= 0) return written ? errno : EIO;
        for (; count > 0 && (size_t)written >= parts->iov_len; parts++, count--) written -= (long)parts->iov_len;
        if (count > 0) *parts = (struct iovec){(char *)parts->iov_base + written, parts->iov_len - (size_t)written};
    }
    return 0;
}

bool open_file(int rank, int size) {
    char text[LONGEST_TEXT];
    struct header header = {"\x89MPIPROF", htole32(FORMAT_VERSION), htole32((uint32_t)rank), htole32((uint32_t)size), 0};
    snprintf(text, sizeof text, "rank-%d.mpiprof", rank);
    file = create(text);
    int error = file < 0 || fstat(file, &identity) ? errno : append(&(struct iovec){&header, sizeof header}, 1);
    if (!error) return true;
    errno = error;
    if (error == EEXIST) {
        snprintf(text, sizeof text, "A second process was rank %d of %d. Either the command runs several MPI programs, "
                 "or the launcher belongs to another MPI than the program.", rank, size);
    } else {
        snprintf(text, sizeof text, "The file of rank %d could not be written: %m.", rank);
    }
    give_up(text);
    close_file();
    return false;
}

/* The header has room for the error, so that even a full disk takes it. */
static void fail(int error) {
    uint32_t stored = htole32((uint32_t)error);
    is_recording = false;
    if (file < 0) return;
    syscall(SYS_pwrite64, file, &stored, sizeof stored, offsetof(struct header, error));
    syscall(SYS_close, file);
    file = -1;
}

static void write_block(struct ring *ring, uint64_t head) {
    size_t start = ring->tail % RING_BYTES, length = head - ring->tail;
    size_t before_wrap = length < RING_BYTES - start ? length : RING_BYTES - start;
    uint32_t header[] = {htole32(ring->stream), htole32((uint32_t)length)};
    struct iovec parts[] = {{header, sizeof header}, {ring->bytes + start, before_wrap}, {ring->bytes, length - before_wrap}};
    int error = length && file >= 0 ? append(parts, 3) : 0;
    if (error) fail(error);
    ring->tail = head;
}

/* A thread's events have an odd stream number. The definitions that they use are written first. */
void write_ring(struct ring *ring) {
    if (pthread_mutex_lock(&lock)) return;
    uint64_t head = ring->head;
    if (ring->stream % 2) {
        struct thread *owner = (struct thread *)(void *)((char *)ring - offsetof(struct thread, events));
        write_block(&owner->definitions, owner->definitions.head);
    }
    write_block(ring, head);
    pthread_mutex_unlock(&lock);
}

void make_room(struct ring *ring) {
    int saved = errno;
    ring->pause_start = now();
    write_ring(ring);
    ring->pause_end = now();
    errno = saved;
}

void close_file(void) {
    if (pthread_mutex_lock(&lock)) return;
    /* With nothing to append, this only checks that the descriptor is still the recorder's. */
    if (file >= 0 && !append(NULL, 0)) syscall(SYS_close, file);
    file = -1;
    pthread_mutex_unlock(&lock);
}
