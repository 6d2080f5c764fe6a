/* What the unwinder's tests share. */
#pragma once

#include "unwind/unwind.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define NOINLINE __attribute__((noinline))
#define LIBRARY(name) LIBRARY_FOLDER "/" name ".so"

/* After a call, this keeps it from becoming a jump. */
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

enum { MOST_FRAMES = 128 };

/* A walk with its arrays. It points into itself, so it cannot be copied. */
struct path {
    struct unwind_walk walk;
    uintptr_t addresses[MOST_FRAMES];
    struct unwind_check checks[2 * MOST_FRAMES];
    struct unwind_caller start;
    bool matches_backtrace;
};

extern struct unwind_stack main_stack;

/* A group set-up for cmocka. */
int start_unwinder(void **state);

struct unwind_walk *path_prepare(struct path *path);

/* Walks from the calling function, and compares the result with backtrace(). */
void path_capture(struct path *path);

void *library_open(const char *file);
void *library_function(void *library, const char *name);

/* Tells the unwinder, as the recorder does. */
void library_close(void *library);

uint64_t next_random(uint64_t *state);
