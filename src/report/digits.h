/* Text and numbers for tables of millions of lines, where printf would take most of the time. */
#pragma once

#include "base/packing.h"

/* Without its terminating zero. */
static inline void append_text(packet *out, const char *text)
{
    pack_bytes(out, text, strlen(text));
}

/* As "%" PRIu64 does. */
void append_whole(packet *out, uint64_t number);

/* As "%.9f" does, for less than 2^64 seconds. */
void append_seconds(packet *out, double seconds);
