/* The component for the traffic of each network interface, whoever causes it: "eth0:rx:bytes". */
#include "counters/file_counter.h"
#include "counters/file_group.h"

#include <errno.h>
#include <net/if.h>
#include <stdio.h>
#include <string.h>

/* In the order of the file. */
static const struct column {
    const char *name, *description;
} columns[] = {
    {"rx:bytes", "Bytes received"},
    {"rx:packets", "Packets received"},
    {"rx:errors", "Bad packets received"},
    {"rx:dropped", "Packets received and dropped"},
    {"rx:fifo", "Overruns in receiving"},
    {"rx:frame", "Framing errors"},
    {"rx:compressed", "Compressed packets received"},
    {"rx:multicast", "Multicast packets received"},
    {"tx:bytes", "Bytes sent"},
    {"tx:packets", "Packets sent"},
    {"tx:errors", "Packets that could not be sent"},
    {"tx:dropped", "Packets dropped in sending"},
    {"tx:fifo", "Underruns in sending"},
    {"tx:colls", "Collisions"},
    {"tx:carrier", "Losses of the carrier"},
    {"tx:compressed", "Compressed packets sent"},
};

enum { COLUMNS = sizeof columns / sizeof *columns };

static const char statistics[] = "/proc/net/dev";

static void describe(struct component_info *info)
{
    info->description = "The traffic of each network interface";
    char line[64];
    if (read_first_line(statistics, line, sizeof line)) {
        file_group_describe(info);
        return;
    }
    info->disabled = COUNTER_UNSUPPORTED;
    snprintf(info->disabled_reason, COMPONENT_TEXT, "%s: %s. Mount /proc, without subset=pid",
             statistics, strerror(errno));
}

static void list(event_visitor *visit, void *context)
{
    FILE *file = fopen(statistics, "re");
    if (!file)
        return;
    char line[512];
    while (fgets(line, sizeof line, file)) {
        const char *interface = line + strspn(line, " "), *end = strchr(interface, ':');
        for (size_t i = 0; end && i < COLUMNS; i++) {
            char name[EVENT_NAME_MAX];
            snprintf(name, sizeof name, "%.*s:%s", (int)(end - interface), interface,
                     columns[i].name);
            visit(name, context);
        }
    }
    fclose(file);
}

static int locate(const char *name, const struct counter_options *options,
                  struct file_counter *counter)
{
    (void)options;
    size_t length = strcspn(name, ":");
    for (size_t i = 0; name[length] && length < IF_NAMESIZE && i < COLUMNS; i++) {
        if (strcmp(name + length + 1, columns[i].name) != 0)
            continue;
        snprintf(counter->path, sizeof counter->path, "%s", statistics);
        snprintf(counter->key, sizeof counter->key, "%.*s:", (int)length, name);
        counter->column = i;
        return COUNTER_OK;
    }
    return COUNTER_NO_EVENT;
}

static int find(const char *name, struct event_facts *facts)
{
    struct file_counter counter = {0};
    if (locate(name, NULL, &counter) != COUNTER_OK || !file_counter_peek(&counter, &(uint64_t){0}))
        return COUNTER_NO_EVENT;
    const struct column *column = &columns[counter.column];
    snprintf(facts->description, sizeof facts->description, "%s on %.*s", column->description,
             (int)strcspn(name, ":"), name);
    snprintf(facts->units, sizeof facts->units, "%s", strstr(column->name, "bytes") ? "bytes" : "");
    return COUNTER_OK;
}

const struct component net_component = {
    .name = "net",
    .describe = describe,
    .find = find,
    .list = list,
    .locate = locate,
    FILE_GROUP_FUNCTIONS,
};
