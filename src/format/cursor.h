/* The bounds-checked reader through which logs, unwind tables and code are parsed. A read past
 * the end gives zero and marks the cursor as failed for good, so a parser checks once, when it is
 * done. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const uint8_t *at, *end;
    bool failed;
};

static inline struct cursor cursor_over(const void *start, size_t size)
{
    return (struct cursor){start, (const uint8_t *)start + size, false};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return cursor->end - cursor->at;
}

static inline void cursor_fail(struct cursor *cursor)
{
    cursor->at = cursor->end;
    cursor->failed = true;
}

static inline bool cursor_skip(struct cursor *cursor, uint64_t size)
{
    if (size > cursor_left(cursor))
        cursor_fail(cursor);
    else
        cursor->at += size;
    return !cursor->failed;
}

/* What is left of a cursor from an offset on. */
static inline struct cursor cursor_from(struct cursor whole, uint64_t offset)
{
    cursor_skip(&whole, offset);
    return whole;
}

/* Splits off the next bytes as a cursor of their own. */
static inline struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
    const uint8_t *start = cursor->at;
    if (!cursor_skip(cursor, size))
        return *cursor;
    return cursor_over(start, size);
}

/* Little-endian, of 0 to 8 bytes. */
static inline uint64_t cursor_unsigned(struct cursor *cursor, unsigned size)
{
    const uint8_t *bytes = cursor->at;
    uint64_t value = 0;
    if (cursor_skip(cursor, size))
        for (unsigned i = 0; i < size; i++)
            value |= (uint64_t)bytes[i] << 8 * i;
    return value;
}

static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
    if (bits == 0 || bits >= 64)
        return (int64_t)value;
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static inline int64_t cursor_signed(struct cursor *cursor, unsigned size)
{
    return sign_extend(cursor_unsigned(cursor, size), 8 * size);
}

static inline uint8_t cursor_byte(struct cursor *cursor)
{
    return cursor_unsigned(cursor, 1);
}

/* An unsigned LEB128. */
static inline uint64_t cursor_number(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
        uint8_t byte = *cursor->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor_fail(cursor);
    return 0;
}

/* A number that must be less than `bound`. */
static inline uint64_t cursor_below(struct cursor *cursor, uint64_t bound)
{
    uint64_t value = cursor_number(cursor);
    if (value < bound)
        return value;
    cursor_fail(cursor);
    return 0;
}

/* The result points into the cursor's bytes. */
static inline const char *cursor_string(struct cursor *cursor)
{
    const char *text = (const char *)cursor->at;
    const uint8_t *zero = memchr(text, 0, cursor->end - cursor->at);
    if (!zero) {
        cursor_fail(cursor);
        return "";
    }
    cursor->at = zero + 1;
    return text;
}

static inline int64_t cursor_sleb(struct cursor *cursor)
{
    const uint8_t *start = cursor->at;
    uint64_t value = cursor_number(cursor);
    return sign_extend(value, 7 * (unsigned)(cursor->at - start));
}

static inline uint64_t cursor_leb128(struct cursor *cursor, bool is_signed)
{
    return is_signed ? (uint64_t)cursor_sleb(cursor) : cursor_number(cursor);
}

/* Bytes that are preceded by their number. */
static inline struct cursor cursor_block(struct cursor *cursor)
{
    return cursor_take(cursor, cursor_number(cursor));
}
