/* Call stacks. A thread defines each frame once, by its parent and its address, and then refers to
 * it by number. */
#include "recorder.h"
#include <errno.h>
#include <string.h>
#include <unwind.h>

/* These stand in for the outermost frame of a stack that was not unwound to its end. */
enum root { WHOLE = 0, CUT_SHORT = 1, IN_INTERPRETER = 2 };

/* The words of a cached stack. Pairs of a slot's address and its content follow. */
enum { NEXT, FRAME, NAME, ID, SLOTS, FIRST_SLOT };

static inline size_t hash(uint64_t a, uint64_t b) {
    return (size_t)(((a ^ b * 0xD6E8FEB86659FD93) * 0x9E3779B97F4A7C15) >> 40);
}

static inline struct known *find(struct stacks *stacks, uint32_t parent, uint64_t key) {
    for (size_t at = hash(key, parent);; at++) {
        struct known *known = &stacks->known[at % COUNT_OF(stacks->known)];
        if (!known->id || (known->key == key && known->parent == parent)) return known;
    }
}

uint32_t known_frame(struct thread *thread, uint32_t parent, uint64_t key) {
    return find(&thread->stacks, parent, key)->id;
}

/* A full table is emptied. Its frames then get second numbers, and the first ones stay valid. */
uint32_t add_frame(struct thread *thread, uint32_t parent, uint64_t key, struct record *definition) {
    struct stacks *stacks = &thread->stacks;
    finish(definition);
    if (++stacks->known_count > COUNT_OF(stacks->known) / 4 * 3) {
        memset(stacks->known, 0, sizeof stacks->known);
        stacks->known_count = 1;
    }
    *find(stacks, parent, key) = (struct known){key, parent, ++stacks->last_id};
    return stacks->last_id;
}

static uint32_t native_frame(struct thread *thread, uint32_t parent, word address) {
    uint32_t id = known_frame(thread, parent, address);
    if (id) return id;
    struct record record = begin(&thread->definitions, NATIVE_FRAME);
    put(&record, parent);
    put(&record, address);
    return add_frame(thread, parent, address, &record);
}

/* `name` is the function that is called, or empty for a sample. */
static inline uint32_t call_path(struct thread *thread, uint32_t native, const char *name) {
    uint32_t script = script_stack(thread);
    /* Names lie in this library, so their low bits tell them apart. No address has the top bit set. */
    uint64_t key = 1ULL << 63 | (uint64_t)script << 31 | ((word)name & INT32_MAX);
    uint32_t id = find(&thread->stacks, native, key)->id;
    if (id) return id;
    struct record record = begin(&thread->definitions, CALL_PATH);
    put(&record, native);
    put(&record, script);
    put_text(&record, name, strlen(name));
    return add_frame(thread, native, key, &record);
}

struct walk { struct stacks *stacks; bool is_in_handler; volatile unsigned depth; volatile enum root root; };

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *argument) {
    struct walk *walk = argument;
    int was_interrupted = 0;
    word address = _Unwind_GetIPInfo(context, &was_interrupted);
    if (was_interrupted && walk->is_in_handler) walk->depth = 0, walk->is_in_handler = false;
    if (!address) return walk->root = WHOLE, _URC_END_OF_STACK;
    if (is_evaluator(address)) return walk->root = IN_INTERPRETER, _URC_END_OF_STACK;
    if (walk->depth == DEEPEST_STACK) return _URC_END_OF_STACK;
    /* A return address belongs to the instruction after the call. */
    walk->stacks->unwound[walk->depth].address = address - !was_interrupted;
    walk->stacks->unwound[walk->depth].stack_pointer = _Unwind_GetCFA(context);
    walk->depth++;
    return _URC_NO_REASON;
}

static uint32_t native_stack(struct thread *thread, const struct walk *walk) {
    uint32_t id = walk->root == WHOLE ? 0 : native_frame(thread, 0, walk->root);
    for (unsigned level = walk->depth; level-- > 0;) id = native_frame(thread, id, thread->stacks.unwound[level].address);
    return id;
}

/* Where a return address is saved. x86-64 has it just below the caller's stack pointer. Other
 * processors have it near the start of the callee's frame, or of the caller's. */
__attribute__((no_sanitize_address)) static const word *slot_of(word address, word callee, word caller) {
    const word *top = (const word *)caller, *slot = (const word *)callee;
    if (top[-1] == address) return top - 1;
    for (int tries = 0; tries < 32 && slot < top; tries++, slot++) if (*slot == address) return slot;
    return top[2] == address ? top + 2 : NULL;
}

__attribute__((noinline)) static uint32_t unwind_and_cache(struct thread *thread, const char *name, word frame, uint32_t *bucket) {
    struct stacks *stacks = &thread->stacks;
    struct walk walk = {stacks, false, 0, CUT_SHORT};
    int saved = errno;
    _Unwind_Backtrace(visit, &walk);
    if (stacks->cached_words + FIRST_SLOT + 2 * DEEPEST_STACK >= COUNT_OF(stacks->cache)) {
        memset(stacks->buckets, 0, sizeof stacks->buckets);
        stacks->cached_words = 0;
    }
    word *entry = &stacks->cache[stacks->cached_words + 1], *pair = entry + FIRST_SLOT;
    for (unsigned level = 1; level < walk.depth; level++) {
        word address = stacks->unwound[level].address + 1;
        const word *slot = slot_of(address, stacks->unwound[level - 1].stack_pointer, stacks->unwound[level].stack_pointer);
        if ((word)slot > frame) *pair++ = (word)slot, *pair++ = address;
    }
    entry[NEXT] = *bucket, entry[FRAME] = frame, entry[NAME] = (word)name;
    entry[ID] = native_stack(thread, &walk);
    entry[SLOTS] = (word)(pair - entry - FIRST_SLOT) / 2;
    *bucket = stacks->cached_words + 1;
    stacks->cached_words = (uint32_t)(pair - stacks->cache);
    errno = saved;
    return (uint32_t)entry[ID];
}

/* Unwinding takes about 10 microseconds, which is too slow for every call. But a stack is the same
 * as an earlier one if it ends in the same place and all its return addresses are still there. They
 * are compared from the inside out, so each one that matches proves that the next slot exists. */
__attribute__((no_sanitize_address)) uint32_t path_of_call(struct thread *thread, const char *name, const void *frame) {
    struct stacks *stacks = &thread->stacks;
    uint32_t *bucket = &stacks->buckets[hash((word)frame, (word)name) % COUNT_OF(stacks->buckets)];
    for (const word *entry = &stacks->cache[*bucket]; entry != stacks->cache; entry = &stacks->cache[entry[NEXT]]) {
        if (entry[FRAME] != (word)frame || entry[NAME] != (word)name) continue;
        const word *pair = entry + FIRST_SLOT, *end = pair + 2 * entry[SLOTS];
        while (pair < end && *(const word *)pair[0] == pair[1]) pair += 2;
        if (pair == end) return call_path(thread, (uint32_t)entry[ID], name);
    }
    return call_path(thread, unwind_and_cache(thread, name, (word)frame, bucket), name);
}

/* A sample can meet wrong unwind tables, or an interpreter in the middle of a call. The fault that
 * may follow lands here. Gives 0 if the sample is lost. */
uint32_t path_of_sample(struct thread *thread) {
    struct walk walk = {&thread->stacks, true, 0, CUT_SHORT};
    volatile uint32_t path = 0;
    sigjmp_buf on_fault;
    if (!sigsetjmp(on_fault, 0)) {
        thread->on_fault = &on_fault;
        _Unwind_Backtrace(visit, &walk);
    }
    if (!sigsetjmp(on_fault, 0)) path = call_path(thread, native_stack(thread, &walk), "");
    thread->on_fault = NULL;
    return path;
}
