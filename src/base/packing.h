/* Packs numbers into bytes, small ones tightly, for what the analysis's workers tell each other.
 * Unpacking trusts its input, so this is not for files. */
#pragma once

#include "base/memory.h"

#include <string.h>

typedef ARRAY(uint8_t) packet;

struct unpacker {
    const uint8_t *at, *end;
};

static inline struct unpacker unpacker_of(const packet *bytes)
{
    return (struct unpacker){bytes->at, bytes->count ? bytes->at + bytes->count : bytes->at};
}

static inline bool unpack_more(const struct unpacker *in)
{
    return in->at != in->end;
}

static inline void pack(packet *out, uint64_t value)
{
    RESERVE(*out, out->count + 10);
    uint8_t *at = out->at + out->count;
    for (; value >= 128; value >>= 7)
        *at++ = value | 128;
    *at++ = value;
    out->count = at - out->at;
}

static inline uint64_t unpack(struct unpacker *in)
{
    const uint8_t *at = in->at;
    uint64_t value = *at & 127;
    for (unsigned shift = 7; *at++ & 128; shift += 7)
        value |= (uint64_t)(*at & 127) << shift;
    in->at = at;
    return value;
}

/* A signed number as an unsigned one that is small if it is near zero, and back. */
static inline uint64_t folded(int64_t value)
{
    return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

static inline int64_t unfolded(uint64_t value)
{
    return (int64_t)(value >> 1 ^ -(value & 1));
}

static inline void pack_signed(packet *out, int64_t value)
{
    pack(out, folded(value));
}

static inline int64_t unpack_signed(struct unpacker *in)
{
    return unfolded(unpack(in));
}

static inline void pack_bytes(packet *out, const void *bytes, size_t size)
{
    if (!size)
        return;
    RESERVE(*out, out->count + size);
    memcpy(out->at + out->count, bytes, size);
    out->count += size;
}

static inline void unpack_bytes(struct unpacker *in, void *bytes, size_t size)
{
    if (!size)
        return;
    memcpy(bytes, in->at, size);
    in->at += size;
}

static inline void pack_real(packet *out, double value)
{
    pack_bytes(out, &value, sizeof value);
}

static inline double unpack_real(struct unpacker *in)
{
    double value;
    unpack_bytes(in, &value, sizeof value);
    return value;
}

static inline void pack_text(packet *out, const char *text)
{
    pack_bytes(out, text, strlen(text) + 1);
}

/* The text lives as long as the packet. */
static inline const char *unpack_text(struct unpacker *in)
{
    const char *text = (const char *)in->at;
    in->at += strlen(text) + 1;
    return text;
}
