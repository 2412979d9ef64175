/* Runs one call into Rust in a forked child, and copies its answer back through a pipe.
 *
 * Stable Rust ends the process when an allocation fails. Under a limit such as `ulimit -v` any
 * allocation can fail, so the work is done in a child, whose end R survives.
 *
 * The child writes a `struct message` each time it would have polled R, and the parent polls in its
 * place. To cancel the work, the parent closes the pipe, so that the child's next write fails. */

#define _GNU_SOURCE

#include "shield.h"

/* The same as `Ending` in rust/src/memory/child.rs. */
enum ending { ANSWERED, HELD_JUMP, NO_ROOM };

#ifdef __linux__

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

struct message {
  /* R's progress callback, which has the same address in both processes. A null pointer says that
   * the serialised answer follows. */
  SEXP progress;
  double share;
};

struct call {
  SEXP (*entry)(void *);
  void *data;
};

struct reply {
  FILE *from_child;
  SEXP *answer;
};

/* Only the child sets this. */
static FILE *to_parent;

static Rboolean tell_parent(SEXP progress, double share) {
  struct message message = {progress, share};
  return fwrite(&message, sizeof message, 1, to_parent) == 1 && fflush(to_parent) == 0;
}

/* R's binary format never reads or writes single characters, so the streams have no callback for
 * them. */
static void write_bytes(R_outpstream_t stream, void *bytes, int count) {
  if (fwrite_unlocked(bytes, 1, count, stream->data) != (size_t)count) Rf_error("R has left");
}

static SEXP answer_parent(void *data) {
  const struct call *call = data;
  SEXP answer = PROTECT(call->entry(call->data));
  struct R_outpstream_st stream;
  R_InitOutPStream(&stream, to_parent, R_pstream_binary_format, 2, NULL, write_bytes, NULL,
                   R_NilValue);
  if (tell_parent(NULL, 0)) R_Serialize(answer, &stream);
  fflush(to_parent);
  UNPROTECT(1);
  return R_NilValue;
}

/* Ends the child without a core file, and without the clean-up that belongs to the parent. */
static void end_child(int signal_number) {
  (void)signal_number;
  raise(SIGKILL);
}

static void be_child(struct call *call, int pipe_end) {
  const int fatal[] = {SIGABRT, SIGBUS, SIGILL, SIGSEGV};
  for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) signal(fatal[i], end_child);
  signal(SIGPIPE, SIG_IGN);
  /* Rust would report the failed allocation there. */
  if (pipe_end != STDERR_FILENO) dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  to_parent = fdopen(pipe_end, "w");
  if (to_parent != NULL) mpiprof_shielded(answer_parent, call);
  end_child(0);
}

static Rboolean read_fully(FILE *from_child, void *bytes, size_t count) {
  size_t done = 0;
  do {
    clearerr_unlocked(from_child);
    done += fread_unlocked((char *)bytes + done, 1, count - done, from_child);
  } while (done < count && ferror(from_child) && errno == EINTR);
  return done == count;
}

static void read_bytes(R_inpstream_t stream, void *bytes, int count) {
  if (!read_fully(stream->data, bytes, count)) Rf_error("the child has ended");
}

static SEXP read_answer(void *data) {
  const struct reply *reply = data;
  struct R_inpstream_st stream;
  R_InitInPStream(&stream, reply->from_child, R_pstream_binary_format, NULL, read_bytes, NULL,
                  R_NilValue);
  *reply->answer = R_Unserialize(&stream);
  return R_NilValue;
}

static enum ending follow_child(struct reply *reply) {
  struct message message;
  while (read_fully(reply->from_child, &message, sizeof message)) {
    if (message.progress == NULL) return mpiprof_shielded(read_answer, reply) ? ANSWERED : NO_ROOM;
    if (!mpiprof_poll(message.progress, message.share)) return HELD_JUMP;
  }
  return NO_ROOM;
}

/* The answer is not protected. */
attribute_hidden int mpiprof_run_in_child(SEXP (*entry)(void *), void *data, SEXP *answer) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return NO_ROOM;
  pid_t child = fork();
  if (child == 0) {
    struct call call = {entry, data};
    close(ends[0]);
    be_child(&call, ends[1]);
  }
  close(ends[1]);
  struct reply reply = {fdopen(ends[0], "r"), answer};
  enum ending ending = NO_ROOM;
  if (reply.from_child == NULL) {
    close(ends[0]);
  } else {
    ending = follow_child(&reply);
    fclose(reply.from_child);
  }
  while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR) continue;
  return ending;
}

/* Returns FALSE if the work is to stop. */
attribute_hidden Rboolean mpiprof_poll_session(SEXP progress, double share) {
  return to_parent != NULL ? tell_parent(progress, share) : mpiprof_poll(progress, share);
}

#else

/* Only Linux enforces such limits, so elsewhere nothing asks for a child. */
attribute_hidden int mpiprof_run_in_child(SEXP (*entry)(void *), void *data, SEXP *answer) {
  *answer = entry(data);
  return ANSWERED;
}

attribute_hidden Rboolean mpiprof_poll_session(SEXP progress, double share) {
  return mpiprof_poll(progress, share);
}

#endif
