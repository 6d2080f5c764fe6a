/* A hybrid processor has a PMU for each kind of core, and a perf event counts on one of them. So a
 * generic event is opened once for each kind, and the counts are added. */
#pragma once

#include "counters/perf_encoding.h"

enum { MOST_CORE_KINDS = 3 };

/* 1 unless the processor is hybrid. */
size_t core_kind_count(void);

/* Whether every kind of core has the event under the same number. */
bool core_kinds_share(const struct perf_encoding *encoding);

/* False for a vendor's event on a hybrid processor. */
bool core_kinds_all_count(const struct counter_event *event);

/* A shared event as one kind counts it. Kind 0 takes any event, and leaves it as it is. */
struct perf_encoding core_kind_encoding(struct perf_encoding encoding, size_t kind);
