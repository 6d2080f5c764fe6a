/* What `nacre record -e` has the recorder count. The command resolves the names, so that the
 * recorder needs only numbers, and the plan travels to it as one plain word. */
#pragma once

#include "counters/file_counter.h"
#include "counters/perf_encoding.h"

enum { PLAN_COUNTERS = 16, PLAN_SOURCES = 24 };

/* When a source is read, and so what its growth is charged to. */
enum source_trigger {
    ON_OVERFLOW,
    ON_SAMPLES,
    ON_SAMPLES_AND_CALLS, /* also at the end of each long call, which samples do not hit */
};

/* A counter is a weighted sum of sources. All that is unused must be zero. */
struct counter_plan {
    uint32_t counter_count, source_count;
    struct planned_counter {
        char name[128], units[16], description[80];
    } counters[PLAN_COUNTERS];
    struct planned_source {
        uint32_t counter;
        int32_t factor;
        enum source_trigger trigger;
        uint16_t is_machine_wide;
        uint16_t is_of_one_core_kind; /* other sources count while it does not */
        uint64_t period;              /* of overflows; 0 lets the kernel find one */
        struct perf_encoding perf;
        struct file_counter file; /* if it has a path */
    } sources[PLAN_SOURCES];
};

/* False if the text has no room for it. */
bool plan_write(const struct counter_plan *plan, char *text, size_t size);

/* Fills in a plan that is all zeros. False if the text is not one of plan_write's. */
bool plan_read(const char *text, struct counter_plan *plan);
