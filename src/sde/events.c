#include "sde/events.h"

#include "sde/hash.h"
#include "sde/lanes.h"
#include "sde/series.h"
#include "sde/sets.h"

#include <pthread.h>
#include <stdlib.h>

enum { PAGE_EVENTS = 1024, MOST_PAGES = 4096, FIRST_BUCKETS = 64 };

/* A tool may still be looking at an earlier one. */
struct description {
    struct description *earlier;
    bool is_void;
    char text[];
};

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static struct {
    uint32_t count, serial, bucket_count;
    struct sde_event **buckets;
    struct sde_event **pages[MOST_PAGES]; /* they never move, so readers need no lock */
} events;

void sde_lock(void)
{
    pthread_mutex_lock(&lock);
}

void sde_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static void before_fork(void)
{
    sde_lock();
    for (uint32_t id = 0; id < events.count; id++)
        set_lock_shards(event_at(id));
}

static void unlock_all_shards(void)
{
    for (uint32_t id = 0; id < events.count; id++)
        set_unlock_shards(event_at(id));
}

static void after_fork_in_parent(void)
{
    unlock_all_shards();
    sde_unlock();
}

static void after_fork_in_child(void)
{
    unlock_all_shards();
    lanes_forget_other_threads();
    /* Its owner was a thread of the parent. */
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

__attribute__((constructor)) static void prepare_for_forks(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

uint32_t events_count(void)
{
    return __atomic_load_n(&events.count, __ATOMIC_ACQUIRE);
}

static struct sde_event **place_of(uint32_t id)
{
    return &events.pages[id / PAGE_EVENTS][id % PAGE_EVENTS];
}

struct sde_event *event_at(uint32_t id)
{
    return id < events_count() ? *place_of(id) : NULL;
}

uint32_t events_next_serial(void)
{
    return ++events.serial ? events.serial : ++events.serial;
}

static struct sde_event **bucket_of(const char *name)
{
    return &events.buckets[hash_bytes(name, strlen(name), 0) & (events.bucket_count - 1)];
}

static void file_by_name(struct sde_event *event)
{
    struct sde_event **bucket = bucket_of(event->name);
    event->next_alike = *bucket;
    *bucket = event;
}

static bool make_room(void)
{
    if (events.count == MOST_PAGES * PAGE_EVENTS)
        return false;
    struct sde_event ***page = &events.pages[events.count / PAGE_EVENTS];
    if (!*page && !(*page = calloc(PAGE_EVENTS, sizeof **page)))
        return false;
    if (events.count < events.bucket_count)
        return true;
    uint32_t count = events.count ? 2 * events.count : FIRST_BUCKETS;
    struct sde_event **buckets = calloc(count, sizeof *buckets);
    if (!buckets)
        return false;
    free(events.buckets);
    events.buckets = buckets;
    events.bucket_count = count;
    for (uint32_t id = 0; id < events.count; id++)
        file_by_name(*place_of(id));
    return true;
}

struct sde_event *event_named(const char *name, bool create)
{
    struct sde_event *event = events.buckets ? *bucket_of(name) : NULL;
    while (event && strcmp(event->name, name) != 0)
        event = event->next_alike;
    size_t size = strlen(name) + 1;
    if (event || !create || !make_room() || !(event = calloc(1, sizeof *event + size)))
        return event;
    memcpy(event->name, name, size);
    event->id = events.count;
    file_by_name(event);
    *place_of(event->id) = event;
    __atomic_store_n(&events.count, event->id + 1, __ATOMIC_RELEASE);
    return event;
}

const char *event_description(const struct sde_event *event)
{
    const struct description *latest = __atomic_load_n(&event->description, __ATOMIC_ACQUIRE);
    return latest && !__atomic_load_n(&latest->is_void, __ATOMIC_RELAXED) ? latest->text
                                                                          : event->name;
}

bool event_describe(struct sde_event *event, const char *text)
{
    struct description *latest = event->description;
    if (!text || (latest && strcmp(latest->text, text) == 0)) {
        if (latest)
            __atomic_store_n(&latest->is_void, !text, __ATOMIC_RELAXED);
        return true;
    }
    size_t size = strlen(text) + 1;
    if (!(latest = calloc(1, sizeof *latest + size)))
        return false;
    latest->earlier = event->description;
    memcpy(latest->text, text, size);
    __atomic_store_n(&event->description, latest, __ATOMIC_RELEASE);
    return true;
}

struct source *source_of_handle(const void *handle, enum source_kind kind)
{
    const struct sde_event *event = event_at(handle_id(handle));
    struct source *source = event ? event->source : NULL;
    return source && source->kind == kind && handle_of(source->serial, event->id) == handle ? source
                                                                                            : NULL;
}

static void free_source(struct source *source)
{
    if (source->kind == SOURCE_RECORDER)
        series_free(source->series);
    for (struct member *next; source->kind == SOURCE_GROUP && source->members;
         source->members = next) {
        next = source->members->next;
        free(source->members);
    }
    free(source);
}

/* Sources that a callback of their own unregistered. Its caller goes on using them. */
static struct source *abandoned;

void sources_free(struct source *retired)
{
    lanes_await_readers(retired);
    for (struct source *source = retired, *next; source; source = next) {
        next = source->next_retired;
        if (lane_holds(source))
            source->next_retired = __atomic_exchange_n(&abandoned, source, __ATOMIC_RELAXED);
        else
            free_source(source);
    }
}
