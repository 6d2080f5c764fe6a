#include "counters/component.h"
#include "counters/presets.h"
#include "format/grow.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { BUCKETS = 4096, MOST_COMPONENTS = 16 };

static const char separator[] = ":::";

/* An event is in one listing at most: that of its component, or that of the event it is a mask of.
 */
struct known_event {
    struct counter_event event;
    struct known_event *next_in_bucket, *next_listed;
    struct listing {
        struct known_event *first, *last;
    } masks;
    bool is_listed, is_mask;
    char texts[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct known_event *buckets[BUCKETS], **by_number;
static size_t known_count;
static struct listing listings[MOST_COMPONENTS];

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void leave(void)
{
    pthread_mutex_unlock(&lock);
}

static void watch_forks(void)
{
    pthread_atfork(take_lock, leave, leave);
}

static void enter(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    take_lock();
}

/* Where the event is in its bucket, or would be. */
static struct known_event **place_of(int component, const char *name)
{
    uint32_t hash = component;
    for (const char *c = name; *c; c++)
        hash = hash * 31 + (unsigned char)*c;
    struct known_event **place = &buckets[hash % BUCKETS];
    while (*place && ((*place)->event.component != component ||
                      strcmp((*place)->event.local_name, name) != 0))
        place = &(*place)->next_in_bucket;
    return place;
}

static struct known_event *make_event(int component, const char *name,
                                      const struct event_facts *facts)
{
    size_t bytes = strlen(component_name(component)) + sizeof separator + strlen(name) +
                   strlen(facts->description) + strlen(facts->units) + 2;
    struct known_event *known = calloc(1, sizeof *known + bytes);
    if (!known)
        return NULL;
    char *local_name = known->texts;
    if (component != PERF_EVENT_COMPONENT)
        local_name = stpcpy(stpcpy(known->texts, component_name(component)), separator);
    char *description = stpcpy(local_name, name) + 1;
    char *units = stpcpy(description, facts->description) + 1;
    stpcpy(units, facts->units);
    known->event = (struct counter_event){.name = known->texts,
                                          .local_name = local_name,
                                          .description = description,
                                          .units = units,
                                          .label = known->texts,
                                          .code = EVENT_NATIVE | known_count,
                                          .component = component,
                                          .type = facts->type,
                                          .instant = facts->instant,
                                          .interrupts = facts->interrupts,
                                          .is_awaited = facts->is_awaited,
                                          .key = facts->key};
    return known;
}

static struct known_event *remember(int component, const char *name,
                                    const struct event_facts *facts)
{
    struct known_event **place = place_of(component, name);
    if (*place)
        return *place;
    struct known_event **grown = grown_by_one(by_number, known_count, sizeof *by_number);
    if (!grown)
        return NULL;
    by_number = grown;
    *place = make_event(component, name, facts);
    if (*place)
        by_number[known_count++] = *place;
    return *place;
}

static int find_in(int component, const char *name, bool may_await,
                   const struct counter_event **event)
{
    enter();
    struct known_event *known = *place_of(component, name);
    leave();
    if (!known) {
        struct event_facts facts = {0};
        int status = component_table(component)->find(name, &facts);
        if (facts.is_awaited && !may_await)
            return COUNTER_NO_EVENT;
        if (status != COUNTER_OK)
            return status;
        enter();
        known = remember(component, name, &facts);
        leave();
    }
    if (!known)
        return COUNTER_NO_MEMORY;
    *event = &known->event;
    return COUNTER_OK;
}

int event_find(const char *name, const struct counter_event **event)
{
    if (!name || !event)
        return COUNTER_INVALID;
    if (strlen(name) >= EVENT_NAME_MAX)
        return COUNTER_NO_EVENT;
    const struct counter_event *preset = preset_find(name);
    if (preset) {
        *event = preset;
        return COUNTER_OK;
    }
    const char *end = strstr(name, separator);
    if (end) {
        char prefix[EVENT_NAME_MAX];
        snprintf(prefix, sizeof prefix, "%.*s", (int)(end - name), name);
        int component = component_find(prefix);
        return component < 0 ? COUNTER_NO_EVENT
                             : find_in(component, end + strlen(separator), true, event);
    }
    int status = COUNTER_NO_EVENT;
    for (int i = 0; status == COUNTER_NO_EVENT && i < component_count(); i++)
        status = find_in(i, name, false, event);
    return status;
}

static struct event_facts present_facts(const struct counter_event *event)
{
    struct event_facts facts = {0};
    component_table(event->component)->find(event->local_name, &facts);
    return facts;
}

enum value_type event_present_type(const struct counter_event *event)
{
    return event->is_awaited ? present_facts(event).type : event->type;
}

bool event_is_still_awaited(const struct counter_event *event)
{
    return event->is_awaited && present_facts(event).is_awaited;
}

const struct counter_event *event_of_code(uint32_t code)
{
    if (code & EVENT_PRESET)
        return preset_at(code & ~EVENT_PRESET);
    size_t number = code ^ EVENT_NATIVE;
    enter();
    const struct counter_event *event = number < known_count ? &by_number[number]->event : NULL;
    leave();
    return event;
}

struct listing_job {
    int component;
    struct listing *listing;
    bool of_masks;
};

static void take_in(const char *name, void *context)
{
    const struct listing_job *job = context;
    const struct counter_event *event;
    if (find_in(job->component, name, false, &event) != COUNTER_OK)
        return;
    struct known_event *known = (struct known_event *)event;
    struct listing *listing = job->listing;
    enter();
    if (!known->is_listed) {
        known->is_listed = true;
        known->is_mask = job->of_masks;
        *(listing->last ? &listing->last->next_listed : &listing->first) = known;
        listing->last = known;
    }
    leave();
}

static const struct counter_event *follow(struct known_event *const *link)
{
    enter();
    const struct known_event *known = *link;
    leave();
    return known ? &known->event : NULL;
}

const struct counter_event *event_first(int component)
{
    if (!component_table(component) || component >= MOST_COMPONENTS)
        return NULL;
    struct listing_job job = {component, &listings[component], false};
    component_table(component)->list(take_in, &job);
    return follow(&job.listing->first);
}

static bool is_mask(const struct known_event *known)
{
    enter();
    bool answer = known->is_mask;
    leave();
    return answer;
}

const struct counter_event *event_next(const struct counter_event *event)
{
    const struct known_event *known = (const struct known_event *)event;
    return !event || event_is_preset(event) || is_mask(known) ? NULL : follow(&known->next_listed);
}

const struct counter_event *event_next_mask(const struct counter_event *event)
{
    if (!event || event_is_preset(event))
        return NULL;
    struct known_event *known = (struct known_event *)event;
    if (is_mask(known))
        return follow(&known->next_listed);
    const struct component *table = component_table(event->component);
    if (table->list_masks)
        table->list_masks(event->local_name, take_in,
                          &(struct listing_job){event->component, &known->masks, true});
    return follow(&known->masks.first);
}
