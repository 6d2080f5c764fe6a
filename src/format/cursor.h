/* All parsing of a log goes through this cursor. A read past the end gives zero and sets `failed`,
 * so a caller checks once a record. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const uint8_t *at, *end;
    bool failed;
};

static inline uint64_t cursor_number(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
        uint8_t byte = *cursor->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->failed = true;
    return 0;
}

/* A number that must be less than `bound`. */
static inline uint64_t cursor_below(struct cursor *cursor, uint64_t bound)
{
    uint64_t value = cursor_number(cursor);
    if (value < bound)
        return value;
    cursor->failed = true;
    return 0;
}

/* The result points into the cursor's bytes. */
static inline const char *cursor_string(struct cursor *cursor)
{
    const char *text = (const char *)cursor->at;
    const uint8_t *zero = memchr(text, 0, cursor->end - cursor->at);
    if (!zero) {
        cursor->failed = true;
        return "";
    }
    cursor->at = zero + 1;
    return text;
}
