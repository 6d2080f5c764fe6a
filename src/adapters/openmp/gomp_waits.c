/* libgomp's barriers, task waits, critical sections and locks. */
#include "adapters/openmp/gomp_wrapper.h"

/* Declares `runtime`, and enters the call. */
#define ENTER(call)                                                                                \
    const struct gomp_runtime *runtime = CALLERS_RUNTIME();                                        \
    if (runtime->is_recorded)                                                                      \
    openmp_enter(call, UNWIND_CALLER(), __builtin_return_address(0))

#define WAIT(name, version, call, parameter, argument)                                             \
    WRAPPER(void, name, version, parameter)                                                        \
    {                                                                                              \
        ENTER(call);                                                                               \
        REAL(runtime, name, version)(argument);                                                    \
        if (runtime->is_recorded)                                                                  \
            openmp_leave();                                                                        \
    }

#define ANSWERING_WAIT(type, name, version, call)                                                  \
    WRAPPER(type, name, version, void)                                                             \
    {                                                                                              \
        ENTER(call);                                                                               \
        type answer = REAL(runtime, name, version)();                                              \
        if (runtime->is_recorded)                                                                  \
            openmp_leave();                                                                        \
        return answer;                                                                             \
    }

/* GCC also ends a static loop or a single with GOMP_barrier, and nothing tells those apart. */
WAIT(GOMP_barrier, GOMP_1_0, OPENMP_BARRIER, void, )
WAIT(GOMP_loop_end, GOMP_1_0, OPENMP_IMPLICIT_BARRIER, void, )
WAIT(GOMP_sections_end, GOMP_1_0, OPENMP_IMPLICIT_BARRIER, void, )
WAIT(GOMP_ordered_start, GOMP_1_0, OPENMP_ORDERED, void, )
WAIT(GOMP_taskwait, GOMP_2_0, OPENMP_TASKWAIT, void, )
WAIT(GOMP_taskwait_depend, GOMP_5_0, OPENMP_TASKWAIT, void **depend, depend)
WAIT(GOMP_taskgroup_end, GOMP_4_0, OPENMP_TASKGROUP, void, )
WAIT(GOMP_single_copy_end, GOMP_1_0, OPENMP_COPYPRIVATE, void *data, data)
ANSWERING_WAIT(void *, GOMP_single_copy_start, GOMP_1_0, OPENMP_COPYPRIVATE)
ANSWERING_WAIT(bool, GOMP_barrier_cancel, GOMP_4_0, OPENMP_BARRIER)
ANSWERING_WAIT(bool, GOMP_loop_end_cancel, GOMP_4_0, OPENMP_IMPLICIT_BARRIER)
ANSWERING_WAIT(bool, GOMP_sections_end_cancel, GOMP_4_0, OPENMP_IMPLICIT_BARRIER)

/* GCC also merges reductions under this lock. */
WRAPPER(void, GOMP_atomic_start, GOMP_1_0, void)
{
    const struct gomp_runtime *runtime = CALLERS_RUNTIME();
    if (runtime->is_recorded)
        openmp_ask_atomic(UNWIND_CALLER(), __builtin_return_address(0));
    REAL(runtime, GOMP_atomic_start, GOMP_1_0)();
    if (runtime->is_recorded)
        openmp_begin_atomic();
}

WRAPPER(void, GOMP_atomic_end, GOMP_1_0, void)
{
    openmp_end_atomic();
    REAL(CALLERS_RUNTIME(), GOMP_atomic_end, GOMP_1_0)();
}

#define ACQUIRE(name, version, call, parameter, argument, lock)                                    \
    WRAPPER(void, name, version, parameter)                                                        \
    {                                                                                              \
        ENTER(call);                                                                               \
        REAL(runtime, name, version)(argument);                                                    \
        if (runtime->is_recorded)                                                                  \
            openmp_acquire((uintptr_t)(lock));                                                     \
    }

#define RELEASE(name, version, parameter, argument, lock)                                          \
    WRAPPER(void, name, version, parameter)                                                        \
    {                                                                                              \
        const struct gomp_runtime *runtime = CALLERS_RUNTIME();                                    \
        if (runtime->is_recorded)                                                                  \
            openmp_release((uintptr_t)(lock));                                                     \
        REAL(runtime, name, version)(argument);                                                    \
    }

/* A runtime has one lock for all critical sections without a name. */
ACQUIRE(GOMP_critical_start, GOMP_1_0, OPENMP_CRITICAL, void, , runtime)
RELEASE(GOMP_critical_end, GOMP_1_0, void, , runtime)
ACQUIRE(GOMP_critical_name_start, GOMP_1_0, OPENMP_CRITICAL, void **lock, lock, lock)
RELEASE(GOMP_critical_name_end, GOMP_1_0, void **lock, lock, lock)

#define TEST(name, version)                                                                        \
    WRAPPER(int, name, version, void *lock)                                                        \
    {                                                                                              \
        const struct gomp_runtime *runtime = CALLERS_RUNTIME();                                    \
        int depth = REAL(runtime, name, version)(lock);                                            \
        if (depth && runtime->is_recorded)                                                         \
            openmp_acquire((uintptr_t)lock);                                                       \
        return depth;                                                                              \
    }

#define SET(name, version) ACQUIRE(name, version, OPENMP_SET_LOCK, void *lock, lock, lock)
#define SET_NEST(name, version) ACQUIRE(name, version, OPENMP_SET_NEST_LOCK, void *lock, lock, lock)
#define UNSET(name, version) RELEASE(name, version, void *lock, lock, lock)

GOMP_LOCK_FUNCTION(SET, omp_set_lock)
GOMP_LOCK_FUNCTION(SET_NEST, omp_set_nest_lock)
GOMP_LOCK_FUNCTION(TEST, omp_test_lock)
GOMP_LOCK_FUNCTION(TEST, omp_test_nest_lock)
GOMP_LOCK_FUNCTION(UNSET, omp_unset_lock)
GOMP_LOCK_FUNCTION(UNSET, omp_unset_nest_lock)
