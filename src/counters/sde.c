/* The events that libraries of this process publish through libsde. */
#include "counters/component.h"
#include "sde/tools.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#pragma weak nacre_sde_tools_1

struct watch {
    struct sde_watch watch; /* its threshold is 0 if there is none */
    struct group *group;
};

struct group {
    size_t count;
    bool is_watching;
    struct overflow_sink sink;
    struct watch *watches;
    struct sde_view views[];
};

/* It is set before any event is found. */
static const struct sde_tools *tools;

static void find_tools(void)
{
    tools = &SDE_TOOLS ? &SDE_TOOLS : dlsym(RTLD_DEFAULT, SDE_TOOLS_NAME);
    if (!tools)
        dlerror();
}

static bool has_tools(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_tools);
    return tools;
}

static void describe(struct component_info *info)
{
    info->description = "Software-defined events, which libraries publish";
    if (!has_tools()) {
        info->disabled = COUNTER_DISABLED;
        snprintf(info->disabled_reason, sizeof info->disabled_reason,
                 "Nacre's libsde.so.1 is not loaded; link with `pkg-config --libs nacre-papi`, "
                 "ahead of any other libsde");
        return;
    }
    info->num_cntrs = info->num_mpx_cntrs = INT_MAX;
    info->default_domain = info->available_domains = DOMAIN_USER;
    info->default_granularity = info->available_granularities = GRANULARITY_THREAD;
    info->hardware_intr = true;
}

static struct sde_facts facts_of(const struct sde_event *event)
{
    struct sde_facts facts;
    tools->describe(event, &facts);
    return facts;
}

static int find(const char *name, struct event_facts *event)
{
    uint32_t id;
    int status = has_tools() ? tools->find(name, &id) : COUNTER_NO_EVENT;
    if (status != COUNTER_OK)
        return status;
    struct sde_facts facts = facts_of(tools->event_at(id));
    snprintf(event->description, sizeof event->description, "%s", facts.description);
    event->type = facts.is_real ? VALUE_DOUBLE : VALUE_INT64;
    event->instant = facts.is_instant;
    event->interrupts = facts.can_be_watched;
    event->is_awaited = !facts.is_registered;
    event->key = id;
    return COUNTER_OK;
}

static void list(event_visitor *visit, void *context)
{
    for (uint32_t id = 0; has_tools() && id < tools->count(); id++) {
        struct sde_facts facts = facts_of(tools->event_at(id));
        if (facts.is_registered)
            visit(facts.name, context);
    }
}

static void notify(struct sde_watch *watch, void *context)
{
    const struct watch *own = (struct watch *)watch;
    own->group->sink.notify(own->group->sink.owner, own - own->group->watches, context);
}

static void set_watching(struct group *group, bool is_watching)
{
    for (size_t i = 0; i < group->count && group->is_watching != is_watching; i++)
        if (group->watches[i].watch.threshold)
            (is_watching ? tools->watch : tools->unwatch)(group->views[i].event,
                                                          &group->watches[i].watch);
    group->is_watching = is_watching;
}

static void close_group(void *opaque)
{
    struct group *group = opaque;
    set_watching(group, false);
    for (size_t i = 0; i < group->count; i++)
        tools->release(&group->views[i]);
    free(group->watches);
    free(group);
}

static int open_group(const struct counter_request *requests, size_t count,
                      const struct counter_options *options, struct overflow_sink sink,
                      void **opened)
{
    (void)options;
    struct group *group = calloc(1, sizeof *group + count * sizeof *group->views);
    if (!group || !(group->watches = calloc(count, sizeof *group->watches))) {
        free(group);
        return COUNTER_NO_MEMORY;
    }
    group->count = count;
    group->sink = sink;
    for (size_t i = 0; i < count; i++) {
        group->views[i].event = tools->event_at(requests[i].event->key);
        group->watches[i] = (struct watch){{requests[i].threshold, .notify = notify}, group};
    }
    *opened = group;
    return COUNTER_OK;
}

static int reset(void *opaque)
{
    struct group *group = opaque;
    int status = COUNTER_OK;
    for (size_t i = 0; i < group->count && status == COUNTER_OK; i++)
        status = tools->restart(&group->views[i], NULL);
    return status;
}

static int start(void *group)
{
    int status = reset(group);
    set_watching(group, status == COUNTER_OK);
    return status;
}

static int read_group(void *opaque, long long *values)
{
    struct group *group = opaque;
    return tools->read(group->views, group->count, values);
}

static int stop(void *group, long long *values)
{
    set_watching(group, false);
    return read_group(group, values);
}

static int take(void *opaque, long long *values)
{
    struct group *group = opaque;
    int status = COUNTER_OK;
    for (size_t i = 0; i < group->count; i++) {
        int own = tools->restart(&group->views[i], &values[i]);
        status = own != COUNTER_OK ? own : status;
    }
    return status;
}

/* All or nothing. */
static int write_group(void *opaque, const long long *values)
{
    struct group *group = opaque;
    for (size_t i = 0; i < group->count; i++)
        if (!facts_of(group->views[i].event).is_writable)
            return COUNTER_NOT_PERMITTED;
    int status = COUNTER_OK;
    for (size_t i = 0; i < group->count && status == COUNTER_OK; i++)
        status = tools->write(&group->views[i], values[i]);
    return status;
}

const struct component sde_component = {
    .name = "sde",
    .describe = describe,
    .find = find,
    .list = list,
    .open = open_group,
    .close = close_group,
    .start = start,
    .stop = stop,
    .read = read_group,
    .take = take,
    .reset = reset,
    .write = write_group,
};
