/* Recognises a CPython by what its module exports, and tells its code from other code. All of it is
 * safe in a signal handler. */
#pragma once

#include "agents/python/layouts.h"

#include <nacre/agent.h>

struct address_range {
    uintptr_t start, end;
};

static inline bool address_range_holds(struct address_range range, uintptr_t address)
{
    return address >= range.start && address < range.end;
}

enum { PYTHON_MOST_LOOP_PARTS = 8 };

struct python_interpreter {
    const struct nacre_module *module;
    const struct python_layout *layout;

    /* None needs the GIL: they read a word, and the first then calls pthread_getspecific. */
    uintptr_t (*thread_state)(void);
    int (*is_finalizing)(void);
    uintptr_t (*main_interpreter)(void), (*newest_interpreter)(void);

    uintptr_t code_type, code_type_name;
    struct address_range runtime; /* the static state, which holds the GIL */

    /* The evaluation loop's symbol, and then the parts that the compiler moved out of it. */
    struct address_range loop[PYTHON_MOST_LOOP_PARTS];
    uint32_t loop_part_count;

    bool shares_module; /* it is linked into a program that embeds it */
};

/* False if the module holds no CPython, or one that is unknown. The report is told of those. */
bool python_recognise(const struct nacre_host *host, const struct nacre_module *module,
                      struct python_interpreter *python);

/* Whether the module is the `python` command. */
bool python_is_command(const struct nacre_module *module);

bool python_is_loop(const struct python_interpreter *python, uintptr_t address);

/* For an address in the interpreter's module. */
bool python_owns(const struct nacre_host *host, const struct python_interpreter *python,
                 uintptr_t address);

/* The kinds of frame that the agent claims. Above them is the number of their interpreter. */
enum python_kind { KIND_GLUE = 1, KIND_GREENLET, KIND_INTERPRETER, KIND_LOOP, KIND_BITS = 3 };

static inline enum python_kind python_kind_of(const struct nacre_walk *walk, uint32_t frame)
{
    return walk->frames[frame].agent == walk->agent
               ? walk->frames[frame].kind & ((1 << KIND_BITS) - 1)
               : 0;
}
