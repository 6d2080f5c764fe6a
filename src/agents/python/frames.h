/* Reads the calling thread's Python frames, and pairs them with the native frames that evaluate
 * them. */
#pragma once

#include "agents/python/code.h"

enum { PYTHON_MOST_FRAMES = 2048, PYTHON_KNOWN_STATES = 4 };

/* The Python frames that one native frame runs. */
struct python_group {
    uint32_t physical, first, count;
};

/* One for each thread. The arrays have the innermost first. */
struct python_stack {
    uint32_t ip_count, group_count;
    uint32_t base; /* of a greenlet: the physical frame that began it. Otherwise beyond the last */
    bool is_whole; /* otherwise the last group, if there is one, is where the reading ended */
    enum { THREAD_NEW, THREAD_MAIN, THREAD_OTHER } thread;
    uintptr_t
        states[PYTHON_KNOWN_STATES]; /* that it has had in any interpreter, the latest first */
    struct python_group groups[PYTHON_MOST_FRAMES];
    struct nacre_logical_ip ips[PYTHON_MOST_FRAMES];
};

/* For a walk that has a frame of the interpreter's evaluation loop. */
void python_stack_read(struct nacre_walk *walk, const struct python_interpreter *python,
                       struct python_stack *stack);
