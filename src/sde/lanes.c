#include "sde/lanes.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct lane no_lane = {.hold_count = LANE_MOST_HOLDS};
__thread struct lane *own_lane = &no_lane;

static struct lane *lanes; /* it only grows, at the head */
static pthread_key_t end_key;
static bool has_end_key, kernel_fences;

static long membarrier(int command)
{
    int saved_errno = errno;
    long result = syscall(SYS_membarrier, command, 0);
    errno = saved_errno;
    return result;
}

static void leave_lane(void *lane)
{
    sde_lock();
    ((struct lane *)lane)->is_taken = false;
    own_lane = &no_lane;
    sde_unlock();
}

static struct lane *add_lane(void)
{
    if (!lanes) {
        long commands = membarrier(MEMBARRIER_CMD_QUERY);
        kernel_fences = commands > 0 && commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED;
        has_end_key = has_end_key || pthread_key_create(&end_key, leave_lane) == 0;
    }
    struct lane *lane = calloc(1, sizeof *lane);
    if (lane) {
        lane->needs_fence = !kernel_fences;
        lane->next = lanes;
        __atomic_store_n(&lanes, lane, __ATOMIC_RELEASE);
    }
    return lane;
}

static struct lane *take_lane(void)
{
    if (own_lane != &no_lane)
        return own_lane;
    sde_lock();
    struct lane *lane = lanes;
    while (lane && lane->is_taken)
        lane = lane->next;
    if (lane || (lane = add_lane())) {
        lane->is_taken = true;
        own_lane = lane;
        if (has_end_key)
            pthread_setspecific(end_key, lane);
    }
    sde_unlock();
    return lane;
}

struct lane *lane_make_room(void)
{
    struct lane *lane = take_lane();
    return lane && lane->hold_count < LANE_MOST_HOLDS ? lane : NULL;
}

static struct shard **place_of_shard(uint32_t id)
{
    struct lane *lane = take_lane();
    if (lane && id >= lane->capacity) {
        uint32_t capacity = 2 * id + CACHE_LINE;
        struct shard **shards = realloc(lane->shards, capacity * sizeof *shards);
        if (!shards)
            return NULL;
        memset(shards + lane->capacity, 0, (capacity - lane->capacity) * sizeof *shards);
        lane->shards = shards;
        lane->capacity = capacity;
    }
    return lane ? &lane->shards[id] : NULL;
}

struct shard *shard_prepare(const struct source *source)
{
    struct sde_event *event = source->owner;
    struct shard **place = place_of_shard(event->id);
    if (!place)
        return NULL;
    struct shard *shard = *place;
    if (!shard) {
        if (!(shard = *place = aligned_alloc(CACHE_LINE, sizeof *shard)))
            return NULL;
        *shard = (struct shard){.next = event->shards};
        __atomic_store_n(&event->shards, shard, __ATOMIC_RELEASE);
    }
    if (shard->serial != source->serial) {
        free(shard->chunk);
        shard->chunk = NULL;
        shard->at = shard->end = NULL;
        shard->collected = 0;
        __atomic_store_n(&shard->total, 0, __ATOMIC_RELAXED);
        __atomic_store_n(&shard->serial, source->serial, __ATOMIC_RELEASE);
    }
    if (source->kind != SOURCE_CREATED || !(event->watches || event->is_watched_by_papi))
        __atomic_store_n(&shard->quick[source->kind], handle_of(source->serial, event->id),
                         __ATOMIC_RELAXED);
    return shard;
}

void shards_recall_handles(struct sde_event *event)
{
    for (struct shard *shard = event->shards; shard; shard = shard->next)
        for (int kind = 0; kind < UPDATED_KINDS; kind++)
            __atomic_store_n(&shard->quick[kind], NULL, __ATOMIC_RELAXED);
}

static bool holds(const struct lane *lane, const struct source *source)
{
    for (int i = 0; i < LANE_MOST_HOLDS; i++)
        if (__atomic_load_n(&lane->holds[i], __ATOMIC_SEQ_CST) == source)
            return true;
    return false;
}

bool lane_holds(const struct source *source)
{
    return holds(own_lane, source);
}

void lanes_await_readers(const struct source *retired)
{
    const struct lane *first = __atomic_load_n(&lanes, __ATOMIC_ACQUIRE);
    if (!retired || !first || (first == own_lane && !first->next))
        return;
    /* Readers pay for no fence. After this, each has either shown its hold or will see no source.
     */
    if (!first->needs_fence && membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0) {
        membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
        membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
    }
    for (; retired; retired = retired->next_retired)
        for (const struct lane *lane = first; lane; lane = lane->next)
            while (lane != own_lane && holds(lane, retired))
                sched_yield();
}

void lanes_forget_other_threads(void)
{
    for (struct lane *lane = lanes; lane; lane = lane->next)
        if (lane != own_lane) {
            lane->hold_count = 0;
            memset(lane->holds, 0, sizeof lane->holds);
        }
}
