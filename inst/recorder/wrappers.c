/* The wrappers, made from the table in calls.h.
 *
 * Each function is wrapped under both its MPI_ and its PMPI_ name. All three Fortran bindings end
 * in one of these, so they need no wrappers of their own. Arguments pass through as machine words,
 * which suits any MPI, even another one than this was built for. */
#include "wrappers.h"

#define LIST_0(each)
#define LIST_1(each) each(a1)
#define LIST_2(each) LIST_1(each), each(a2)
#define LIST_3(each) LIST_2(each), each(a3)
#define LIST_4(each) LIST_3(each), each(a4)
#define LIST_5(each) LIST_4(each), each(a5)
#define LIST_6(each) LIST_5(each), each(a6)
#define LIST_7(each) LIST_6(each), each(a7)
#define LIST_8(each) LIST_7(each), each(a8)
#define LIST_9(each) LIST_8(each), each(a9)
#define LIST_10(each) LIST_9(each), each(a10)
#define LIST_11(each) LIST_10(each), each(a11)
#define LIST_12(each) LIST_11(each), each(a12)
#define LIST_13(each) LIST_12(each), each(a13)
#define PARAMETER(name) word name
#define VALUE(name) name

#define WRAPPER(symbol, routine, count, is_profiling_name)                         \
    EXPORTED int wrap_##symbol(LIST_##count(PARAMETER)) __asm__(#symbol);          \
    int wrap_##symbol(LIST_##count(PARAMETER)) {                                   \
        return intercept(&routine, is_profiling_name, (word[MOST_ARGUMENTS]){LIST_##count(VALUE)}); \
    }

#define ROUTINE(name, count, text, is_large)                                       \
    _Static_assert(sizeof text == count + 1, #name " needs a letter for each argument"); \
    static struct routine routine_##name = {.profiling_name = "PMPI_" #name, .letters = text, .has_large_counts = is_large}; \
    WRAPPER(MPI_##name, routine_##name, count, false)                              \
    WRAPPER(PMPI_##name, routine_##name, count, true)

#define CALL(name, count, letters) ROUTINE(name, count, letters, false)

/* A function that this MPI lacks gets no wrapper, since programs test for it by its symbol. */
#if MPI_VERSION >= 4
#define COUNTED(name, count, letters) CALL(name, count, letters) ROUTINE(name##_c, count, letters, true)
#else
#define COUNTED(name, count, letters) CALL(name, count, letters)
#endif

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define SINCE_4(wrappers) wrappers
#else
#define SINCE_4(wrappers)
#endif

#include "calls.h"
