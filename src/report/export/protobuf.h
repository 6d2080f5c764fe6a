/* Appends the fields of Protocol Buffers' messages to a packet, whose numbers are their varints. */
#pragma once

#include "base/packing.h"

enum wire_type { WIRE_NUMBER, WIRE_EIGHT_BYTES, WIRE_SIZED };

static inline void field_start(packet *out, unsigned field, enum wire_type type)
{
    pack(out, field << 3 | type);
}

static inline void field_number(packet *out, unsigned field, uint64_t value)
{
    field_start(out, field, WIRE_NUMBER);
    pack(out, value);
}

/* A double or a fixed64. */
static inline void field_eight_bytes(packet *out, unsigned field, const void *value)
{
    field_start(out, field, WIRE_EIGHT_BYTES);
    pack_bytes(out, value, 8);
}

static inline void field_text(packet *out, unsigned field, const char *text)
{
    field_start(out, field, WIRE_SIZED);
    pack(out, strlen(text));
    pack_bytes(out, text, strlen(text));
}

/* Starts a message or a packed list. Returns what field_close needs. */
static inline size_t field_open(packet *out, unsigned field)
{
    field_start(out, field, WIRE_SIZED);
    pack(out, 0);
    return out->count;
}

/* The size has got one byte, so a long body moves up. */
static inline void field_close(packet *out, size_t start)
{
    size_t size = out->count - start, extra = 0;
    for (size_t rest = size >> 7; rest; rest >>= 7)
        extra++;
    if (!extra) {
        out->at[start - 1] = size;
        return;
    }
    RESERVE(*out, out->count + extra + 10);
    memmove(out->at + start + extra, out->at + start, size);
    out->count = start - 1;
    pack(out, size);
    out->count += size;
}
