#include "cli/event_names.h"

#include "cli/commands.h"
#include "counters/core_kinds.h"
#include "counters/perf_open.h"
#include "format/sde_marks.h"
#include "report/nearest.h"

#include <ctype.h>
#include <stdlib.h>

bool event_is_machine_wide(const struct counter_event *event)
{
    return event->component != PERF_EVENT_COMPONENT &&
           component_describe(event->component)->default_granularity == GRANULARITY_ALL_CPUS;
}

void event_refuse(const struct counter_event *event, int status)
{
    const struct component_info *info = component_describe(event->component);
    const char *why = counter_status_text(status);
    if (info->disabled)
        why = info->disabled_reason;
    else if (status == COUNTER_NOT_PERMITTED && event->component == PERF_EVENT_COMPONENT)
        why = "it is counted in the kernel, which needs kernel.perf_event_paranoid at 1 or less";
    else if (*info->partially_disabled_reason &&
             (status == COUNTER_NO_EVENT || status == COUNTER_NOT_PERMITTED))
        why = heap_printf("%s. %s", why, info->partially_disabled_reason);
    fail("cannot count %s: %s", event->name, why);
}

static void add_name(const char *name, void *names)
{
    PUSH(*(name_array *)names, name);
}

static _Noreturn void refuse_name(const char *name, int status)
{
    const char *end = strstr(name, ":::");
    const struct component_info *named =
        end ? component_describe(component_find(heap_printf("%.*s", (int)(end - name), name)))
            : NULL;
    if (named && named->disabled)
        fail("cannot count %s: %s", name, named->disabled_reason);
    name_array names = {0};
    if (!perf_has_hardware())
        perf_list_generic(add_name, &names);
    for (int i = perf_has_hardware() ? 0 : PERF_EVENT_COMPONENT + 1; i < component_count(); i++)
        for (const struct counter_event *event = event_first(i); event; event = event_next(event))
            PUSH(names, event->name);
    for (uint32_t i = 0; i < preset_count(); i++)
        PUSH(names, event_of_code(EVENT_PRESET | i)->name);
    if (status == COUNTER_BAD_MASK)
        fail("a unit mask or modifier of '%s' is wrong or missing; try 'nacre counters %.*s'", name,
             (int)strcspn(name, ":"), name);
    fail("there is no event '%s'%s; try 'nacre counters'", name,
         words_nearest(name, names.at, names.count));
}

static uint64_t cut_period(char *word)
{
    char *at = strrchr(word, '@'), *end;
    if (!at)
        return 0;
    double period = strtod(at + 1, &end);
    if (!isdigit((unsigned char)at[1]) || *end || !(period >= 1 && period < 1e18))
        fail("in '%s', a period of at least 1 must follow the '@'", word);
    *at = '\0';
    return (uint64_t)period;
}

/* Spaces follow commas, and a job script from Windows leaves a carriage return. */
static char *trimmed(char *word)
{
    while (isspace((unsigned char)*word))
        word++;
    for (char *end = word + strlen(word); end > word && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return word;
}

void events_resolve(const char *list, event_array *events, name_array *sde_names)
{
    for (char *rest = heap_printf("%s", list), *word; (word = strsep(&rest, ","));) {
        word = trimmed(word);
        if (!*word)
            fail("the list of events '%s' has an empty name", list);
        if (strncmp(word, SDE_PREFIX, strlen(SDE_PREFIX)) == 0) {
            PUSH(*sde_names, word);
            continue;
        }
        struct named_event named = {.period = cut_period(word)};
        int status = event_find(word, &named.event);
        if (status != COUNTER_OK)
            refuse_name(word, status);
        if ((status = event_check(named.event)) != COUNTER_OK)
            event_refuse(named.event, status);
        if (!core_kinds_all_count(named.event))
            complain(0, "%s counts on one kind of core only; bind the program to that kind", word);
        bool is_new = true;
        EACH (earlier, *events)
            is_new &= earlier->event != named.event;
        if (is_new)
            PUSH(*events, named);
    }
}
