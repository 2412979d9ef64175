/* Logs the arguments and results of a call, by the letters of calls.h. */
#include "wrappers.h"
#include <stdlib.h>
#include <string.h>

#define HAS(letter) (call->routine->position[letter] != 0)
#define ARGUMENT(type, letter) ((type)call->arguments[call->routine->position[letter] - 1])

/* A run that hangs is told by the first requests of its wait. All of them would take too much room. */
enum { MOST_AWAITED = 8 };

/* How ranks and tags are stored, whatever numbers this MPI uses. */
enum { ANY, NOBODY, ROOT_ITSELF, FIRST_NUMBER };

static atomic_bool has_cancelled;

static uint64_t rank_code(int rank) {
    return rank >= 0 ? (uint64_t)rank + FIRST_NUMBER : rank == MPI_ANY_SOURCE ? ANY : rank == MPI_ROOT ? ROOT_ITSELF : NOBODY;
}

static uint64_t tag_code(int tag) { return tag >= 0 ? (uint64_t)tag + FIRST_NUMBER : ANY; }

/* A handle may fill only half a word. MPI_COMM_WORLD becomes 0, and handles near it stay short. */
static uint64_t handle_code(word handle) {
    handle ^= (word)mpi.world;
    return sizeof(MPI_Comm) == sizeof(uint32_t) ? (uint32_t)handle : handle;
}

static inline void log_value(const struct call *call, char letter, uint64_t value) {
    WRITE(&call->thread->events, (unsigned)letter, value);
}

/* Saves the requests, which the call overwrites, and asks for the statuses that the program ignores. */
bool prepare_arguments(struct call *call) {
    struct thread *thread = call->thread;
    if (HAS('S') && ARGUMENT(MPI_Status *, 'S') == MPI_STATUS_IGNORE) call->arguments[call->routine->position['S'] - 1] = (word)&call->status;
    if (!HAS('R') && !HAS('Q')) return true;
    const MPI_Request *requests = HAS('R') ? ARGUMENT(MPI_Request *, 'R') : ARGUMENT(MPI_Request *, 'Q');
    int count = HAS('N') ? ARGUMENT(int, 'N') : 1;
    if (count <= 0 || !requests) return true;
    size_t needed = (size_t)count * (sizeof(MPI_Request) + sizeof(MPI_Status));
    if (needed > thread->scratch_bytes) {
        free(thread->scratch);
        thread->scratch = calloc(2, needed);
        thread->scratch_bytes = thread->scratch ? 2 * needed : 0;
        if (!thread->scratch) return false;
    }
    MPI_Status *statuses = thread->scratch;
    if (HAS('A') && ARGUMENT(MPI_Status *, 'A') == MPI_STATUSES_IGNORE) call->arguments[call->routine->position['A'] - 1] = (word)statuses;
    call->requests = memcpy(statuses + count, requests, (size_t)count * sizeof *requests);
    call->request_count = count;
    return true;
}

/* The world ranks of a group's members, or NULL. */
static int *world_ranks(MPI_Group group, int *size) {
    int *ranks = mpi.Group_size(group, size) == MPI_SUCCESS && *size > 0 ? calloc(2 * (size_t)*size, sizeof *ranks) : NULL;
    if (!ranks) return *size = 0, NULL;
    for (int member = 0; member < *size; member++) ranks[*size + member] = member;
    mpi.Group_translate_ranks(group, *size, ranks + *size, mpi.world_group, ranks);
    return ranks;
}

static void log_group(const struct call *call, MPI_Group group) {
    int size, *ranks = world_ranks(group, &size);
    for (int member = 0; member < size; member++) log_value(call, 'G', rank_code(ranks[member]));
    free(ranks);
}

/* Members are stored as runs with a fixed stride, so that most communicators take one record. */
static void define_members(struct thread *thread, MPI_Group group, bool is_remote) {
    int size, *ranks = world_ranks(group, &size);
    for (int first = 0, count; first < size; first += count) {
        int stride = first + 1 < size && ranks[first] >= 0 && ranks[first + 1] > ranks[first] ? ranks[first + 1] - ranks[first] : 0;
        for (count = 1; stride && first + count < size && ranks[first + count] - stride == ranks[first + count - 1];) count++;
        WRITE(&thread->definitions, MEMBERS, is_remote, rank_code(ranks[first]), (uint64_t)stride, (uint64_t)count);
    }
    free(ranks);
    mpi.Group_free(&group);
}

/* Without `members`, it has those of its parent. Its members come first, so a cut file never has a part of them. */
void define_communicator(struct thread *thread, char kind, word handle, word parent, const MPI_Comm *members) {
    MPI_Group group;
    int joins_groups = 0;
    if (members) mpi.Comm_test_inter(*members, &joins_groups);
    if (members && mpi.Comm_group(*members, &group) == MPI_SUCCESS) define_members(thread, group, false);
    if (joins_groups && mpi.Comm_remote_group(*members, &group) == MPI_SUCCESS) define_members(thread, group, true);
    WRITE(&thread->definitions, COMMUNICATOR, now(), (uint64_t)kind, handle_code(handle), handle_code(parent));
}

static void log_new(const struct call *call, char kind, word handle, const MPI_Comm *members) {
    word parent = HAS('C') ? ARGUMENT(word, 'C') : HAS('c') ? ARGUMENT(word, 'c') : (word)mpi.world;
    define_communicator(call->thread, kind, handle, parent, members);
    log_value(call, kind, handle_code(handle));
}

void log_arguments(const struct call *call) {
    const word *argument = call->arguments;
    for (const char *letter = call->routine->letters; *letter; letter++, argument++) {
        switch (*letter) {
        case 'c': case 'C': case 'w': case 'W': case 'F': log_value(call, *letter, handle_code(*argument)); break;
        case 'd': case 's': case 'r': case 'k': log_value(call, *letter, rank_code((int)*argument)); break;
        case 'g': case 'h': log_value(call, *letter, tag_code((int)*argument)); break;
        case 'x': log_value(call, 'x', (int)*argument == MPI_LOCK_EXCLUSIVE); break;
        case 'X': if (*argument) log_value(call, 'W', handle_code((word)*(MPI_Win *)*argument)); break;
        case 'Y': if (*argument) log_value(call, 'F', handle_code((word)*(MPI_File *)*argument)); break;
        case 'm': if (*argument) log_value(call, 'm', handle_code((word)*(MPI_Message *)*argument)); break;
        case 'G': log_group(call, (MPI_Group)*argument); break;
        case 'Z': has_cancelled = true; break;
        case 'Q':
            for (int i = 0; i < call->request_count; i++) log_value(call, 'Q', handle_code((word)call->requests[i]));
            break;
        case 'R':
            for (int i = 0, logged = 0; call->routine->kind != POLL && i < call->request_count && logged < MOST_AWAITED; i++) {
                if (call->requests[i] != mpi.no_request) log_value(call, 'R', handle_code((word)call->requests[i])), logged++;
            }
            break;
        default: break;
        }
    }
}

/* Arguments that mean nothing on this rank may hold anything, and are not looked at. */
static void log_bytes(const struct call *call) {
    bool is_large = call->routine->has_large_counts;
    MPI_Datatype type = ARGUMENT(MPI_Datatype, 't');
    MPI_Count count = 0, size = 0;
    if ((HAS('b') && ARGUMENT(void *, 'b') == MPI_IN_PLACE) || (HAS('r') && ARGUMENT(int, 'r') < 0)) return;
    if (HAS('v')) {
        int joins_groups = 0, peers = 0;
        mpi.Comm_test_inter(ARGUMENT(MPI_Comm, 'C'), &joins_groups);
        (joins_groups ? mpi.Comm_remote_size : mpi.Comm_size)(ARGUMENT(MPI_Comm, 'C'), &peers);
        for (int peer = 0; peer < peers; peer++) count += is_large ? ARGUMENT(MPI_Count *, 'v')[peer] : ARGUMENT(int *, 'v')[peer];
    } else {
        count = HAS('P') ? ARGUMENT(int, 'P') * ARGUMENT(MPI_Count, 'n') : is_large ? ARGUMENT(MPI_Count, 'n') : ARGUMENT(int, 'n');
    }
    if (count > 0 && type && type != mpi.no_type) mpi.Type_size_x(type, &size);
    log_value(call, 'n', (uint64_t)count * (uint64_t)size);
}

static void log_done(const struct call *call, int index, const MPI_Status *status) {
    int was_cancelled = 0;
    if (index < 0 || index >= call->request_count || call->requests[index] == mpi.no_request) return;
    if (has_cancelled) mpi.Test_cancelled(status, &was_cancelled);
    WRITE(&call->thread->events, DONE, handle_code((word)call->requests[index]), rank_code(status->MPI_SOURCE),
          tag_code(status->MPI_TAG), was_cancelled != 0);
}

static void log_completions(const struct call *call) {
    if (HAS('S')) {
        log_done(call, HAS('i') ? *ARGUMENT(int *, 'i') : 0, ARGUMENT(MPI_Status *, 'S'));
        return;
    }
    int count = HAS('o') ? *ARGUMENT(int *, 'o') : call->request_count;
    for (int i = 0; i < count; i++) log_done(call, HAS('j') ? ARGUMENT(int *, 'j')[i] : i, ARGUMENT(MPI_Status *, 'A') + i);
}

/* These are logged only after a call has succeeded, which shows that its arguments are valid. */
void log_results(const struct call *call) {
    if (HAS('t')) log_bytes(call);
    if (HAS('R')) log_completions(call);
    if (HAS('s') && HAS('S')) {
        const MPI_Status *status = ARGUMENT(MPI_Status *, 'S');
        if (ARGUMENT(int, 's') == MPI_ANY_SOURCE) log_value(call, 's', rank_code(status->MPI_SOURCE));
        if (ARGUMENT(int, 'h') == MPI_ANY_TAG) log_value(call, 'h', tag_code(status->MPI_TAG));
    }
    if (HAS('q')) log_value(call, 'q', handle_code((word)*ARGUMENT(MPI_Request *, 'q')));
    if (HAS('M')) log_value(call, 'M', handle_code((word)*ARGUMENT(MPI_Message *, 'M')));
    if (HAS('1') && *ARGUMENT(MPI_Comm *, '1') != mpi.no_communicator) log_new(call, '1', (word)*ARGUMENT(MPI_Comm *, '1'), ARGUMENT(MPI_Comm *, '1'));
    if (HAS('2')) log_new(call, '2', (word)*ARGUMENT(MPI_Comm *, '2'), NULL);
    if (HAS('3')) log_new(call, '3', (word)*ARGUMENT(MPI_Win *, '3'), NULL);
    if (HAS('4')) log_new(call, '4', (word)*ARGUMENT(MPI_File *, '4'), NULL);
}

/* A poll of requests that are all inactive succeeds, but finds nothing. */
bool has_found_something(const struct call *call) {
    if (HAS('o')) return *ARGUMENT(int *, 'o') > 0;
    if (!*ARGUMENT(int *, '?')) return false;
    if (HAS('i')) return *ARGUMENT(int *, 'i') != MPI_UNDEFINED;
    for (int i = 0; i < call->request_count; i++) if (call->requests[i] != mpi.no_request) return true;
    return !HAS('R');
}
