/* Names are bytes, and JSON is Unicode. */
#pragma once

#include "base/memory.h"

#include <jansson.h>

static inline json_t *text(const char *bytes)
{
    json_t *string = json_string(bytes);
    if (string)
        return string;
    char *ascii = heap_printf("%s", bytes);
    for (char *c = ascii; *c; c++)
        if (*c & 0x80)
            *c = '?';
    return json_string(ascii);
}

/* Prints a whole document, and frees it. */
static inline void json_print(FILE *out, json_t *value)
{
    if (!value)
        fail(OUT_OF_MEMORY);
    json_dumpf(value, out, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    json_decref(value);
    fputc('\n', out);
}
