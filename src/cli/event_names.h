/* The events that `stat` and `record` are given with -e. These run under a heap's guard, and fail
 * with what is wrong and what to try. */
#pragma once

#include "base/memory.h"
#include "counters/events.h"

struct named_event {
    const struct counter_event *event;
    uint64_t period; /* after '@', or 0 */
};

typedef ARRAY(struct named_event) event_array;

typedef ARRAY(const char *) name_array;

/* Appends those of "a,b@1000" that are not there yet. Each can be counted on this machine.
 * Software-defined events exist only in the program, so they are not looked up: it appends their
 * names to `sde_names`. */
void events_resolve(const char *list, event_array *events, name_array *sde_names);

_Noreturn void event_refuse(const struct counter_event *event, int status);

/* Whether it counts the whole machine, whoever asks. */
bool event_is_machine_wide(const struct counter_event *event);
