/* Turns the names of `record -e` into the recorder's plan. */
#include "cli/commands.h"
#include "cli/event_names.h"
#include "cli/record.h"
#include "counters/core_kinds.h"
#include "counters/event_set.h"
#include "counters/perf_open.h"
#include "counters/plan.h"

#include <stdio.h>
#include <string.h>

static void plan_perf_event(const struct counter_event *event, struct planned_source *source)
{
    int status = perf_encode(event->local_name, &source->perf, NULL);
    if (status != COUNTER_OK)
        event_refuse(event, status);
    bool is_clock = strcmp(event->units, "ns") == 0;
    /* An overflow in the kernel would interrupt the program's system calls. */
    if (source->perf.domain & ~DOMAIN_USER)
        source->trigger =
            perf_needs_hardware(&source->perf) || is_clock ? ON_SAMPLES : ON_SAMPLES_AND_CALLS;
    else
        source->trigger = is_clock && !source->period ? ON_SAMPLES : ON_OVERFLOW;
}

static void plan_file_event(const struct counter_event *event, struct planned_source *source)
{
    const struct component *table = component_table(event->component);
    int status = table->locate ? table->locate(event->local_name,
                                               &(struct counter_options){.cpu = -1}, &source->file)
                               : COUNTER_NOT_CAPABLE;
    if (status != COUNTER_OK)
        event_refuse(event, status);
    source->is_machine_wide = event_is_machine_wide(event);
    source->trigger = source->is_machine_wide ? ON_SAMPLES : ON_SAMPLES_AND_CALLS;
}

static struct planned_source *add_source(struct counter_plan *plan, const struct named_event *named)
{
    if (plan->source_count == PLAN_SOURCES)
        fail("too many events: with %s they need more than %d counters", named->event->name,
             PLAN_SOURCES);
    return &plan->sources[plan->source_count++];
}

static void plan_source(struct counter_plan *plan, const struct named_event *named,
                        struct event_term term)
{
    struct planned_source *source = add_source(plan, named);
    source->counter = plan->counter_count;
    source->factor = term.factor;
    source->period = named->period;
    if (term.event->component == PERF_EVENT_COMPONENT)
        plan_perf_event(term.event, source);
    else
        plan_file_event(term.event, source);
    if (named->period && source->trigger != ON_OVERFLOW)
        fail("%s cannot interrupt the program, so it takes no period; without the '@' it is "
             "charged at each sample",
             named->event->name);
    if (*source->file.path || !core_kinds_share(&source->perf))
        return;
    source->is_of_one_core_kind = core_kind_count() > 1;
    for (size_t kind = 1; kind < core_kind_count(); kind++) {
        struct planned_source *twin = add_source(plan, named);
        *twin = *source;
        twin->perf = core_kind_encoding(source->perf, kind);
    }
}

/* The recorder cannot tell an event's time on another kind of core from its wait for a counter. */
static void check_that_all_fit(event_array events)
{
    struct event_set *set = event_set_create();
    const struct counter_event *excess = NULL;
    EACH (named, events)
        if (set && !excess && event_set_add(set, named->event) == COUNTER_CONFLICT)
            excess = named->event;
    event_set_destroy(set);
    if (excess)
        fail("too many events: %s does not fit on the hardware beside the others, and on a "
             "processor with several kinds of core they cannot take turns",
             excess->name);
}

static void plan_counter(struct counter_plan *plan, const struct named_event *named)
{
    const struct counter_event *event = named->event;
    if (event->instant)
        fail("%s is a level, which cannot be charged to code; 'nacre stat' shows it", event->name);
    if (plan->counter_count == PLAN_COUNTERS)
        fail("too many events: a run has at most %d", PLAN_COUNTERS);
    if (!event_is_preset(event))
        plan_source(plan, named, (struct event_term){event, 1});
    for (size_t i = 0; i < event->term_count; i++)
        plan_source(plan, named, event->terms[i]);
    struct planned_counter *counter = &plan->counters[plan->counter_count++];
    snprintf(counter->name, sizeof counter->name, "%s", event->name);
    snprintf(counter->units, sizeof counter->units, "%s", event->units);
    snprintf(counter->description, sizeof counter->description, "%s", event->description);
}

static void make_plan(void *context)
{
    struct counter_choice *choice = context;
    event_array events = {0};
    name_array sde_names = {0};
    for (size_t i = 0; i < choice->list_count; i++)
        events_resolve(choice->lists[i], &events, &sde_names);
    if (sde_names.count)
        complain(0, "every software-defined event is recorded anyway, so their names after -e are "
                    "neither needed nor checked");
    if (core_kind_count() > 1)
        check_that_all_fit(events);
    struct counter_plan *plan = NEW(struct counter_plan, 1);
    EACH (named, events)
        plan_counter(plan, named);
    if (!plan_write(plan, choice->plan, sizeof choice->plan))
        fail("too many events: their names and encodings are too long to pass to the recorder");
}

int counters_plan(struct counter_choice *choice)
{
    return run_guarded(make_plan, choice);
}

int counters_choose_list(struct counter_choice *choice, const char *list)
{
    if (choice->list_count == COUNT_OF(choice->lists))
        return complain(EXIT_USAGE, "-e is given too often; join the events with commas");
    choice->lists[choice->list_count++] = list;
    return 0;
}
