#include "launch/settings.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *settings_write(const struct settings *settings, char text[SETTINGS_TEXT_BYTES])
{
    if (memcmp(settings, &(struct settings){0}, sizeof *settings) == 0)
        return NULL;
    int length = snprintf(text, SETTINGS_TEXT_BYTES, "%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64,
                          settings->size_limit_bytes, settings->period_ns,
                          settings->start_realtime_ns, settings->profile_only);
    if (settings->counters)
        snprintf(text + length, SETTINGS_TEXT_BYTES - length, ":%s", settings->counters);
    return text;
}

static uint64_t next_number(const char **text)
{
    char *end;
    uint64_t number = strtoull(*text, &end, 10);
    *text = end + (*end == ',');
    return number;
}

struct settings settings_read(const char *text)
{
    struct settings settings = {0};
    if (text) {
        settings.size_limit_bytes = next_number(&text);
        settings.period_ns = next_number(&text);
        settings.start_realtime_ns = next_number(&text);
        settings.profile_only = next_number(&text);
        settings.counters = *text == ':' ? text + 1 : NULL;
    }
    return settings;
}
