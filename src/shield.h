#ifndef MPIPROF_SHIELD_H
#define MPIPROF_SHIELD_H

#include <Rinternals.h>
#include <R_ext/Visibility.h>

/* Runs `body`. If R jumps out of it, the jump is held back and the result is FALSE. */
attribute_hidden Rboolean mpiprof_shielded(SEXP (*body)(void *), void *data);

/* Lets R notice Ctrl-C and its time limits, and calls `progress` unless it is NULL. */
attribute_hidden Rboolean mpiprof_poll(SEXP progress, double share);

#endif
