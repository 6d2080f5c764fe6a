/* libgomp's parallel regions. It is handed a body of ours, which tells when each thread starts and
 * ends its part. */
#include "adapters/openmp/gomp_wrapper.h"
#include "record/map.h"

#include <stddef.h>

/* Split regions that are nested deeper than this are not recorded. */
enum { MOST_SPLIT_REGIONS = 4 };

enum { KEPT_BITS = 12 };

struct region {
    void *reductions; /* GOMP_parallel_reductions looks for these at the start of the data */
    gomp_body *body;
    void *data;
    uint64_t team;
    const struct gomp_runtime *runtime;
    const void *master;
    enum openmp_call work; /* the loop or sections that it is combined with, or else OPENMP_FORK */
};

/* Before GCC 4.9 a region is split: one call starts it, the master runs the body itself, and
 * another call ends it. Its address tells the thread from others. */
static __thread struct {
    unsigned depth;
    bool is_in_whole; /* the innermost region is not split, though libgomp may end it as one */
    struct region regions[MOST_SPLIT_REGIONS];
    uint64_t were_in_whole; /* a bit for each depth */
} splits;

/* Workers would each have to fetch a region from their master's cache. So one that is run again is
 * kept where it never changes, and its place and team's number are passed as the data. */
static struct kept_region {
    _Alignas(64) struct region region;
    bool is_taken, is_ready;
} kept[1 << KEPT_BITS];

/* In a frame that stays on the stack, so that the last barrier has the path of the fork. */
__attribute__((always_inline)) static inline void run(const struct region *region, uint64_t team,
                                                      struct unwind_caller caller)
{
    gomp_thread_runtime = region->runtime;
    bool is_master = region->master == &splits;
    openmp_begin_part(team, is_master, caller.sp);
    if (region->work != OPENMP_FORK)
        openmp_visit(region->work, caller, region->body);
    region->body(region->data);
    openmp_end_part(is_master, caller);
    __asm__ volatile("");
}

CALLS_PROGRAM static void run_part(void *argument)
{
    const struct region *region = argument;
    run(region, region->team, UNWIND_CALLER());
}

CALLS_PROGRAM static void run_kept_part(void *argument)
{
    const struct region *region = &kept[(uintptr_t)argument % (1 << KEPT_BITS)].region;
    uint64_t number = (uintptr_t)argument >> KEPT_BITS;
    run(region, number << ORIGIN_BITS | openmp_origin_of(region->team), UNWIND_CALLER());
}

/* Sets the body and the data to give to libgomp. */
static void hand_over(struct region *region, gomp_body **body, void **data)
{
    uint32_t origin = openmp_origin_of(region->team);
    uint32_t place =
        hash_spread((uintptr_t)region->data ^ (uint64_t)origin << 32) >> (64 - KEPT_BITS);
    struct kept_region *own = &kept[place];
    if (!__atomic_load_n(&own->is_taken, __ATOMIC_RELAXED) &&
        !__atomic_exchange_n(&own->is_taken, true, __ATOMIC_RELAXED)) {
        own->region = *region;
        __atomic_store_n(&own->is_ready, true, __ATOMIC_RELEASE);
    }
    const struct region *same = &own->region;
    bool is_kept = __atomic_load_n(&own->is_ready, __ATOMIC_ACQUIRE) &&
                   same->body == region->body && same->data == region->data &&
                   same->runtime == region->runtime && same->master == region->master &&
                   same->work == region->work && openmp_origin_of(same->team) == origin;
    *body = is_kept ? run_kept_part : run_part;
    *data = is_kept ? (void *)(region->team >> ORIGIN_BITS << KEPT_BITS | place) : region;
}

static struct region fork_region(const struct gomp_runtime *runtime, gomp_body *body, void *data,
                                 unsigned threads, struct unwind_caller caller)
{
    uint64_t team = openmp_fork(threads, &(struct directive){caller, body, NULL});
    return (struct region){NULL, body, data, team, runtime, &splits, OPENMP_FORK};
}

#define WHOLE_REGION(name, version, its_work, parameters, ...)                                     \
    WRAPPER(void, name, version, gomp_body *body, void *data, unsigned threads, LIST parameters)   \
    {                                                                                              \
        const struct gomp_runtime *runtime = gomp_runtime_of((uintptr_t)body);                     \
        if (!runtime->is_recorded) {                                                               \
            gomp_served_body = body;                                                               \
            REAL(runtime, name, version)(body, data, threads, __VA_ARGS__);                        \
            return;                                                                                \
        }                                                                                          \
        struct region region = fork_region(runtime, body, data, threads, UNWIND_CALLER());         \
        region.work = its_work;                                                                    \
        bool was_in_whole = splits.is_in_whole;                                                    \
        splits.is_in_whole = true;                                                                 \
        hand_over(&region, &body, &data);                                                          \
        REAL(runtime, name, version)(body, data, threads, __VA_ARGS__);                            \
        splits.is_in_whole = was_in_whole;                                                         \
        openmp_join(UNWIND_CALLER());                                                              \
    }

#define LIST(...) __VA_ARGS__
#define WHOLE_LOOP(schedule, version)                                                              \
    WHOLE_REGION(GOMP_parallel_loop_##schedule, version, OPENMP_LOOP,                              \
                 (long start, long end, long step, long chunk, unsigned flags), start, end, step,  \
                 chunk, flags)
#define WHOLE_RUNTIME_LOOP(schedule, version)                                                      \
    WHOLE_REGION(GOMP_parallel_loop_##schedule, version, OPENMP_LOOP,                              \
                 (long start, long end, long step, unsigned flags), start, end, step, flags)

WHOLE_REGION(GOMP_parallel, GOMP_4_0, OPENMP_FORK, (unsigned flags), flags)
WHOLE_REGION(GOMP_parallel_sections, GOMP_4_0, OPENMP_SECTIONS, (unsigned count, unsigned flags),
             count, flags)
WHOLE_LOOP(static, GOMP_4_0)
WHOLE_LOOP(dynamic, GOMP_4_0)
WHOLE_LOOP(guided, GOMP_4_0)
WHOLE_LOOP(nonmonotonic_dynamic, GOMP_4_5)
WHOLE_LOOP(nonmonotonic_guided, GOMP_4_5)
WHOLE_RUNTIME_LOOP(runtime, GOMP_4_0)
WHOLE_RUNTIME_LOOP(nonmonotonic_runtime, GOMP_5_0)
WHOLE_RUNTIME_LOOP(maybe_nonmonotonic_runtime, GOMP_5_0)

WRAPPER(unsigned, GOMP_parallel_reductions, GOMP_5_0, gomp_body *body, void *data, unsigned threads,
        unsigned flags)
{
    const struct gomp_runtime *runtime = gomp_runtime_of((uintptr_t)body);
    __auto_type real = REAL(runtime, GOMP_parallel_reductions, GOMP_5_0);
    if (!runtime->is_recorded)
        return real(body, data, threads, flags);
    struct region region = fork_region(runtime, body, data, threads, UNWIND_CALLER());
    region.reductions = *(void **)data;
    bool was_in_whole = splits.is_in_whole;
    splits.is_in_whole = true;
    threads = real(run_part, &region, threads, flags);
    splits.is_in_whole = was_in_whole;
    openmp_join(UNWIND_CALLER());
    return threads;
}

/* Puts our body in the place of the program's, if the region is to be recorded. */
static void start_split(const struct gomp_runtime *runtime, gomp_body **body, void **data,
                        unsigned threads, struct unwind_caller caller)
{
    if (!runtime->is_recorded)
        return;
    splits.were_in_whole = splits.were_in_whole << 1 | splits.is_in_whole;
    splits.is_in_whole = false;
    if (splits.depth++ >= MOST_SPLIT_REGIONS)
        return;
    struct region *region = &splits.regions[splits.depth - 1];
    *region = fork_region(runtime, *body, *data, threads, caller);
    *body = run_part;
    *data = region;
}

#define SPLIT_REGION(name, parameters, arguments)                                                  \
    WRAPPER(void, name, GOMP_1_0, gomp_body *body, void *data, LIST parameters)                    \
    {                                                                                              \
        const struct gomp_runtime *runtime = gomp_runtime_of((uintptr_t)body);                     \
        start_split(runtime, &body, &data, threads, UNWIND_CALLER());                              \
        REAL(runtime, name, GOMP_1_0)(body, data, LIST arguments);                                 \
        if (body == run_part)                                                                      \
            openmp_begin_part(((struct region *)data)->team, true, 0);                             \
    }

#define SPLIT_LOOP(schedule)                                                                       \
    SPLIT_REGION(GOMP_parallel_loop_##schedule##_start,                                            \
                 (unsigned threads, long start, long end, long step, long chunk),                  \
                 (threads, start, end, step, chunk))

SPLIT_REGION(GOMP_parallel_start, (unsigned threads), (threads))
SPLIT_REGION(GOMP_parallel_sections_start, (unsigned threads, unsigned count), (threads, count))
SPLIT_REGION(GOMP_parallel_loop_runtime_start, (unsigned threads, long start, long end, long step),
             (threads, start, end, step))
SPLIT_LOOP(static)
SPLIT_LOOP(dynamic)
SPLIT_LOOP(guided)

WRAPPER(void, GOMP_parallel_end, GOMP_1_0, void)
{
    const struct gomp_runtime *runtime = CALLERS_RUNTIME();
    bool is_split = runtime->is_recorded && splits.depth && !splits.is_in_whole;
    bool is_recorded = is_split && splits.depth <= MOST_SPLIT_REGIONS;
    if (is_recorded)
        openmp_end_part(true, UNWIND_CALLER());
    REAL(runtime, GOMP_parallel_end, GOMP_1_0)();
    if (is_recorded)
        openmp_join(UNWIND_CALLER());
    if (is_split) {
        splits.depth--;
        splits.is_in_whole = splits.were_in_whole & 1;
        splits.were_in_whole >>= 1;
    }
}
