#include "counters/component.h"

#include "counters/timers.h"

#include <pthread.h>
#include <string.h>
#include <sys/utsname.h>

#define COMPONENT(name) extern const struct component name##_component;
#include "counters/components.def"
#undef COMPONENT

static const struct component *const tables[] = {
#define COMPONENT(name) &name##_component,
#include "counters/components.def"
#undef COMPONENT
};

enum { COMPONENTS = sizeof tables / sizeof *tables };

static struct description {
    pthread_once_t once;
    struct component_info info;
    struct utsname system;
} descriptions[COMPONENTS];

/* pthread_once passes no argument. */
static __thread int being_described;

int component_count(void)
{
    return COMPONENTS;
}

const struct component *component_table(int index)
{
    return index >= 0 && index < COMPONENTS ? tables[index] : NULL;
}

const char *component_name(int index)
{
    return component_table(index) ? tables[index]->name : NULL;
}

int component_find(const char *name)
{
    for (int i = 0; name && i < COMPONENTS; i++)
        if (strcmp(tables[i]->name, name) == 0)
            return i;
    return COUNTER_NO_COMPONENT;
}

static void describe(void)
{
    int index = being_described;
    struct description *description = &descriptions[index];
    uname(&description->system);
    description->info = (struct component_info){
        .name = tables[index]->name,
        .short_name = tables[index]->name,
        .description = "",
        .version = NACRE_VERSION,
        .support_version = "n/a",
        .kernel_version = description->system.release,
        .index = index,
        .posix1b_timers = true,
        .fast_real_timer = timer_real_is_fast(),
    };
    tables[index]->describe(&description->info);
    if (description->info.disabled)
        description->info.posix1b_timers = description->info.fast_real_timer = false;
}

const struct component_info *component_describe(int index)
{
    if (!component_table(index))
        return NULL;
    being_described = index;
    pthread_once(&descriptions[index].once, describe);
    return &descriptions[index].info;
}

int component_census(int index, struct component_info *info)
{
    if (!component_table(index))
        return COUNTER_NO_COMPONENT;
    *info = *component_describe(index);
    info->num_native_events = info->num_preset_events = 0;
    for (const struct counter_event *event = event_first(index); event; event = event_next(event))
        info->num_native_events++;
    for (uint32_t i = 0; index == PERF_EVENT_COMPONENT && i < preset_count(); i++)
        info->num_preset_events += event_of_code(EVENT_PRESET | i)->term_count > 0;
    return COUNTER_OK;
}
