#include "adapters/openmp/gomp_tasks.h"

#include "adapters/openmp/gomp_wrapper.h"
#include "record/recorder.h"

#include <errno.h>

typedef void data_copier(void *to, void *from);

static gomp_body *bodies[GOMP_TASK_ENTRIES];

CALLS_PROGRAM void gomp_run_task(void *data, unsigned construct)
{
    openmp_suspension call = openmp_begin_task(construct);
    bodies[construct](data);
    openmp_end_task(construct);
    openmp_resume(call);
}

/* Returns the body to give to libgomp. */
static gomp_body *create_task(const struct gomp_runtime *runtime, gomp_body *body)
{
    if (!runtime->is_recorded)
        return body;
    for (unsigned tries = 0; tries < GOMP_TASK_ENTRIES; tries++) {
        unsigned construct = ((uintptr_t)body / 16 + tries) % GOMP_TASK_ENTRIES;
        gomp_body *known = __atomic_load_n(&bodies[construct], __ATOMIC_ACQUIRE);
        if (!known && __atomic_compare_exchange_n(&bodies[construct], &known, body, false,
                                                  __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
            known = body;
        if (known == body) {
            openmp_create_task(construct);
            return (gomp_body *)(gomp_task_entries + construct * GOMP_TASK_ENTRY_BYTES);
        }
    }
    recorder_warn("record every task directive", ENOSPC);
    return body;
}

/* An older compiler passes fewer arguments. Its flags then tell libgomp not to use the rest. */
WRAPPER(void, GOMP_task, GOMP_2_0, gomp_body *body, void *data, data_copier *copy, long size,
        long alignment, bool may_defer, unsigned flags, void **depend, int priority, void *detach)
{
    const struct gomp_runtime *runtime = gomp_runtime_of((uintptr_t)body);
    __auto_type real = REAL(runtime, GOMP_task, GOMP_2_0);
    real(create_task(runtime, body), data, copy, size, alignment, may_defer, flags, depend,
         priority, detach);
}

/* The call waits for the loop's tasks. Signed and unsigned bounds are passed alike. */
#define TASKLOOP(name)                                                                             \
    WRAPPER(void, name, GOMP_4_5, gomp_body *body, void *data, data_copier *copy, long size,       \
            long alignment, unsigned flags, unsigned long tasks, int priority, long start,         \
            long end, long step)                                                                   \
    {                                                                                              \
        const struct gomp_runtime *runtime = gomp_runtime_of((uintptr_t)body);                     \
        __auto_type real = REAL(runtime, name, GOMP_4_5);                                          \
        body = create_task(runtime, body);                                                         \
        if (runtime->is_recorded)                                                                  \
            openmp_enter(OPENMP_TASKLOOP, UNWIND_CALLER(), __builtin_return_address(0));           \
        real(body, data, copy, size, alignment, flags, tasks, priority, start, end, step);         \
        if (runtime->is_recorded)                                                                  \
            openmp_leave();                                                                        \
    }

TASKLOOP(GOMP_taskloop)
TASKLOOP(GOMP_taskloop_ull)
