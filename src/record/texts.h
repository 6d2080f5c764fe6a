/* Defines a text in the log at its first use. Safe in a signal handler. */
#pragma once

#include "record/map.h"

/* `known` is the calling thread's own. May return LOG_WRITE_FAILED. */
uint32_t text_number(struct pair_map *known, const char *text);
