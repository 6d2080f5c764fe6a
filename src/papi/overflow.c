/* What happens when an event passes its threshold: the program's handler runs, or a histogram
 * grows. A set's watches change only while it is stopped, so no signal sees them half made. */
#include "papi/histograms.h"
#include "papi/sets.h"

#include <stdlib.h>

enum { VECTOR_BITS = 64 };

struct watch {
    struct watch *next;
    struct papi_set *set;
    const struct counter_event *event;
    long long threshold;
    struct histograms *histograms; /* NULL if the handler is to run */
    long long thresholds_passed;   /* as of the last weighted sample */
};

static struct watch **link_to(struct papi_set *set, const struct counter_event *event)
{
    struct watch **link = &set->watches;
    while (*link && (*link)->event != event)
        link = &(*link)->next;
    return link;
}

static void free_watch(struct watch *watch)
{
    if (watch)
        free(watch->histograms);
    free(watch);
}

void watches_drop(struct papi_set *set, const struct counter_event *event)
{
    for (struct watch **link = &set->watches; *link;) {
        struct watch *watch = *link;
        if (event && watch->event != event) {
            link = &watch->next;
        } else {
            *link = watch->next;
            free_watch(watch);
        }
    }
}

int watches_state(const struct papi_set *set)
{
    int state = 0;
    for (const struct watch *watch = set->watches; watch; watch = watch->next)
        state |= PAPI_OVERFLOWING | (watch->histograms ? PAPI_PROFILING : 0);
    return state;
}

/* An event's bit in the vector is its position. In a set too large for that, it is the number of
 * its watch, and an event with no watch has none. */
static uint64_t bit_of(const struct papi_set *set, size_t position)
{
    if (event_set_size(set->events) <= VECTOR_BITS)
        return UINT64_C(1) << position;
    uint64_t bit = 1;
    for (const struct watch *watch = set->watches; watch; watch = watch->next, bit <<= 1)
        if (watch->event == event_set_event(set->events, position))
            return bit;
    return 0;
}

int PAPI_get_overflow_event_index(int handle, long long vector, int *positions, int *count)
{
    if (!vector || !positions || !count || *count < 1)
        return reported(PAPI_EINVAL);
    const struct papi_set *set = set_of(handle);
    if (!set || event_set_size(set->events) == 0)
        return reported(set ? PAPI_EINVAL : PAPI_ENOEVST);
    int found = 0;
    for (size_t position = 0; position < event_set_size(set->events) && found < *count; position++)
        if (bit_of(set, position) & (uint64_t)vector)
            positions[found++] = (int)position;
    *count = found;
    return PAPI_OK;
}

static uint64_t weight_of_sample(struct watch *watch, struct event_set *events, size_t position)
{
    long long values[event_set_size(events)];
    if (!(watch->histograms->flags & PAPI_PROFIL_WEIGHTED) || watch->event->type == VALUE_DOUBLE ||
        event_set_read(events, values) != COUNTER_OK)
        return 1;
    long long before = watch->thresholds_passed;
    watch->thresholds_passed = values[position] / watch->threshold;
    /* Fewer than before means that the set has begun again. */
    long long weight = watch->thresholds_passed - (watch->thresholds_passed > before ? before : 0);
    return weight > 1 ? weight : 1;
}

static void on_overflow(struct event_set *events, size_t position, void *address, void *context,
                        void *data)
{
    struct watch *watch = data;
    struct papi_set *set = watch->set;
    if (watch->histograms)
        histograms_add(watch->histograms, (uintptr_t)address,
                       weight_of_sample(watch, events, position));
    else
        set->handler(__atomic_load_n(&set->handle, __ATOMIC_RELAXED), address,
                     (long long)bit_of(set, position), context);
}

static int find_event(struct papi_set *set, int code, const struct counter_event **event)
{
    int status = set_check_stopped(set);
    if (status != PAPI_OK)
        return status == PAPI_ENOCMP ? PAPI_ENOEVNT : status; /* the set is empty */
    const struct counter_options *options = event_set_options(set->events);
    if (options->attach || options->cpu >= 0)
        return PAPI_EINVAL;
    int position = set_position(set, code);
    if (position < 0)
        return position;
    *event = event_set_event(set->events, position);
    return PAPI_OK;
}

static int end_watch(struct papi_set *set, const struct counter_event *event)
{
    if (!*link_to(set, event))
        return PAPI_EINVAL;
    int status = event_set_overflow(set->events, event, &(struct overflow){0});
    if (status == PAPI_OK)
        watches_drop(set, event);
    return status;
}

/* Replaces the event's watch, if it has one. It takes the histograms, even if it fails. */
static int begin_watch(struct watch wanted, bool by_timer)
{
    size_t others = 0;
    for (const struct watch *other = wanted.set->watches; other; other = other->next)
        others += other->event != wanted.event;
    struct watch *watch = malloc(sizeof *watch);
    if (!watch) {
        free(wanted.histograms);
        return PAPI_ENOMEM;
    }
    *watch = wanted;
    struct overflow overflow = {watch->threshold, by_timer, on_overflow, watch};
    int status = others < VECTOR_BITS
                     ? event_set_overflow(watch->set->events, watch->event, &overflow)
                     : PAPI_ECNFLCT;
    if (status != PAPI_OK) {
        free_watch(watch);
        return status;
    }
    watches_drop(watch->set, watch->event);
    *link_to(watch->set, NULL) = watch;
    return PAPI_OK;
}

int PAPI_overflow(int handle, int code, int threshold, int flags, PAPI_overflow_handler_t handler)
{
    struct watch watch = {.set = set_of(handle), .threshold = threshold};
    int status = find_event(watch.set, code, &watch.event);
    if (status != PAPI_OK)
        return reported(status);
    if (threshold == 0)
        return reported(end_watch(watch.set, watch.event));
    if (threshold < 0 || !handler)
        return reported(PAPI_EINVAL);
    status = begin_watch(watch, flags & PAPI_OVERFLOW_FORCE_SW);
    if (status == PAPI_OK)
        watch.set->handler = handler; /* a set has one */
    return reported(status);
}

int PAPI_sprofil(PAPI_sprofil_t *histograms, int count, int handle, int code, int threshold,
                 int flags)
{
    struct watch watch = {.set = set_of(handle), .threshold = threshold};
    int status = threshold < 0 ? PAPI_EINVAL : find_event(watch.set, code, &watch.event);
    if (status != PAPI_OK)
        return reported(status);
    if (threshold == 0)
        return reported(end_watch(watch.set, watch.event));
    status = histograms_create(histograms, count, flags, &watch.histograms);
    return reported(status == PAPI_OK ? begin_watch(watch, flags & PAPI_PROFIL_FORCE_SW) : status);
}

int PAPI_profil(void *buckets, unsigned bytes, vptr_t offset, unsigned scale, int handle, int code,
                int threshold, int flags)
{
    PAPI_sprofil_t histogram = {buckets, bytes, offset, scale};
    return PAPI_sprofil(&histogram, 1, handle, code, threshold, flags);
}
