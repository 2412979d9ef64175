/* The calls into R that can jump: all that allocate or evaluate. They are wrapped here so that no
 * jump crosses Rust's frames. A wrapper that returns FALSE has held a jump back; Rust then unwinds
 * and returns, and native() in R lets the jump go on. */

#include <limits.h>
#include <setjmp.h>

#include <Rinternals.h>
#include <R_ext/GraphicsEngine.h> /* declares R_interrupts_suspended */
#include <R_ext/Rdynload.h>

#include "shield.h"

void R_init_mpiprof_extendr(DllInfo *dll);
void register_extendr_panic_hook(void);

static SEXP held_jump;

static void hold(void *landing, Rboolean is_jump) {
  if (is_jump) longjmp(*(jmp_buf *)landing, 1);
}

/* `body` returns R_NilValue, since `held_jump` would keep any other value alive. */
attribute_hidden Rboolean mpiprof_shielded(SEXP (*body)(void *), void *data) {
  jmp_buf landing;
  if (setjmp(landing)) return FALSE;
  R_UnwindProtect(body, data, hold, &landing, held_jump);
  return TRUE;
}

static SEXP resume_jump(SEXP call) {
  R_ContinueUnwind(held_jump);
  return R_NilValue;
}

struct poll {
  SEXP progress;
  double share;
};

/* native() suspends interrupts; this is the one place that lets them through. */
static SEXP poll_once(void *data) {
  const struct poll *poll = data;
  Rboolean was_suspended = R_interrupts_suspended;
  R_interrupts_suspended = FALSE;
  R_CheckUserInterrupt();
  if (poll->progress != R_NilValue) {
    SEXP share = PROTECT(Rf_ScalarReal(poll->share));
    Rf_eval(PROTECT(Rf_lang2(poll->progress, share)), R_GlobalEnv);
    UNPROTECT(2);
  }
  R_interrupts_suspended = was_suspended;
  return R_NilValue;
}

attribute_hidden Rboolean mpiprof_poll(SEXP progress, double share) {
  struct poll poll = {progress, share};
  return mpiprof_shielded(poll_once, &poll);
}

struct text {
  const char *bytes;
  size_t length;
};

struct allocation {
  SEXPTYPE type;
  R_xlen_t length;
  const struct text *texts;
  SEXP *vector;
};

static SEXP allocate(void *data) {
  const struct allocation *wanted = data;
  SEXP vector = PROTECT(Rf_allocVector(wanted->type, wanted->length));
  for (R_xlen_t i = 0; wanted->texts != NULL && i < wanted->length; i++) {
    const struct text *text = &wanted->texts[i];
    if (text->length > INT_MAX) Rf_error("a text is too long for R");
    SET_STRING_ELT(vector, i, Rf_mkCharLenCE(text->bytes, (int)text->length, CE_UTF8));
  }
  *wanted->vector = vector;
  UNPROTECT(1);
  return R_NilValue;
}

/* `texts` is NULL, or the elements of a character vector. The new vector is not protected. */
attribute_hidden Rboolean mpiprof_allocate(SEXPTYPE type, R_xlen_t length,
                                           const struct text *texts, SEXP *vector) {
  struct allocation wanted = {type, length, texts, vector};
  return mpiprof_shielded(allocate, &wanted);
}

struct attribute {
  SEXP object;
  const char *name;
  SEXP value;
};

static SEXP set_attribute(void *data) {
  const struct attribute *attribute = data;
  Rf_setAttrib(attribute->object, Rf_install(attribute->name), attribute->value);
  return R_NilValue;
}

attribute_hidden Rboolean mpiprof_set_attribute(SEXP object, const char *name, SEXP value) {
  struct attribute attribute = {object, name, value};
  return mpiprof_shielded(set_attribute, &attribute);
}

struct view {
  SEXP vector;
  const void **start;
};

static SEXP find_start(void *data) {
  const struct view *view = data;
  *view->start = DATAPTR_RO(view->vector);
  return R_NilValue;
}

/* A compact vector such as 1:n is allocated when its elements are first asked for. */
attribute_hidden Rboolean mpiprof_elements(SEXP vector, const void **start) {
  struct view view = {vector, start};
  return mpiprof_shielded(find_start, &view);
}

/* What R must be able to call without entering Rust. */
static const R_ExternalMethodDef externals[] = {
  {"c_resume_jump", (DL_FUNC)&resume_jump, 0},
  {NULL, NULL, 0}
};

attribute_visible void R_init_mpiprof(DllInfo *dll) {
  held_jump = R_MakeUnwindCont();
  R_PreserveObject(held_jump);
  register_extendr_panic_hook();
  R_registerRoutines(dll, NULL, NULL, NULL, externals);
  R_init_mpiprof_extendr(dll);
}
