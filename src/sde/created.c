#include "sde/created.h"

#include "sde/lanes.h"

#include <dlfcn.h>
#include <ucontext.h>

static void (*tell_papi)(uint32_t id, long long total);

/* Returns one of this thread's watches that is due, with its next deadline set. */
static struct sde_watch *take_due_watch(const struct source *source)
{
    uint64_t sum = shards_sum(source);
    for (struct sde_watch *watch = source->owner->watches; watch; watch = watch->next) {
        long long beyond = (long long)(sum - watch->deadline);
        if (watch->lane == own_lane && beyond >= 0) {
            watch->deadline = sum - beyond % watch->threshold + watch->threshold;
            return watch;
        }
    }
    return NULL;
}

static void notify(struct sde_watch *watch, void *caller)
{
    ucontext_t context;
    getcontext(&context);
    context.uc_mcontext.gregs[REG_RIP] = (greg_t)caller;
    watch->notify(watch, &context);
}

/* Handlers run without the lock, and may do anything, so the handle is checked again after each. */
__attribute__((noinline)) static int increment_slowly(void *handle, long long increment,
                                                      void *caller)
{
    if (!handle)
        return SDE_OK;
    sde_lock();
    const struct source *source = source_of_handle(handle, SOURCE_CREATED);
    struct shard *shard = source ? shard_prepare(source) : NULL;
    int status = shard ? SDE_OK : source ? SDE_ENOMEM : SDE_EINVAL;
    if (shard)
        shard_add(shard, increment);
    for (struct sde_watch *watch; source && (watch = take_due_watch(source));) {
        sde_unlock();
        notify(watch, caller);
        sde_lock();
        source = source_of_handle(handle, SOURCE_CREATED);
    }
    bool tells_papi = source && source->owner->is_watched_by_papi;
    long long total = tells_papi ? (long long)shards_total(source) : 0;
    sde_unlock();
    if (tells_papi)
        tell_papi(handle_id(handle), total);
    return status;
}

int papi_sde_inc_counter(void *counter, long long increment)
{
    struct shard *shard = shard_recall(counter, SOURCE_CREATED);
    if (!shard)
        return increment_slowly(counter, increment, __builtin_return_address(0));
    shard_add(shard, increment);
    return SDE_OK;
}

int papi_sde_reset_counter(void *counter)
{
    if (!counter)
        return SDE_OK;
    sde_lock();
    const struct source *source = source_of_handle(counter, SOURCE_CREATED);
    if (source)
        shards_set_total(source, 0);
    sde_unlock();
    return source ? SDE_OK : SDE_EINVAL;
}

void created_watch(struct sde_event *event, struct sde_watch *watch)
{
    watch->lane = lane_make_room();
    sde_lock();
    watch->deadline = (event->source ? shards_sum(event->source) : 0) + watch->threshold;
    watch->next = event->watches;
    event->watches = watch;
    shards_recall_handles(event);
    sde_unlock();
}

void created_unwatch(struct sde_event *event, struct sde_watch *watch)
{
    sde_lock();
    struct sde_watch **place = &event->watches;
    while (*place && *place != watch)
        place = &(*place)->next;
    if (*place)
        *place = watch->next;
    sde_unlock();
}

void created_watch_for_papi(struct sde_event *event, bool is_wanted)
{
    void *function = dlsym(RTLD_DEFAULT, "papi_sde_check_overflow_status");
    sde_lock();
    if (!tell_papi)
        tell_papi = function;
    event->is_watched_by_papi = is_wanted && tell_papi;
    shards_recall_handles(event);
    sde_unlock();
}
