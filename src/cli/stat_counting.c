#include "cli/stat.h"
#include "counters/event_set.h"
#include "counters/perf_encoding.h"
#include "counters/timers.h"

#include <string.h>
#include <unistd.h>

/* The I/O counters of a process include those of the children that it has waited for, and its own
 * work; so that is counted apart, and taken off. */
enum set_kind { PERF, FILES, OWN_FILES, SET_KINDS };

struct counting {
    event_array events;
    struct event_set *sets[SET_KINDS];
    long long start_ns;
};

void counting_add_usual(event_array *events)
{
    static const char *const usual[] = {
        "task-clock",   "context-switches", "cpu-migrations", "page-faults", "cycles",
        "instructions", "branches",         "branch-misses",  "io:::rchar",  "io:::wchar"};
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        const struct counter_event *event;
        if (event_find(usual[i], &event) == COUNTER_OK && event_check(event) == COUNTER_OK)
            PUSH(*events, (struct named_event){.event = event});
    }
    if (!events->count)
        fail("none of the usual events can be counted here; try 'nacre counters'");
}

static void destroy_set(void *set)
{
    event_set_destroy(set);
}

static struct event_set *make_set(struct counter_options options)
{
    struct event_set *set = event_set_create();
    if (!set)
        fail(OUT_OF_MEMORY);
    heap_adopt(set, destroy_set);
    options.cpu = -1;
    event_set_configure(set, &options);
    return set;
}

static void add(struct event_set *set, const struct counter_event *event)
{
    int status = event_set_add(set, event);
    if (status != COUNTER_OK)
        event_refuse(event, status);
}

static enum set_kind kind_of(const struct counter_event *event)
{
    return event->component == PERF_EVENT_COMPONENT ? PERF : FILES;
}

static bool includes_own_work(const struct counter_event *event)
{
    return kind_of(event) == FILES && !event_is_machine_wide(event);
}

/* The clocks take no notice of the mode. */
static bool is_kept_to_user_mode(const struct counter_event *event)
{
    struct perf_encoding encoding = {0};
    if (kind_of(event) != PERF || strcmp(event->units, "ns") == 0 ||
        component_describe(PERF_EVENT_COMPONENT)->available_domains & DOMAIN_KERNEL)
        return false;
    return event_is_preset(event) ||
           (perf_encode(event->local_name, &encoding, NULL) == COUNTER_OK && !encoding.domain);
}

struct counting *counting_start(event_array events)
{
    if (events.count > STAT_MOST_EVENTS)
        fail("too many events: stat counts at most %d", STAT_MOST_EVENTS);
    int domain = component_describe(PERF_EVENT_COMPONENT)->available_domains;
    struct counting *counting = NEW(struct counting, 1);
    counting->events = events;
    /* This process never calls exec, so only the copies in its children count. A copy that may not
     * take turns, and finds a counter taken by the kernel's watchdog, would silently count nothing.
     */
    counting->sets[PERF] = make_set((struct counter_options){
        .domain = domain, .inherit = true, .multiplex = true, .on_exec = true});
    counting->sets[FILES] = make_set((struct counter_options){.inherit = true});
    counting->sets[OWN_FILES] = make_set((struct counter_options){0});
    EACH (named, events) {
        if (named->period)
            fail("stat takes no samples, so %s needs no '@'", named->event->name);
        add(counting->sets[kind_of(named->event)], named->event);
        if (includes_own_work(named->event))
            add(counting->sets[OWN_FILES], named->event);
    }
    for (int i = 0; i < SET_KINDS; i++) {
        int status = event_set_size(counting->sets[i]) ? event_set_start(counting->sets[i]) : 0;
        if (status != COUNTER_OK)
            event_refuse(event_set_event(counting->sets[i], 0), status);
    }
    counting->start_ns = timer_real_ns();
    return counting;
}

void counting_look(void *counting)
{
    event_set_read(((struct counting *)counting)->sets[FILES], (long long[STAT_MOST_EVENTS]){0});
}

void counting_finish(struct counting *counting, struct tally *tally)
{
    *tally =
        (struct tally){.ranks = 1, .seconds = (double)(timer_real_ns() - counting->start_ns) / 1e9};
    gethostname(tally->host, sizeof tally->host - 1);
    long long values[SET_KINDS][STAT_MOST_EVENTS] = {0};
    for (int i = 0; i < SET_KINDS; i++) {
        struct event_set *set = counting->sets[i];
        int status = event_set_size(set) ? event_set_stop(set, values[i]) : COUNTER_OK;
        if (status != COUNTER_OK)
            event_refuse(event_set_event(set, 0), status);
    }
    tally->missed_share = 1 - event_set_coverage(counting->sets[PERF]);
    size_t next[SET_KINDS] = {0};
    EACH (named, counting->events) {
        const struct counter_event *event = named->event;
        struct tally_entry *entry = &tally->entries[tally->count++];
        snprintf(entry->name, sizeof entry->name, "%s", event->name);
        snprintf(entry->units, sizeof entry->units, "%s", event->units);
        entry->is_machine_wide = event_is_machine_wide(event);
        entry->is_level = event->instant;
        tally->lacks_kernel |= is_kept_to_user_mode(event);
        entry->value = values[kind_of(event)][next[kind_of(event)]++];
        if (includes_own_work(event))
            entry->value -= values[OWN_FILES][next[OWN_FILES]++];
    }
}
