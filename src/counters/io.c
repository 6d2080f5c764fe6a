/* The component for what a thread or a process has read and written, from /proc. */
#include "counters/file_counter.h"
#include "counters/file_group.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const struct io_event {
    const char *name, *units, *description;
    enum own_io own;
} io_events[] = {
    {"rchar", "bytes", "Bytes that read calls returned, from any kind of file", OWN_BYTES_READ},
    {"wchar", "bytes", "Bytes that write calls took, for any kind of file", OWN_BYTES_WRITTEN},
    {"syscr", "", "Read calls", OWN_READS},
    {"syscw", "", "Write calls", OWN_WRITES},
    {"read_bytes", "bytes", "Bytes fetched from storage", OWN_NOTHING},
    {"write_bytes", "bytes", "Bytes sent, or to be sent, to storage", OWN_NOTHING},
    {"cancelled_write_bytes", "bytes", "Bytes truncated before they reached storage", OWN_NOTHING},
};

enum { IO_EVENTS = sizeof io_events / sizeof *io_events };

static const char thread_file[] = "/proc/thread-self/io";

static const struct io_event *event_named(const char *name)
{
    for (size_t i = 0; i < IO_EVENTS; i++)
        if (strcmp(io_events[i].name, name) == 0)
            return &io_events[i];
    return NULL;
}

static bool works(void)
{
    char line[64];
    return read_first_line(thread_file, line, sizeof line);
}

static void describe(struct component_info *info)
{
    info->description = "What a thread or process reads and writes";
    if (!works()) {
        info->disabled = COUNTER_UNSUPPORTED;
        snprintf(info->disabled_reason, COMPONENT_TEXT, "%s: %s. %s", thread_file, strerror(errno),
                 "Mount /proc, of a kernel with CONFIG_TASK_IO_ACCOUNTING");
        return;
    }
    file_group_describe(info);
    info->default_granularity = GRANULARITY_THREAD;
    info->available_granularities = GRANULARITY_THREAD | GRANULARITY_PROCESS;
    info->attach = info->inherit = true;
}

static int find(const char *name, struct event_facts *facts)
{
    const struct io_event *event = event_named(name);
    if (!event)
        return COUNTER_NO_EVENT;
    snprintf(facts->description, sizeof facts->description, "%s", event->description);
    snprintf(facts->units, sizeof facts->units, "%s", event->units);
    return COUNTER_OK;
}

static void list(event_visitor *visit, void *context)
{
    size_t count = works() ? IO_EVENTS : 0;
    for (size_t i = 0; i < count; i++)
        visit(io_events[i].name, context);
}

static int locate(const char *name, const struct counter_options *options,
                  struct file_counter *counter)
{
    const struct io_event *event = event_named(name);
    if (!event)
        return COUNTER_NO_EVENT;
    /* A process's file includes all its threads, and the children that it has waited for. */
    bool is_process = options->inherit || options->granularity == GRANULARITY_PROCESS;
    pid_t id = options->attach;
    if (!id)
        snprintf(counter->path, sizeof counter->path, "%s",
                 is_process ? "/proc/self/io" : thread_file);
    else if (is_process)
        snprintf(counter->path, sizeof counter->path, "/proc/%d/io", id);
    else
        snprintf(counter->path, sizeof counter->path, "/proc/%d/task/%d/io", id, id);
    snprintf(counter->key, sizeof counter->key, "%s:", name);
    counter->own = id ? OWN_NOTHING : event->own;
    return COUNTER_OK;
}

const struct component io_component = {
    .name = "io",
    .describe = describe,
    .find = find,
    .list = list,
    .locate = locate,
    FILE_GROUP_FUNCTIONS,
};
