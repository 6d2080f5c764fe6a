/* The functions of libsde that the recorder interposes, and the way to the program's own. */
#pragma once

#include "nacre/papi/sde_lib.h"

#include <stdbool.h>

/* clang-format off */
#define SDE_FUNCTIONS(X) \
    X(init) X(shutdown) X(register_counter) X(register_counter_cb) X(unregister_counter) \
    X(describe_counter) X(add_counter_to_group) X(create_counter) X(inc_counter) X(reset_counter) \
    X(create_recorder) X(record) X(create_counting_set) X(counting_set_insert) \
    X(counting_set_remove) X(get_counter_handle)
/* clang-format on */

#define SDE_INDEX(name) REAL_##name,
enum real_function { SDE_FUNCTIONS(SDE_INDEX) REAL_COUNT };

#define SDE_WRAPPER(name)                                                                          \
    __attribute__((visibility("default"), noinline)) __typeof__(papi_sde_##name) sde_wrapper_##name;
SDE_FUNCTIONS(SDE_WRAPPER)

extern void *real_functions[REAL_COUNT] __attribute__((visibility("hidden")));

/* The thread opens and closes libraries, but unloads none. */
extern __thread bool real_is_searching __attribute__((visibility("hidden")));

/* Where the program has no libsde, one that does nothing and returns 0. */
void *real_find(enum real_function function);

#define REAL(name)                                                                                 \
    ((__typeof__(&papi_sde_##name))(__atomic_load_n(&real_functions[REAL_##name],                  \
                                                    __ATOMIC_RELAXED)                              \
                                        ?: real_find(REAL_##name)))

/* After dlclose: the recorder does not keep libsde loaded. */
void real_forget_unloaded(void);

/* For dlsym_x86_64.S: the wrapper to return, or NULL with the function to go on to. */
struct dlsym_answer {
    void *wrapper;
    void *(*next)(void *, const char *);
};

struct dlsym_answer real_answer_dlsym(void *library, const char *name);
