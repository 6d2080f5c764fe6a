/* The events that regions count. */
#include "papi/regions.h"

#include "format/grow.h"

#include <string.h>

static char default_events[] = "perf::TASK-CLOCK,PAPI_TOT_INS,PAPI_TOT_CYC";

static int create_set(struct event_set **events)
{
    *events = event_set_create();
    if (!*events)
        return PAPI_ENOMEM;
    struct counter_options options = {.cpu = -1, .multiplex = getenv("PAPI_MULTIPLEX") != NULL};
    return event_set_configure(*events, &options);
}

static bool append(struct columns *columns, struct column column)
{
    struct column *at = grown_by_one(columns->at, columns->count, sizeof column);
    if (at) {
        at[columns->count++] = column;
        columns->at = at;
    }
    return at != NULL;
}

static bool cut_suffix(char *text, const char *suffix)
{
    size_t length = strlen(text), cut = strlen(suffix);
    if (length < cut || strcmp(text + length - cut, suffix) != 0)
        return false;
    text[length - cut] = '\0';
    return true;
}

static struct column parse(char *word)
{
    /* A job script from Windows leaves a carriage return. */
    static const char blanks[] = " \t\r\n";
    word += strspn(word, blanks);
    for (char *end = word + strlen(word); end > word && strchr(blanks, end[-1]);)
        *--end = '\0';
    bool instant = !cut_suffix(word, "=delta") && cut_suffix(word, "=instant");
    return (struct column){.name = word, .instant = instant};
}

/* The columns keep pointers into the list. `trial` shows whether the events fit together. */
static int append_events(struct columns *columns, char *list, struct event_set *trial, bool warns)
{
    for (char *word; (word = strsep(&list, ","));) {
        struct column column = parse(word);
        if (!*column.name)
            continue;
        int status = event_by_name(column.name, &column.event);
        if (status == PAPI_OK)
            status = component_is_wanted(column.event->component)
                         ? event_set_add(trial, column.event)
                         : PAPI_ECMP_DISABLED;
        if (status == PAPI_OK) {
            column.type = column.event->type;
            column.is_awaited = column.event->is_awaited;
            if (!append(columns, column))
                return PAPI_ENOMEM;
        } else if (warns) {
            fprintf(stderr, "PAPI: regions will not count %s: %s\n", column.name,
                    PAPI_strerror(status));
        }
    }
    return PAPI_OK;
}

int columns_choose(struct columns *columns)
{
    static char *asked;
    const char *variable = getenv("PAPI_EVENTS");
    asked = strdup(variable ? variable : "");
    if (!asked || !append(columns, (struct column){.name = "cycles"}) ||
        !append(columns, (struct column){.name = "real_time_nsec"}))
        return PAPI_ENOMEM;
    struct event_set *trial;
    int status = create_set(&trial);
    if (status == PAPI_OK)
        status = append_events(columns, asked, trial, true);
    if (status == PAPI_OK && columns->count == CLOCK_COLUMNS)
        status = append_events(columns, default_events, trial, getenv("PAPI_HL_VERBOSE") != NULL);
    event_set_destroy(trial);
    return status;
}

int columns_open(const struct columns *columns, struct event_set **events)
{
    int status = create_set(events);
    for (size_t i = CLOCK_COLUMNS; i < columns->count && status == PAPI_OK; i++)
        status = event_set_add(*events, columns->at[i].event);
    if (status != PAPI_OK) {
        event_set_destroy(*events);
        *events = NULL;
    }
    return status;
}
