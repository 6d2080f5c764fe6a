/* For cmocka tests of code that allocates from the current heap. */
#pragma once

#include "base/memory.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Runs the work on a heap of its own, and fails the test if the work fails. */
static inline void run_guarded(void (*work)(void *), void *context)
{
    struct error error;
    struct heap *heap = heap_new(&error);
    bool is_done = heap && heap_guard(heap, work, context, &error);
    heap_destroy(heap);
    if (!is_done)
        fail_msg("%s", error.text);
}

/* Nacre's headers have a function of that name. */
#undef fail

static inline void run_state_guarded(void **work)
{
    run_guarded((void (*)(void *))work[0], NULL);
}

/* In place of cmocka_unit_test. */
#define GUARDED(work)                                                                              \
    ((struct CMUnitTest){#work, run_state_guarded, .initial_state = (void *)(work)})
