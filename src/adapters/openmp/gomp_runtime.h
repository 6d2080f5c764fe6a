/* Finds the libgomp that a caller would have reached without our wrappers. A process may hold
 * several, as Python's wheels each bring their own. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* X(name, version). A lock function has an older version too, with another layout of locks. */
/* clang-format off */
#define GOMP_LOCK_FUNCTION(X, name) \
    X(name, OMP_3_0) X(name##_, OMP_3_0) X(name, OMP_1_0) X(name##_, OMP_1_0)
#define GOMP_SCHEDULES(X, stem, version) \
    X(stem##_static_start, version) X(stem##_dynamic_start, version) \
    X(stem##_guided_start, version) X(stem##_runtime_start, version)
#define GOMP_LOOPS(X, stem, version) \
    GOMP_SCHEDULES(X, stem, version) GOMP_SCHEDULES(X, stem##_ordered, version) \
    GOMP_SCHEDULES(X, stem##_doacross, GOMP_4_5) \
    X(stem##_nonmonotonic_dynamic_start, GOMP_4_5) X(stem##_nonmonotonic_guided_start, GOMP_4_5) \
    X(stem##_nonmonotonic_runtime_start, GOMP_5_0) \
    X(stem##_maybe_nonmonotonic_runtime_start, GOMP_5_0) \
    X(stem##_start, GOMP_5_0) X(stem##_ordered_start, GOMP_5_0) X(stem##_doacross_start, GOMP_5_0)
#define GOMP_LOOP_STARTS(X) GOMP_LOOPS(X, GOMP_loop, GOMP_1_0) GOMP_LOOPS(X, GOMP_loop_ull, GOMP_2_0)
#define GOMP_FUNCTIONS(X) \
    X(GOMP_parallel, GOMP_4_0) X(GOMP_parallel_reductions, GOMP_5_0) \
    X(GOMP_parallel_sections, GOMP_4_0) \
    X(GOMP_parallel_loop_static, GOMP_4_0) X(GOMP_parallel_loop_dynamic, GOMP_4_0) \
    X(GOMP_parallel_loop_guided, GOMP_4_0) X(GOMP_parallel_loop_runtime, GOMP_4_0) \
    X(GOMP_parallel_loop_nonmonotonic_dynamic, GOMP_4_5) \
    X(GOMP_parallel_loop_nonmonotonic_guided, GOMP_4_5) \
    X(GOMP_parallel_loop_nonmonotonic_runtime, GOMP_5_0) \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime, GOMP_5_0) \
    X(GOMP_parallel_start, GOMP_1_0) X(GOMP_parallel_sections_start, GOMP_1_0) \
    X(GOMP_parallel_loop_static_start, GOMP_1_0) X(GOMP_parallel_loop_dynamic_start, GOMP_1_0) \
    X(GOMP_parallel_loop_guided_start, GOMP_1_0) X(GOMP_parallel_loop_runtime_start, GOMP_1_0) \
    X(GOMP_parallel_end, GOMP_1_0) \
    X(GOMP_barrier, GOMP_1_0) X(GOMP_barrier_cancel, GOMP_4_0) \
    X(GOMP_loop_end, GOMP_1_0) X(GOMP_loop_end_cancel, GOMP_4_0) \
    X(GOMP_sections_end, GOMP_1_0) X(GOMP_sections_end_cancel, GOMP_4_0) \
    X(GOMP_ordered_start, GOMP_1_0) \
    GOMP_LOOP_STARTS(X) X(GOMP_sections_start, GOMP_1_0) X(GOMP_sections2_start, GOMP_5_0) \
    X(GOMP_single_copy_start, GOMP_1_0) X(GOMP_single_copy_end, GOMP_1_0) \
    X(GOMP_atomic_start, GOMP_1_0) X(GOMP_atomic_end, GOMP_1_0) \
    X(GOMP_critical_start, GOMP_1_0) X(GOMP_critical_end, GOMP_1_0) \
    X(GOMP_critical_name_start, GOMP_1_0) X(GOMP_critical_name_end, GOMP_1_0) \
    X(GOMP_task, GOMP_2_0) X(GOMP_taskloop, GOMP_4_5) X(GOMP_taskloop_ull, GOMP_4_5) \
    X(GOMP_taskwait, GOMP_2_0) X(GOMP_taskwait_depend, GOMP_5_0) X(GOMP_taskgroup_end, GOMP_4_0) \
    GOMP_LOCK_FUNCTION(X, omp_set_lock) GOMP_LOCK_FUNCTION(X, omp_set_nest_lock) \
    GOMP_LOCK_FUNCTION(X, omp_test_lock) GOMP_LOCK_FUNCTION(X, omp_test_nest_lock) \
    GOMP_LOCK_FUNCTION(X, omp_unset_lock) GOMP_LOCK_FUNCTION(X, omp_unset_nest_lock)
/* clang-format on */

#define VERSION_GOMP_1_0 "GOMP_1.0"
#define VERSION_GOMP_2_0 "GOMP_2.0"
#define VERSION_GOMP_4_0 "GOMP_4.0"
#define VERSION_GOMP_4_5 "GOMP_4.5"
#define VERSION_GOMP_5_0 "GOMP_5.0"
#define VERSION_OMP_1_0 "OMP_1.0"
#define VERSION_OMP_3_0 "OMP_3.0"

#define GOMP_SLOT(name, version) SLOT_##name##_##version,
enum gomp_slot { GOMP_FUNCTIONS(GOMP_SLOT) GOMP_SLOT_COUNT };

struct gomp_runtime {
    bool is_recorded; /* false for LLVM's, which serves these calls too and reports through OMPT */
    void *functions[GOMP_SLOT_COUNT];
};

/* Set if the program was linked to one, which every caller then reaches. */
extern const struct gomp_runtime *gomp_linked_runtime __attribute__((visibility("hidden")));

/* The last that this thread used. It serves a jump from the end of a function, which leaves no
 * trace of the caller. */
extern __thread const struct gomp_runtime *gomp_thread_runtime;

/* The body that this thread is handing to a runtime that reports through OMPT, which does not tell
 * of bodies. The tool takes it from here. */
extern __thread const void *gomp_served_body;

const struct gomp_runtime *gomp_find_runtime(uintptr_t code);

static inline const struct gomp_runtime *gomp_runtime_of(uintptr_t code)
{
    return gomp_linked_runtime ? gomp_linked_runtime : gomp_find_runtime(code);
}
