/* PAPI's preset events, each resolved to native events when it is first asked for. */
#pragma once

#include "counters/events.h"

/* NULL if there is no such preset. */
const struct counter_event *preset_at(size_t index);
const struct counter_event *preset_find(const char *name);
