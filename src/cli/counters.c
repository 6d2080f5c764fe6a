/* nacre counters: the components, what each can do, and the events that work on this machine. */
#include "cli/commands.h"
#include "cli/sde_libraries.h"
#include "counters/component.h"
#include "report/json_text.h"
#include "report/nearest.h"
#include "report/words.h"

#include <getopt.h>
#include <string.h>

enum { MOST_UNASKED = 16, WIDEST_NAME = 56, PAGE_WIDTH = 100 };

static const char usage[] =
    "Usage: nacre counters [--json] [LIBRARY...] [WORD...]\n"
    "\n"
    "Lists the sources of counters, and the events that can be counted on this machine. With\n"
    "words, lists the events and unit masks that have them all in their name, their description\n"
    "or the name of their component. With shared libraries, lists the software-defined events\n"
    "that they publish.\n"
    "\n"
    "  --json   all that is known of each\n"
    "\n"
    "Examples:\n"
    "  nacre counters l2 miss         search the events\n"
    "  nacre counters ./libsolver.so  what that library publishes\n";

struct request {
    char **words;
    bool json, has_libraries;
};

#define FIELD(name)                                                                                \
    {                                                                                              \
#name, offsetof(struct component_info, name)                                               \
    }

static const struct field {
    const char *name;
    size_t offset;
} capabilities[] = {FIELD(attach),
                    FIELD(attach_must_ptrace),
                    FIELD(cpu),
                    FIELD(inherit),
                    FIELD(cntr_umasks),
                    FIELD(kernel_multiplex),
                    FIELD(kernel_profile),
                    FIELD(hardware_intr),
                    FIELD(precise_intr),
                    FIELD(posix1b_timers),
                    FIELD(fast_counter_read),
                    FIELD(fast_real_timer),
                    FIELD(fast_virtual_timer)},
  numbers[] = {FIELD(index),
               FIELD(disabled),
               FIELD(component_type),
               FIELD(num_cntrs),
               FIELD(num_mpx_cntrs),
               FIELD(num_preset_events),
               FIELD(num_native_events),
               FIELD(default_domain),
               FIELD(available_domains),
               FIELD(default_granularity),
               FIELD(available_granularities),
               FIELD(hardware_intr_sig)};

#define VALUE_OF(type, info, field) (*(const type *)((const char *)(info) + (field).offset))

typedef ARRAY(const struct counter_event *) event_list;

static void add_if_wanted(event_list *events, const struct counter_event *event, char **words)
{
    for (; *words; words++)
        if (!strcasestr(event->name, *words) && !strcasestr(event->description, *words) &&
            strcmp(component_name(event->component), *words) != 0)
            return;
    PUSH(*events, event);
}

static event_list events_of(int component, const struct request *request)
{
    event_list events = {0};
    if (request->has_libraries && component != component_find("sde"))
        return events;
    for (uint32_t i = 0; component == PERF_EVENT_COMPONENT && i < preset_count(); i++)
        if (event_of_code(EVENT_PRESET | i)->term_count)
            add_if_wanted(&events, event_of_code(EVENT_PRESET | i), request->words);
    bool with_masks = request->json || *request->words;
    for (const struct counter_event *event = event_first(component); event;
         event = event_next(event))
        for (const struct counter_event *one = event; one;
             one = with_masks ? event_next_mask(one) : NULL)
            add_if_wanted(&events, one, request->words);
    return events;
}

static void print_events(event_list events, size_t most)
{
    size_t count = smaller(events.count, most);
    int width = 0;
    for (size_t i = 0; i < count; i++)
        width = larger(width, (int)smaller(WIDEST_NAME, strlen(events.at[i]->name)));
    for (size_t i = 0; i < count; i++) {
        const struct counter_event *event = events.at[i];
        printf("  %-*s  %s%s\n", width, words_plain(event->name), words_plain(event->description),
               *event->units ? heap_printf(" (%s)", words_plain(event->units)) : "");
    }
    if (count < events.count)
        printf("  and %s more: nacre counters %s\n", words_count((double)(events.count - count)),
               component_name(events.at[0]->component));
}

static void print_capabilities(const struct component_info *info)
{
    int column = 0;
    for (size_t i = 0; i < COUNT_OF(capabilities); i++) {
        const char *name = capabilities[i].name;
        if (!VALUE_OF(bool, info, capabilities[i]))
            continue;
        if (column + strlen(name) >= PAGE_WIDTH)
            column = printf("\n%15s", "") - 1;
        column += printf(column ? " %s" : "  Capabilities: %s", name);
    }
    if (column)
        putchar('\n');
}

static void print_components(const struct request *request)
{
    for (int i = 0; i < component_count(); i++) {
        const struct component_info *info = component_describe(i);
        printf("%s%s: %s\n", i ? "\n" : "", info->name, info->description);
        if (info->disabled)
            printf("  Disabled. %s.\n", info->disabled_reason);
        else if (*info->partially_disabled_reason)
            printf("  %s.\n", info->partially_disabled_reason);
        print_capabilities(info);
        print_events(events_of(i, request), MOST_UNASKED);
    }
}

static void print_matches(const struct request *request)
{
    size_t found = 0;
    for (int i = 0; i < component_count(); i++) {
        event_list events = events_of(i, request);
        print_events(events, events.count);
        found += events.count;
    }
    if (found)
        return;
    if (!*request->words)
        fail("the library's papi_sde_hook_list_events lists no event");
    if (!request->has_libraries && strncmp(*request->words, "sde", strlen("sde")) == 0)
        fail("software-defined events belong to a library; try 'nacre counters ./libNAME.so'");
    const struct component_info *named = component_describe(component_find(*request->words));
    if (named && named->disabled)
        fail("%s is disabled. %s", named->name, named->disabled_reason);
    ARRAY(const char *) names = {0};
    for (int i = 0; i < component_count(); i++)
        for (const struct counter_event *event = event_first(i); event; event = event_next(event))
            PUSH(names, event->name);
    fail("no event that can be counted here matches%s",
         words_nearest(*request->words, names.at, names.count));
}

static json_t *event_json(const struct counter_event *event)
{
    json_t *terms = json_array();
    for (size_t i = 0; i < event->term_count; i++)
        json_array_append_new(terms,
                              json_pack("{so si}", "event", text(event->terms[i].event->name),
                                        "factor", event->terms[i].factor));
    return json_pack("{so so so sb so}", "name", text(event->name), "description",
                     text(event->description), "units", text(event->units), "instant",
                     event->instant, "terms", terms);
}

static json_t *component_json(int component, const struct request *request)
{
    struct component_info info;
    component_census(component, &info);
    json_t *pmus = json_array(), *events = json_array();
    for (const char *const *name = info.pmu_names; *name; name++)
        json_array_append_new(pmus, text(*name));
    event_list listed = events_of(component, request);
    EACH (event, listed)
        json_array_append_new(events, event_json(*event));
    json_t *object = json_pack(
        "{so so so so so so so so so}", "name", text(info.name), "short_name",
        text(info.short_name), "description", text(info.description), "version", text(info.version),
        "support_version", text(info.support_version), "kernel_version", text(info.kernel_version),
        "disabled_reason", text(info.disabled_reason), "partially_disabled_reason",
        text(info.partially_disabled_reason), "pmu_names", pmus);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        json_object_set_new(object, numbers[i].name,
                            json_integer(VALUE_OF(int, &info, numbers[i])));
    for (size_t i = 0; i < COUNT_OF(capabilities); i++)
        json_object_set_new(object, capabilities[i].name,
                            json_boolean(VALUE_OF(bool, &info, capabilities[i])));
    json_object_set_new(object, "events", events);
    return object;
}

static void print_json(const struct request *request)
{
    json_t *components = json_array();
    for (int i = 0; i < component_count(); i++)
        json_array_append_new(components, component_json(i, request));
    json_print(stdout, json_pack("{so}", "components", components));
}

static void print(void *context)
{
    struct request *request = context;
    sde_load();
    char **kept = request->words;
    for (char **word = request->words; *word; word++)
        if (sde_load_library(*word))
            request->has_libraries = true;
        else
            *kept++ = *word;
    *kept = NULL;
    bool searches = *request->words || request->has_libraries;
    (request->json ? print_json : searches ? print_matches : print_components)(request);
    if (fflush(stdout) != 0)
        fail("cannot write the list");
}

int command_counters(int argc, char **argv)
{
    static const struct option options[] = {
        {"json", no_argument, NULL, 'j'}, {"help", no_argument, NULL, 'h'}, {0}};
    struct request request = {0};
    opterr = 0;
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option == 'h')
            return fputs(usage, stdout) < 0;
        if (option != 'j')
            return refuse_option(argv, option);
        request.json = true;
    }
    request.words = argv + optind;
    return run_guarded(print, &request);
}
