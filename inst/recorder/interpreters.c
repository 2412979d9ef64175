/* The call stacks of R and Python. Neither offers a way to read them that is safe in a signal
 * handler, so this reads their structures by offset. It needs none of their headers. */
#include "recorder.h"
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define AT(type, base, offset) (*(type const *)(const void *)((const char *)(base) + (offset)))
#define POINTER(base, offset) AT(char *, base, offset)

/* A damaged list must not be followed for ever. */
enum { MOST_STEPS = 100000 };

enum language { PYTHON, R };

/* `width` is the bytes of one character, or 0 for UTF-8. */
struct text { const char *bytes; size_t length; unsigned width; };

static struct { word start, size; } evaluators[2];

/* For a function of R, `file` is the name of its package. */
static uint32_t script_frame(struct thread *thread, uint32_t parent, uint64_t key, enum language language,
                             struct text name, struct text file, int line, int first_line) {
    struct record record = begin(&thread->definitions, SCRIPT_FRAME);
    put(&record, parent);
    put(&record, language);
    put(&record, line > 0 ? (uint64_t)line : 0);
    put(&record, first_line > 0 ? (uint64_t)first_line : 0);
    put(&record, name.width);
    put_text(&record, name.bytes, name.length);
    put(&record, file.width);
    put_text(&record, file.bytes, file.length);
    return add_frame(thread, parent, key, &record);
}

/* Keys of interpreted frames have their top bits set to 01, unlike addresses and call paths. */
static uint64_t key_of(const void *first, const void *second, uint64_t third) {
    return 1ULL << 62 | ((word)first * 0x9E3779B97F4A7C15 + (word)second * 0xD6E8FEB86659FD93 + third * 0xA0761D6478BD642F) >> 2;
}

/* R's objects have had this layout since version 3.5, and its contexts have begun like this for longer. */

struct r_context {
    const struct r_context *next;
    int flags;
    sigjmp_buf jump;
    int stack_top, depth;
    const char *arguments, *function, *caller, *call;
};

enum { R_SYMBOL = 1, R_PAIR = 2, R_CLOSURE = 3, R_ENVIRONMENT = 4, R_CALL = 6, R_STRINGS = 16, R_LIST = 19, R_IN_FUNCTION = 4 };

#define R_TYPE(object) (AT(uint8_t, object, 0) & 31)
#define R_FIELD(object, number) POINTER(object, 32 + 8 * (number))
#define R_LENGTH(vector) AT(size_t, vector, 32)
#define R_DATA(vector) ((vector) + 48)

static struct { const struct r_context **context; const char **global, **base; } r;

static struct text r_text(const char *string) {
    return string ? (struct text){R_DATA(string), R_LENGTH(string), 0} : (struct text){"", 0, 0};
}

/* The binding in a hashed environment that has this value, or else this name. NULL if there is none. */
static const char *r_binding(const char *environment, const char *value, const char *name) {
    const char *table = R_FIELD(environment, 2);
    int steps = 0;
    for (size_t chain = 0; R_TYPE(table) == R_LIST && chain < R_LENGTH(table); chain++) {
        const char *cell = POINTER(R_DATA(table), 8 * chain);
        for (; R_TYPE(cell) == R_PAIR && steps++ < MOST_STEPS; cell = R_FIELD(cell, 1)) {
            if (value ? R_FIELD(cell, 0) == value : !strcmp(R_DATA(R_FIELD(R_FIELD(cell, 2), 0)), name)) return cell;
        }
    }
    return NULL;
}

/* A namespace lies below its imports, and those below the namespace of base. */
static struct text r_package(const char *function) {
    const char *scope = R_FIELD(function, 2), *imports = NULL, *namespace = NULL;
    for (int steps = 0; R_TYPE(scope) == R_ENVIRONMENT && scope != *r.global && steps < MOST_STEPS; steps++) {
        if (scope == *r.base) {
            const char *about = namespace ? r_binding(namespace, NULL, ".__NAMESPACE__.") : NULL;
            bool is_namespace = about && R_TYPE(R_FIELD(about, 0)) == R_ENVIRONMENT;
            const char *spec = is_namespace ? r_binding(R_FIELD(about, 0), NULL, "spec") : NULL;
            bool has_name = spec && R_TYPE(R_FIELD(spec, 0)) == R_STRINGS;
            return has_name ? r_text(POINTER(R_DATA(R_FIELD(spec, 0)), 0)) : (struct text){"base", 4, 0};
        }
        namespace = imports, imports = scope, scope = R_FIELD(scope, 1);
    }
    return r_text(NULL);
}

static uint32_t r_frame(struct thread *thread, uint32_t parent, const struct r_context *context) {
    const char *symbol = R_TYPE(context->call) == R_CALL ? R_FIELD(context->call, 0) : context->call;
    /* Of package::name and object$name, the name counts. */
    if (R_TYPE(symbol) == R_CALL) {
        for (; R_TYPE(R_FIELD(symbol, 1)) == R_PAIR; symbol = R_FIELD(symbol, 1)) {}
        symbol = R_FIELD(symbol, 0);
    }
    if (R_TYPE(symbol) != R_SYMBOL) symbol = NULL;
    uint64_t key = key_of(symbol, R_FIELD(context->function, 1), 0);
    uint32_t id = known_frame(thread, parent, key);
    if (id) return id;

    /* lapply() and its kin call a function FUN, so its name in the workspace goes first. */
    const char *stored = r_binding(*r.global, context->function, NULL);
    if (stored) symbol = R_FIELD(stored, 2);
    return script_frame(thread, parent, key, R, r_text(symbol ? R_FIELD(symbol, 0) : NULL), r_package(context->function), 0, 0);
}

/* The offsets in CPython's structures. `instructions` is 0 where a frame counts its position itself. */
static const struct python_layout {
    int minor, current, through, previous, code, position, position_scale, instructions, file, name, ascii, unicode;
} python_layouts[] = {
    {8, 24, -1, 24, 32, 104, 1, 0, 104, 112, 48, 72},
    {9, 24, -1, 24, 32, 104, 1, 0, 104, 112, 48, 72},
    {10, 24, -1, 24, 32, 96, 2, 0, 104, 112, 48, 72},
    {11, 56, 8, 48, 32, 56, 1, 184, 112, 128, 48, 72},
    {12, 56, 0, 8, 0, 56, 1, 192, 112, 128, 40, 56},
    {13, 72, -1, 8, 0, 56, 1, 200, 112, 128, 40, 56},
    {14, 72, -1, 8, 0, 56, 1, 208, 112, 128, 40, 56},
};

static struct {
    const struct python_layout *layout;
    const char *code_type;
    int (*is_initialized)(void);
    const char *(*thread_state)(void);
    int (*line_of)(const char *code, int position);
} python;

static struct text python_text(const char *string) {
    unsigned state = AT(uint8_t, string, 32), width = state >> 2 & 7, is_compact = state >> 5 & 1, is_ascii = state >> 6 & 1;
    return (struct text){string + (is_ascii ? python.layout->ascii : python.layout->unicode),
                         is_compact * width * AT(size_t, string, 16), width};
}

static uint32_t python_frame(struct thread *thread, uint32_t parent, const char *frame) {
    const struct python_layout *layout = python.layout;
    /* Python 3.14 keeps flags in the low bits. */
    const char *code = (const char *)(AT(word, frame, layout->code) & ~(word)3);
    if (!code || POINTER(code, 8) != python.code_type) return parent;
    int position = layout->instructions ? (int)(POINTER(frame, layout->position) - (code + layout->instructions))
                                        : AT(int, frame, layout->position) * layout->position_scale;
    const char *name = POINTER(code, layout->name), *file = POINTER(code, layout->file);
    uint64_t key = key_of(code, name, (word)file + (uint64_t)position);
    uint32_t id = known_frame(thread, parent, key);
    if (id) return id;
    /* A frame that is still being set up can point anywhere. */
    if (layout->instructions && (position < 0 || position >= 2 * AT(ssize_t, code, 16))) position = -1;
    return script_frame(thread, parent, key, PYTHON, python_text(name), python_text(file), python.line_of(code, position),
                        python.line_of(code, -1));
}

/* Both lists begin with the innermost frame. Of a very deep stack, the outermost frames are kept. */
uint32_t script_stack(struct thread *thread) {
    const char **frames = thread->stacks.script;
    const char *state = python.layout && python.is_initialized() ? python.thread_state() : NULL;
    unsigned count = 0;
    if (state) {
        const char *frame = POINTER(state, python.layout->current);
        if (frame && python.layout->through >= 0) frame = POINTER(frame, python.layout->through);
        for (; frame && count < MOST_STEPS; frame = POINTER(frame, python.layout->previous)) frames[count++ % DEEPEST_STACK] = frame;
    }
    bool is_python = count > 0;
    /* Only the thread that began the recording, which has stream 1, runs R code. */
    if (!is_python && r.context && thread->events.stream == 1) {
        for (const struct r_context *context = *r.context; context && count < MOST_STEPS; context = context->next) {
            if (context->flags & R_IN_FUNCTION && R_TYPE(context->function) == R_CLOSURE) frames[count++ % DEEPEST_STACK] = (const char *)context;
        }
    }
    uint32_t id = 0;
    for (unsigned level = count; level > 0 && count - level < DEEPEST_STACK; level--) {
        const void *frame = frames[(level - 1) % DEEPEST_STACK];
        id = is_python ? python_frame(thread, id, frame) : r_frame(thread, id, frame);
    }
    return id;
}

/* Native frames are unwound only as far as the function that runs the interpreted code. */
bool is_evaluator(word address) {
    return address - evaluators[0].start < evaluators[0].size || address - evaluators[1].start < evaluators[1].size;
}

static void find_evaluator(int number, const char *name) {
    void *function = dlsym(RTLD_DEFAULT, name), *symbol = NULL;
    Dl_info info;
    if (!function || !dladdr1(function, &info, &symbol, RTLD_DL_SYMENT) || !symbol) return;
    evaluators[number].start = (word)function;
    evaluators[number].size = ((const ElfW(Sym) *)symbol)->st_size;
}

void find_interpreters(void) {
    r.global = dlsym(RTLD_DEFAULT, "R_GlobalEnv");
    r.base = dlsym(RTLD_DEFAULT, "R_BaseNamespace");
    if (r.global && r.base && *r.global) r.context = dlsym(RTLD_DEFAULT, "R_GlobalContext");
    if (r.context) find_evaluator(0, "Rf_eval");

    const char *(*version)(void) = dlsym(RTLD_DEFAULT, "Py_GetVersion");
    int minor = 0;
    python.code_type = dlsym(RTLD_DEFAULT, "PyCode_Type");
    python.is_initialized = dlsym(RTLD_DEFAULT, "Py_IsInitialized");
    python.thread_state = dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState");
    python.line_of = dlsym(RTLD_DEFAULT, "PyCode_Addr2Line");
    if (!version || !python.code_type || !python.is_initialized || !python.thread_state || !python.line_of) return;
    /* A build without the global lock has other layouts. */
    if (sscanf(version(), "3.%d", &minor) != 1 || strstr(version(), "free-threading")) return;
    for (size_t i = 0; i < COUNT_OF(python_layouts); i++) if (python_layouts[i].minor == minor) python.layout = &python_layouts[i];
    if (python.layout) find_evaluator(1, "_PyEval_EvalFrameDefault");
}
