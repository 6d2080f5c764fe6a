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
