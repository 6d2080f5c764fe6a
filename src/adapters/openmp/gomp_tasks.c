#include "adapters/openmp/gomp_tasks.h"

#include "adapters/openmp/gomp_wrapper.h"
#include "record/map.h"
#include "record/warning.h"

typedef void data_copier(void *to, void *from);

/* The last entries are kept for tasks without an origin, in case those with one use up theirs. */
enum { PLAIN_ENTRIES = 1024, MOST_PROBES = 64, BODY_BITS = 64 - ORIGIN_BITS };

/* An origin and a body. */
static uint64_t entries[GOMP_TASK_ENTRIES];

static uint32_t construct_of(gomp_body *body)
{
    return (uintptr_t)body / 16 % PLAIN_ENTRIES;
}

CALLS_PROGRAM void gomp_run_task(void *data, unsigned entry)
{
    uint64_t task = __atomic_load_n(&entries[entry], __ATOMIC_RELAXED);
    gomp_body *body = (gomp_body *)(task << ORIGIN_BITS >> ORIGIN_BITS);
    openmp_suspension call =
        openmp_begin_task(construct_of(body), task >> BODY_BITS, UNWIND_CALLER().sp);
    body(data);
    openmp_end_task(construct_of(body));
    openmp_resume(call);
}

/* NULL if there is no room. */
static gomp_body *entry_for(uint64_t task, unsigned first, unsigned count)
{
    for (unsigned probe = 0; probe < MOST_PROBES; probe++) {
        unsigned entry = first + ((hash_spread(task ^ task >> 32) >> 32) + probe) % count;
        uint64_t known = __atomic_load_n(&entries[entry], __ATOMIC_ACQUIRE);
        if (!known && __atomic_compare_exchange_n(&entries[entry], &known, task, false,
                                                  __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
            known = task;
        if (known == task)
            return (gomp_body *)(gomp_task_entries + entry * GOMP_TASK_ENTRY_BYTES);
    }
    return NULL;
}

/* Returns the body to give to libgomp. */
static gomp_body *create_task(const struct gomp_runtime *runtime, gomp_body *body,
                              struct unwind_caller caller)
{
    enum { OTHER_ENTRIES = GOMP_TASK_ENTRIES - PLAIN_ENTRIES };
    if (!runtime->is_recorded) {
        gomp_served_body = body;
        return body;
    }
    uint64_t origin =
        openmp_create_task(construct_of(body), &(struct directive){caller, body, NULL});
    gomp_body *entry = entry_for(origin << BODY_BITS | (uintptr_t)body, 0, OTHER_ENTRIES);
    if (entry)
        return entry;
    warn_because("follow every OpenMP task to where it was made", "there are too many such places");
    entry = entry_for((uintptr_t)body, OTHER_ENTRIES, PLAIN_ENTRIES);
    return entry ? entry : body;
}

/* An older compiler passes fewer arguments. Its flags then tell libgomp not to use the rest. */
WRAPPER(void, GOMP_task, GOMP_2_0, gomp_body *body, void *data, data_copier *copy, long size,
        long alignment, bool may_defer, unsigned flags, void **depend, int priority, void *detach)
{
    const struct gomp_runtime *runtime = gomp_runtime_of((uintptr_t)body);
    __auto_type real = REAL(runtime, GOMP_task, GOMP_2_0);
    real(create_task(runtime, body, UNWIND_CALLER()), data, copy, size, alignment, may_defer, flags,
         depend, priority, detach);
}

/* The call waits for the loop's tasks. Signed and unsigned bounds are passed alike. */
#define TASKLOOP(name)                                                                             \
    WRAPPER(void, name, GOMP_4_5, gomp_body *body, void *data, data_copier *copy, long size,       \
            long alignment, unsigned flags, unsigned long tasks, int priority, long start,         \
            long end, long step)                                                                   \
    {                                                                                              \
        const struct gomp_runtime *runtime = gomp_runtime_of((uintptr_t)body);                     \
        __auto_type real = REAL(runtime, name, GOMP_4_5);                                          \
        body = create_task(runtime, body, UNWIND_CALLER());                                        \
        if (runtime->is_recorded)                                                                  \
            openmp_enter(OPENMP_TASKLOOP, UNWIND_CALLER(), __builtin_return_address(0));           \
        real(body, data, copy, size, alignment, flags, tasks, priority, start, end, step);         \
        if (runtime->is_recorded)                                                                  \
            openmp_leave();                                                                        \
    }

TASKLOOP(GOMP_taskloop)
TASKLOOP(GOMP_taskloop_ull)
