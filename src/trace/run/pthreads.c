/* Turns the marks of pthreads into events. */
#include "format/posix_marks.h"
#include "trace/run/reading.h"

/* A thread's life under a pthread_t, which later threads may get again. */
struct life {
    uint64_t handle;
    ticks begin;
    uint32_t thread, number;
};

struct join {
    uint64_t handle;
    ticks end;
    uint32_t thread, detail;
};

struct pthreads {
    struct map locks; /* by image and address */
    ARRAY(struct life) lives;
    ARRAY(struct join) joins;
};

static void take(struct reading *reading, void *state, const struct log_record *record)
{
    struct pthreads *pthreads = state;
    struct location *location = reading->location;
    uint32_t thread = location - reading->process->threads.at;
    const uint64_t *numbers = record->mark.numbers;
    enum pthread_mark kind = record->mark.kind;
    ticks time = (ticks)record->time_ns;
    if (kind == MARK_THREAD_BEGIN && !reading->in_call) {
        PUSH(pthreads->lives, (struct life){numbers[1], time, thread, numbers[0]});
        location_add_detail(location, time,
                            (struct detail){DETAIL_THREAD_BEGIN, .value = (uint32_t)numbers[0]});
    }
    if (!reading->in_call)
        return;
    if (kind == MARK_THREAD_CREATE) {
        location_add_detail(location, time,
                            (struct detail){DETAIL_THREAD_CREATE, .value = (uint32_t)numbers[0]});
    } else if (kind == MARK_THREAD_JOINED) {
        PUSH(pthreads->joins,
             (struct join){numbers[0], reading->leave, thread, location->details.count});
        location_add_detail(location, reading->leave,
                            (struct detail){DETAIL_THREAD_WAIT, .value = NONE});
    } else if (kind >= MARK_LOCK_ACQUIRE && kind <= MARK_LOCK_TIMEOUT) {
        uint32_t lock =
            map_intern(&pthreads->locks, reading->image - reading->source->images, numbers[0]);
        enum detail_kind use = kind == MARK_LOCK_ACQUIRE   ? DETAIL_LOCK_ACQUIRE
                               : kind == MARK_LOCK_RELEASE ? DETAIL_LOCK_RELEASE
                                                           : DETAIL_LOCK_TIMEOUT;
        location_add_detail(location, use == DETAIL_LOCK_RELEASE ? time : reading->leave,
                            (struct detail){use, PARADIGM_PTHREAD, .id = lock});
    }
}

static int by_handle_and_begin(const void *left, const void *right)
{
    const struct life *a = left, *b = right;
    return a->handle != b->handle ? COMPARE(a->handle, b->handle) : COMPARE(a->begin, b->begin);
}

/* The last life under the handle that began before the join ended, or NULL. */
static const struct life *joined_life(const struct pthreads *pthreads, const struct join *join)
{
    struct life key = {.handle = join->handle, .begin = join->end};
    size_t low = 0, high = pthreads->lives.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (by_handle_and_begin(&pthreads->lives.at[middle], &key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low && pthreads->lives.at[low - 1].handle == key.handle ? &pthreads->lives.at[low - 1]
                                                                   : NULL;
}

static void finish(struct reading *reading, void *state)
{
    struct pthreads *pthreads = state;
    struct location *threads = reading->process->threads.at;
    SORT(pthreads->lives, by_handle_and_begin);
    EACH (life, pthreads->lives)
        location_add_detail(&threads[life->thread], threads[life->thread].end,
                            (struct detail){DETAIL_THREAD_END, .value = life->number});
    EACH (join, pthreads->joins) {
        const struct life *life = joined_life(pthreads, join);
        if (life)
            threads[join->thread].details.at[join->detail].value = life->number;
    }
    map_release(&pthreads->locks);
    RELEASE(pthreads->lives);
    RELEASE(pthreads->joins);
}

const struct mark_reader pthread_marks = {sizeof(struct pthreads), take, finish};
