/* The vendors' event names, from libpfm4. Loading it takes longer than all else that a program does
 * with counters, so that waits for the first call here. Without it no name is known. */
#pragma once

#include "counters/perf_encoding.h"

int libpfm_encode(const char *name, struct perf_encoding *encoding, struct event_facts *facts);

/* Visits the events of this processor; for one that needs a unit mask, each of its masks. */
void libpfm_list(event_visitor *visit, void *context);
void libpfm_list_masks(const char *name, event_visitor *visit, void *context);

/* Adds this processor's PMUs, their counters and libpfm4's version. Returns NULL, or what is wrong
 * and the remedy. */
const char *libpfm_describe(struct component_info *info);
