/* Names come from other people's programs and runs, and must not steer a terminal. */
#pragma once

#include <stddef.h>

/* The bytes of the control character that starts here, in UTF-8; or 0. */
static inline size_t control_length(const char *text)
{
    const unsigned char *c = (const unsigned char *)text;
    return c[0] == 0xc2 && c[1] >= 0x80 && c[1] < 0xa0 ? 2 : *c < ' ' || *c == 0x7f;
}

/* Puts a question mark in the place of each. */
static inline char *make_plain(char *text)
{
    char *to = text;
    for (const char *from = text; *from; to++) {
        size_t length = control_length(from);
        *to = length ? '?' : *from;
        from += length ?: 1;
    }
    *to = 0;
    return text;
}
