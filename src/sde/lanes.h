/* What each thread has to itself. Its lane holds a shard of every event that it updates, and says
 * which sources it is reading. Lanes and shards are never freed: when a thread ends, a later one
 * carries on in its lane. So a total is always the sum of an event's shards, and needs no lock. */
#pragma once

#include "sde/events.h"

enum { CACHE_LINE = 64, LANE_MOST_HOLDS = 64 };

struct shard {
    /* The handle, under its kind, while updates may take the quick way. */
    _Alignas(CACHE_LINE) const void *quick[UPDATED_KINDS];
    uint64_t total;  /* of increments, or of values recorded */
    uint32_t serial; /* of the source that it last served */
    struct shard *next;

    /* Of a recorder. */
    size_t value_size;
    char *at, *end;
    struct chunk *chunk;
    const char *uncollected;
    uint64_t collected;

    /* Of a counting set. */
    bool is_locked;
    struct multiset *elements;
};

struct lane {
    struct shard **shards; /* by event; each may be NULL */
    uint32_t capacity;
    uint32_t hold_count;
    bool needs_fence; /* the kernel cannot put one in for the thread that unregisters */
    bool is_taken;
    struct lane *next;
    const struct source *holds[LANE_MOST_HOLDS];
};

/* Until the thread has a lane of its own, one with no room in it. */
extern __thread struct lane *own_lane
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

/* NULL if the handle is for shard_prepare to look at. */
static inline struct shard *shard_recall(const void *handle, enum source_kind kind)
{
    const struct lane *lane = own_lane;
    uint32_t id = handle_id(handle);
    struct shard *shard = __builtin_expect(id < lane->capacity, 1) ? lane->shards[id] : NULL;
    bool is_quick =
        shard && __atomic_load_n(&shard->quick[kind], __ATOMIC_RELAXED) == handle && handle;
    return __builtin_expect(is_quick, 1) ? shard : NULL;
}

/* Only for its own thread. */
static inline void shard_add(struct shard *shard, uint64_t amount)
{
    __atomic_store_n(&shard->total, __atomic_load_n(&shard->total, __ATOMIC_RELAXED) + amount,
                     __ATOMIC_RELEASE);
}

static inline uint64_t shards_sum(const struct source *source)
{
    uint64_t sum = 0;
    for (const struct shard *shard = __atomic_load_n(&source->owner->shards, __ATOMIC_ACQUIRE);
         shard; shard = shard->next)
        if (__atomic_load_n(&shard->serial, __ATOMIC_ACQUIRE) == source->serial)
            sum += __atomic_load_n(&shard->total, __ATOMIC_ACQUIRE);
    return sum;
}

/* The same since the last reset. */
static inline uint64_t shards_total(const struct source *source)
{
    uint64_t zero = __atomic_load_n(&source->owner->zero, __ATOMIC_ACQUIRE);
    return shards_sum(source) - zero;
}

static inline void shards_set_total(const struct source *source, uint64_t total)
{
    __atomic_store_n(&source->owner->zero, shards_sum(source) - total, __ATOMIC_RELEASE);
}

/* Under the lock: this thread's shard of a source, or NULL for want of memory. */
struct shard *shard_prepare(const struct source *source);

/* Under the lock: sends every thread's next update the slow way. */
void shards_recall_handles(struct sde_event *event);

/* Returns the thread's lane if it can hold one more source. */
struct lane *lane_make_room(void);

/* As below, for a lane that has room. */
static inline const struct source *lane_hold_at_once(const struct sde_event *event)
{
    struct lane *lane = own_lane;
    const struct source **hold = &lane->holds[lane->hold_count++], *source;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    do {
        source = event_source(event);
        if (__builtin_expect(lane->needs_fence, 0))
            __atomic_store_n(hold, source, __ATOMIC_SEQ_CST);
        else
            __atomic_store_n(hold, source, __ATOMIC_RELEASE);
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
    } while (__builtin_expect(__atomic_load_n(&event->source, __ATOMIC_SEQ_CST) != source, 0));
    return source;
}

/* Keeps an event's source, which may be NULL, from being freed until lane_let_go. A thread that has
 * read before may do this in a signal handler. */
static inline bool lane_hold(const struct sde_event *event, const struct source **source)
{
    if (own_lane->hold_count == LANE_MOST_HOLDS && !lane_make_room())
        return false;
    *source = lane_hold_at_once(event);
    return true;
}

static inline void lane_let_go(void)
{
    struct lane *lane = own_lane;
    __atomic_store_n(&lane->holds[lane->hold_count - 1], NULL, __ATOMIC_RELEASE);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    lane->hold_count--;
}

/* Without the lock, for a list of sources that no event has any longer. */
void lanes_await_readers(const struct source *retired);

/* As it does if a callback unregisters what is being read. */
bool lane_holds(const struct source *source);

/* In the child of a fork. */
void lanes_forget_other_threads(void);
