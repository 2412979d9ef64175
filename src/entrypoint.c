/* The calls into R that can jump. They are wrapped here so that no jump crosses Rust's frames. */

#include <Rinternals.h>
#include <R_ext/GraphicsEngine.h> /* declares R_interrupts_suspended */
#include <R_ext/Rdynload.h>

void R_init_mpiprof_extendr(DllInfo *dll);
void register_extendr_panic_hook(void);

struct poll {
  SEXP progress;
  double share;
};

static void poll_once(void *data) {
  const struct poll *poll = data;
  R_CheckUserInterrupt();
  if (poll->progress != R_NilValue) {
    SEXP share = PROTECT(Rf_ScalarReal(poll->share));
    Rf_eval(PROTECT(Rf_lang2(poll->progress, share)), R_GlobalEnv);
    UNPROTECT(2);
  }
}

/* native() in R suspends interrupts; this is the one place that lets them through. */
int mpiprof_interrupted(SEXP progress, double share) {
  struct poll poll = {progress, share};
  Rboolean was_suspended = R_interrupts_suspended;
  R_interrupts_suspended = FALSE;
  Rboolean finished = R_ToplevelExec(poll_once, &poll);
  R_interrupts_suspended = was_suspended;
  return !finished;
}

struct allocation {
  SEXPTYPE type;
  R_xlen_t length;
  SEXP vector;
};

static void allocate(void *data) {
  struct allocation *allocation = data;
  allocation->vector = Rf_allocVector(allocation->type, allocation->length);
}

SEXP mpiprof_allocate(SEXPTYPE type, R_xlen_t length) {
  struct allocation allocation = {type, length, R_NilValue};
  R_ToplevelExec(allocate, &allocation);
  return allocation.vector;
}

/* Returning the vector would keep it alive. */
static SEXP allocate_bytes(void *bytes) {
  Rf_allocVector(RAWSXP, *(R_xlen_t *)bytes);
  return R_NilValue;
}

static SEXP ignore_error(SEXP condition, void *data) { return R_NilValue; }

static void try_allocating(void *bytes) {
  R_tryCatchError(allocate_bytes, bytes, ignore_error, NULL);
}

void mpiprof_make_room(R_xlen_t bytes) { R_ToplevelExec(try_allocating, &bytes); }

void R_init_mpiprof(DllInfo *dll) {
  register_extendr_panic_hook();
  R_init_mpiprof_extendr(dll);
}
