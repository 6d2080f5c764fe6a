#include "counters/core_kinds.h"

#include "counters/file_counter.h"
#include "counters/perf_open.h"

#include <pthread.h>
#include <stdlib.h>

/* A generic event names its PMU in the upper half of its number; without, it gets cpu_core. */
enum { PMU_SHIFT = 32 };

static uint64_t pmus[MOST_CORE_KINDS];
static size_t count = 1;

static void find_pmus(void)
{
    static const char *const others[MOST_CORE_KINDS - 1] = {
        "/sys/bus/event_source/devices/cpu_atom/type",
        "/sys/bus/event_source/devices/cpu_lowpower/type"};
    for (size_t i = 0; i < MOST_CORE_KINDS - 1; i++) {
        char type[16];
        if (read_first_line(others[i], type, sizeof type))
            pmus[count++] = strtoull(type, NULL, 10);
    }
}

size_t core_kind_count(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_pmus);
    return count;
}

bool core_kinds_share(const struct perf_encoding *encoding)
{
    return (encoding->type == PERF_TYPE_HARDWARE || encoding->type == PERF_TYPE_HW_CACHE) &&
           !(encoding->config >> PMU_SHIFT);
}

bool core_kinds_all_count(const struct counter_event *event)
{
    struct perf_encoding encoding;
    return event->component != PERF_EVENT_COMPONENT || event_is_preset(event) ||
           core_kind_count() == 1 ||
           perf_encode(event->local_name, &encoding, NULL) != COUNTER_OK ||
           !perf_needs_hardware(&encoding) || core_kinds_share(&encoding);
}

struct perf_encoding core_kind_encoding(struct perf_encoding encoding, size_t kind)
{
    encoding.config |= pmus[kind] << PMU_SHIFT;
    return encoding;
}
