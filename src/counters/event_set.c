#include "counters/event_set_private.h"
#include "counters/identity.h"
#include "counters/overflow.h"
#include "format/grow.h"

#include <string.h>

struct event_set *event_set_create(void)
{
    struct event_set *set = calloc(1, sizeof *set + component_count() * sizeof *set->parts);
    if (!set)
        return NULL;
    set->options.cpu = -1;
    set->part_count = component_count();
    for (int i = 0; i < set->part_count; i++)
        set->parts[i] = (struct part){.set = set, .table = component_table(i), .component = i};
    return set;
}

static void close_part(struct part *part)
{
    if (part->group)
        part->table->close(part->group);
    part->group = NULL;
}

void event_set_destroy(struct event_set *set)
{
    if (!set)
        return;
    listener_end(set->timer);
    set->is_running = false;
    event_set_clear(set);
    free(set);
}

static bool is_capable(int component, const struct counter_options *options)
{
    int granularity = options->granularity & ~GRANULARITY_THREAD;
    if (!granularity && !options->attach && options->cpu < 0 && !options->inherit)
        return true;
    const struct component_info *info = component_describe(component);
    /* What counts the whole machine includes whatever is asked for. */
    if (info->disabled || info->default_granularity == GRANULARITY_ALL_CPUS)
        return true;
    return !(granularity & ~info->available_granularities) && (!options->attach || info->attach) &&
           (!options->inherit || info->inherit) && (options->cpu < 0 || info->cpu);
}

/* Presets may share a native event, and then they share its counter. */
static size_t request(struct counter_request *requests, size_t *count,
                      const struct counter_event *event, long long threshold)
{
    size_t member = event->component == PERF_EVENT_COMPONENT ? 0 : *count;
    while (member < *count &&
           (requests[member].event != event || (threshold && requests[member].threshold)))
        member++;
    if (member == *count)
        requests[(*count)++] = (struct counter_request){event, 0};
    if (threshold)
        requests[member].threshold = threshold;
    return member;
}

/* Returns the number of requests. Only with `assign` do the entries learn their places. */
static size_t gather(const struct part *part, struct counter_request *requests, bool assign)
{
    const struct event_set *set = part->set;
    size_t count = 0;
    for (size_t i = 0; i < set->entry_count; i++) {
        struct entry *entry = &set->entries[i];
        const struct counter_event *event = entry->event;
        long long threshold = entry_needs_timer(set, entry) ? 0 : entry->overflow.threshold;
        for (size_t t = 0; event->component == part->component && t < term_count_of(event); t++) {
            size_t member =
                request(requests, &count, event_is_preset(event) ? event->terms[t].event : event,
                        threshold);
            if (assign)
                entry->members[t] = member;
        }
    }
    return count;
}

static int open_group(struct part *part, const struct counter_request *requests, size_t count,
                      void **group)
{
    const struct counter_options *options = &part->set->options;
    if (!is_capable(part->component, options))
        return COUNTER_NOT_CAPABLE;
    int status = part->table->open(requests, count, options,
                                   (struct overflow_sink){part_overflowed, part}, group);
    return status != COUNTER_OK && component_describe(part->component)->disabled ? COUNTER_DISABLED
                                                                                 : status;
}

int part_reopen(struct part *part)
{
    // NOLINTBEGIN(clang-analyzer-core.NullDereference): it supposes a set with no components.
    struct counter_request *requests =
        reallocarray(NULL, part->set->entry_count * EVENT_TERMS + 1, sizeof *requests);
    // NOLINTEND(clang-analyzer-core.NullDereference)
    if (!requests)
        return COUNTER_NO_MEMORY;
    size_t count = gather(part, requests, false);
    void *group = NULL;
    int status = count ? open_group(part, requests, count, &group) : COUNTER_OK;
    if (status == COUNTER_OK) {
        close_part(part);
        part->group = group;
        part->member_count = gather(part, requests, true);
        part->thread = thread_identity();
    }
    free(requests);
    return status;
}

static struct entry *entry_of(const struct event_set *set, const struct counter_event *event)
{
    for (size_t i = 0; i < set->entry_count; i++)
        if (set->entries[i].event == event)
            return &set->entries[i];
    return NULL;
}

int event_set_add(struct event_set *set, const struct counter_event *event)
{
    if (set->is_running)
        return COUNTER_RUNNING;
    if (!event || !term_count_of(event))
        return COUNTER_NO_EVENT;
    if (entry_of(set, event))
        return COUNTER_CONFLICT;
    struct entry *entries = grown_by_one(set->entries, set->entry_count, sizeof *entries);
    if (!entries)
        return COUNTER_NO_MEMORY;
    set->entries = entries;
    entries[set->entry_count++] = (struct entry){.event = event};
    int status = part_reopen(&set->parts[event->component]);
    if (status != COUNTER_OK)
        set->entry_count--;
    return status;
}

/* For a change that cannot be refused: what fails to open now is tried again at the start. */
static void reopen_or_close(struct part *part)
{
    if (part_reopen(part) != COUNTER_OK)
        close_part(part);
}

int event_set_remove(struct event_set *set, const struct counter_event *event)
{
    if (set->is_running)
        return COUNTER_RUNNING;
    struct entry *entry = entry_of(set, event);
    if (!entry)
        return COUNTER_INVALID;
    set->entry_count--;
    memmove(entry, entry + 1, (set->entries + set->entry_count - entry) * sizeof *entry);
    reopen_or_close(&set->parts[event->component]);
    return COUNTER_OK;
}

int event_set_clear(struct event_set *set)
{
    if (set->is_running)
        return COUNTER_RUNNING;
    for (int i = 0; i < set->part_count; i++) {
        close_part(&set->parts[i]);
        set->parts[i].member_count = 0;
    }
    free(set->entries);
    set->entries = NULL;
    set->entry_count = 0;
    return COUNTER_OK;
}

static bool are_valid(const struct counter_options *options)
{
    int domains = DOMAIN_USER | DOMAIN_KERNEL | DOMAIN_OTHER | DOMAIN_SUPERVISOR;
    unsigned granularity = options->granularity;
    return !(options->domain & ~domains) && granularity <= GRANULARITY_ALL_CPUS &&
           !(granularity & (granularity - 1)) && options->attach >= 0 && options->cpu >= -1;
}

int event_set_configure(struct event_set *set, const struct counter_options *options)
{
    if (set->is_running)
        return COUNTER_RUNNING;
    if (!are_valid(options))
        return COUNTER_INVALID;
    struct counter_options before = set->options;
    set->options = *options;
    for (int i = 0; i < set->part_count; i++) {
        int status = part_reopen(&set->parts[i]);
        if (status == COUNTER_OK)
            continue;
        set->options = before;
        while (i-- > 0)
            reopen_or_close(&set->parts[i]);
        return status;
    }
    return COUNTER_OK;
}

int event_set_overflow(struct event_set *set, const struct counter_event *event,
                       const struct overflow *overflow)
{
    if (set->is_running)
        return COUNTER_RUNNING;
    struct entry *entry = entry_of(set, event);
    if (!entry)
        return COUNTER_NO_EVENT;
    if (overflow->threshold < 0 || (overflow->threshold && !overflow->handler))
        return COUNTER_INVALID;
    struct overflow before = entry->overflow;
    entry->overflow = *overflow;
    int status = part_reopen(&set->parts[event->component]);
    if (status != COUNTER_OK)
        entry->overflow = before;
    return status;
}

const struct counter_options *event_set_options(const struct event_set *set)
{
    return &set->options;
}

size_t event_set_size(const struct event_set *set)
{
    return set->entry_count;
}

const struct counter_event *event_set_event(const struct event_set *set, size_t position)
{
    return position < set->entry_count ? set->entries[position].event : NULL;
}

bool event_set_is_running(const struct event_set *set)
{
    return set->is_running;
}

int event_check(const struct counter_event *event)
{
    struct event_set *set = event_set_create();
    int status = set ? event_set_add(set, event) : COUNTER_NO_MEMORY;
    event_set_destroy(set);
    return status;
}
