#include "counters/presets.h"

#include "counters/component.h"
#include "counters/core_kinds.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static const struct preset {
    const char *name, *description, *definitions;
} presets[] = {
#define PRESET(name, description, definitions) {"PAPI_" #name, description, definitions},
#include "counters/presets.def"
#undef PRESET
};

enum { PRESETS = sizeof presets / sizeof *presets };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct counter_event events[PRESETS];

size_t preset_count(void)
{
    return PRESETS;
}

static bool can_count_each(const struct event_term *terms, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!core_kinds_all_count(terms[i].event) || event_check(terms[i].event) != COUNTER_OK)
            return false;
    return true;
}

static bool can_count_together(const struct event_term *terms, size_t count)
{
    struct counter_request requests[EVENT_TERMS] = {0};
    for (size_t i = 0; i < count; i++)
        requests[i].event = terms[i].event;
    const struct component *table = component_table(PERF_EVENT_COMPONENT);
    void *group;
    if (table->open(requests, count, &(struct counter_options){.cpu = -1},
                    (struct overflow_sink){0}, &group) != COUNTER_OK)
        return false;
    table->close(group);
    return true;
}

/* Returns the number of terms, or 0 if this processor does not know one of them. */
static size_t resolve_sum(char *sum, struct event_term terms[EVENT_TERMS])
{
    size_t count = 0;
    char *rest;
    for (char *word = strtok_r(sum, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        char *name = strchr(word, '*');
        if (count == EVENT_TERMS ||
            event_find(name ? name + 1 : word, &terms[count].event) != COUNTER_OK)
            return 0;
        terms[count++].factor = name ? (int)strtol(word, NULL, 10) : 1;
    }
    return count && can_count_each(terms, count) ? count : 0;
}

static void resolve(size_t index)
{
    const struct preset *preset = &presets[index];
    struct counter_event *event = &events[index];
    *event = (struct counter_event){.name = preset->name,
                                    .local_name = preset->name,
                                    .description = preset->description,
                                    .units = "",
                                    .label = preset->description,
                                    .code = EVENT_PRESET | index,
                                    .component = PERF_EVENT_COMPONENT};
    if (!perf_has_hardware())
        return;
    /* Where there is no L3, the events of the last cache count L2. */
    bool lacks_cache = strstr(preset->name, "_L3_") && sysconf(_SC_LEVEL3_CACHE_SIZE) == 0;
    if (lacks_cache)
        return;
    char text[EVENT_NAME_MAX], *rest;
    snprintf(text, sizeof text, "%s", preset->definitions);
    for (char *sum = strtok_r(text, "|", &rest); sum && !event->term_count;
         sum = strtok_r(NULL, "|", &rest))
        event->term_count = resolve_sum(sum, event->terms);
    /* A later definition leaves out events that this processor has, so it would count too little.
     */
    if (event->term_count > 1 && !can_count_together(event->terms, event->term_count))
        event->term_count = 0;
    event->interrupts = event->term_count == 1 && event->terms[0].factor == 1;
}

const struct counter_event *preset_at(size_t index)
{
    if (index >= PRESETS)
        return NULL;
    pthread_mutex_lock(&lock);
    if (!events[index].name)
        resolve(index);
    pthread_mutex_unlock(&lock);
    return &events[index];
}

const struct counter_event *preset_find(const char *name)
{
    if (strncasecmp(name, "PAPI_", strlen("PAPI_")) != 0)
        return NULL;
    for (size_t i = 0; i < PRESETS; i++)
        if (strcasecmp(name, presets[i].name) == 0)
            return preset_at(i);
    return NULL;
}
