/* Walks physical stacks inside the measured process. Every function but unwind_start and
 * unwind_stack_find is safe in a signal handler: none locks, calls malloc, faults or sets errno. */
#pragma once

#include "format/module_key.h"

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

/* A file of code as it was loaded. It is never freed; a new load at the same address is a new
 * module. */
struct unwind_module {
    uint32_t id;    /* dense, from 0 */
    uintptr_t bias; /* an address in memory less the address in the ELF file */
    const char *path;
    char key[MODULE_KEY_SIZE];
};

/* The part of a thread's own stack that is always safe to read. Frames elsewhere (fibers,
 * alternate stacks) are walked too, more slowly. */
struct unwind_stack {
    uintptr_t low, high;
};

/* Where a function returns to: the state of its caller just after the return. */
struct unwind_caller {
    uintptr_t pc, sp, bp;
};

/* In a function that is never inlined. This gives the function a frame pointer. */
#define UNWIND_CALLER()                                                                            \
    ((struct unwind_caller){(uintptr_t)__builtin_return_address(0),                                \
                            (uintptr_t)__builtin_frame_address(0) + 16,                            \
                            *(uintptr_t *)__builtin_frame_address(0)})

/* A word of the stack that a walk relied on. */
struct unwind_check {
    const uintptr_t *slot;
    uintptr_t value;
};

/* The caller supplies the arrays. */
struct unwind_walk {
    uintptr_t *addresses; /* innermost first; of a caller, its return address less 1 */
    uint32_t capacity, depth;
    bool complete;             /* it reached the outermost frame */
    bool has_handler;          /* it passed through the frame of a signal */
    uintptr_t *stack_pointers; /* NULL, or room for each frame's */

    /* What must hold for a later walk from the same pc and sp to find the same frames. */
    struct unwind_check *checks; /* NULL, or room for 2 * capacity */
    uint32_t check_count;
    bool needs_bp;   /* bp must be the same too */
    bool repeatable; /* false if the checks do not suffice, or are not safe to read */
};

/* Once, before any walk. */
bool unwind_start(void);

/* For the calling thread. */
void unwind_stack_find(struct unwind_stack *stack);

void unwind_from_signal(struct unwind_walk *walk, const struct unwind_stack *stack,
                        const ucontext_t *context);
void unwind_from_caller(struct unwind_walk *walk, const struct unwind_stack *stack,
                        struct unwind_caller caller);

/* The registers in the frame that lies `walk->capacity` frames out from a signal's context, or
 * with no context from a caller. Returns a bit for each that is known; none if there is no frame.
 */
uint32_t unwind_registers(struct unwind_walk *walk, const struct unwind_stack *stack,
                          const ucontext_t *context, const struct unwind_caller *caller,
                          uintptr_t *values);

/* The address of a function or variable that the module exports, or 0. `size` may be NULL. */
uintptr_t unwind_find_export(const struct unwind_module *module, const char *name, size_t *size);
bool unwind_name_export_before(const struct unwind_module *module, uintptr_t address, char *name,
                               size_t capacity);
bool unwind_find_function(uintptr_t address, uintptr_t *start, uintptr_t *end);
void unwind_find_code(const struct unwind_module *module, uintptr_t *start, uintptr_t *end);

/* NULL for code in no file. */
const struct unwind_module *unwind_module_at(uintptr_t address);

/* Call both around whatever may unload a library. */
void unwind_unload_begin(void);
void unwind_unload_end(void);

/* Changes when a module has gone. Whatever was remembered by address is then void. */
extern _Atomic uint32_t unwind_generation;

__attribute__((always_inline)) static inline bool
unwind_checks_hold(const struct unwind_check *checks, uint32_t count)
{
    uintptr_t difference = 0;
    for (uint32_t i = 0; i < count; i++)
        difference |= *checks[i].slot ^ checks[i].value;
    return difference == 0;
}
