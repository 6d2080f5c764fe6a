/* From the name of a perf event to the numbers that the kernel takes. The kernel's generic events
 * are known here; the vendors' come from libpfm4, which is loaded when one is asked for. */
#pragma once

#include "counters/component.h"

struct perf_encoding {
    uint64_t type, config, config1, config2;
    uint64_t domain; /* what the name or the event's nature fixes, or 0 */
    uint64_t precise, exclude_guest, exclude_host;
};

/* `facts` may be NULL. */
int perf_encode(const char *name, struct perf_encoding *encoding, struct event_facts *facts);

/* Visits the generic events, whether or not they can be counted. */
void perf_list_generic(event_visitor *visit, void *context);

/* Whether the processor's own counters can be used. */
bool perf_has_hardware(void);
