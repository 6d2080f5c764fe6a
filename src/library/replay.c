/* Replays events to callbacks. It merges the locations through a heap of cursors, each of which
 * stands on its next event that has a subscriber. */
#include "library/library.h"

#include <stdlib.h>

struct subscription {
    uint64_t kinds;
    nacre_callback *callback;
    void *context;
};

struct nacre_replay {
    struct nacre_trace *trace;
    struct subscription *subscriptions;
    size_t count;
};

struct cursor {
    ticks time;
    struct position position;
};

struct merge {
    struct nacre_trace *trace;
    uint64_t kinds;
    int step; /* 1 or -1 */
    struct cursor *cursors;
    size_t count;
};

int nacre_replay_new(struct nacre_trace *trace, struct nacre_replay **replay)
{
    if (replay)
        *replay = NULL;
    if (!trace || !replay)
        return refuse(EINVAL, "a replay needs a trace, and a place for the result");
    *replay = malloc(sizeof **replay);
    if (!*replay)
        return refuse(ENOMEM, "out of memory");
    **replay = (struct nacre_replay){.trace = trace};
    return 0;
}

void nacre_replay_free(struct nacre_replay *replay)
{
    if (replay)
        free(replay->subscriptions);
    free(replay);
}

int nacre_replay_subscribe(struct nacre_replay *replay, enum nacre_event_type type,
                           nacre_callback *callback, void *context)
{
    if (!replay || !callback || !kinds_of_type(type))
        return refuse(EINVAL, "a subscription needs a replay, a type of event and a callback");
    struct subscription *grown =
        reallocarray(replay->subscriptions, replay->count + 1, sizeof *grown);
    if (!grown)
        return refuse(ENOMEM, "out of memory");
    replay->subscriptions = grown;
    grown[replay->count++] = (struct subscription){kinds_of_type(type), callback, context};
    return 0;
}

/* Returns false at the location's end. A step back from event 0 wraps to beyond the last. */
static bool advance(const struct merge *merge, struct cursor *cursor)
{
    struct position *at = &cursor->position;
    const struct public_location *shown = &merge->trace->locations.at[at->location];
    while ((at->event += merge->step) < shown->location->events.count)
        if (index_holds(shown, at->event) &&
            merge->kinds >> event_public_kind(merge->trace, *at) & 1) {
            cursor->time = event_time(shown->location, at->event);
            return true;
        }
    return false;
}

static bool precedes(const struct merge *merge, const struct cursor *a, const struct cursor *b)
{
    int order = a->time != b->time ? COMPARE(a->time, b->time)
                                   : COMPARE(a->position.location, b->position.location);
    return order * merge->step < 0;
}

static void sift_down(struct merge *merge, size_t at)
{
    struct cursor *cursors = merge->cursors, moved = cursors[at];
    for (size_t child; (child = 2 * at + 1) < merge->count; at = child) {
        child += child + 1 < merge->count && precedes(merge, &cursors[child + 1], &cursors[child]);
        if (!precedes(merge, &cursors[child], &moved))
            break;
        cursors[at] = cursors[child];
    }
    cursors[at] = moved;
}

static int start_merge(struct merge *merge, const nacre_id *locations, size_t count)
{
    merge->cursors = calloc(count ? count : 1, sizeof *merge->cursors);
    if (!merge->cursors)
        return refuse(ENOMEM, "out of memory");
    for (size_t i = 0; i < count; i++) {
        nacre_id id = locations ? locations[i] : i;
        int result = CHECK_ID(merge->trace, locations, id);
        if (result)
            return result;
        uint32_t end = merge->trace->locations.at[id].location->events.count;
        struct cursor cursor = {.position = {id, merge->step > 0 ? NONE : end}};
        if (advance(merge, &cursor))
            merge->cursors[merge->count++] = cursor;
    }
    for (size_t i = merge->count / 2; i-- > 0;)
        sift_down(merge, i);
    return 0;
}

static int deliver(const struct nacre_replay *replay, size_t subscriptions,
                   struct position position)
{
    struct nacre_event event;
    int result = event_describe(replay->trace, position, &event);
    for (size_t i = 0; !result && i < subscriptions; i++) {
        struct subscription to = replay->subscriptions[i];
        if (to.kinds >> event.kind & 1)
            result = to.callback(replay->trace, &event, to.context);
    }
    return result;
}

int nacre_replay_run(struct nacre_replay *replay, const struct nacre_replay_options *options)
{
    if (!replay)
        return refuse(EINVAL, "the replay is NULL");
    struct nacre_replay_options known;
    int result = struct_read(&known, options, sizeof known);
    if (result)
        return result;

    /* What a callback subscribes to counts from the next run on. */
    size_t subscriptions = replay->count;
    struct merge merge = {replay->trace, .step = known.backward ? -1 : 1};
    for (size_t i = 0; i < subscriptions; i++)
        merge.kinds |= replay->subscriptions[i].kinds;
    result = start_merge(&merge, known.locations,
                         known.locations ? known.location_count : replay->trace->locations.count);
    while (!result && merge.count) {
        result = deliver(replay, subscriptions, merge.cursors->position);
        if (!advance(&merge, merge.cursors))
            *merge.cursors = merge.cursors[--merge.count];
        sift_down(&merge, 0);
    }
    free(merge.cursors);
    return result;
}
