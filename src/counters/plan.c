/* The plan's bytes, which are mostly zeros: "@N," is N of those, "%XX" any byte, and a letter or
 * digit itself. */
#include "counters/plan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_plain(unsigned char c)
{
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

bool plan_write(const struct counter_plan *plan, char *text, size_t size)
{
    const unsigned char *at = (const unsigned char *)plan, *end = at + sizeof *plan;
    for (size_t length = 0; at < end;) {
        size_t zeros = 0;
        for (; at < end && !*at; at++)
            zeros++;
        if (zeros)
            length += snprintf(text + length, size - length, "@%zu,", zeros);
        else if (is_plain(*at))
            length += snprintf(text + length, size - length, "%c", *at++);
        else
            length += snprintf(text + length, size - length, "%%%02x", *at++);
        if (length >= size)
            return false;
    }
    return true;
}

#define IS_ENDED(text) (!(text)[sizeof(text) - 1])

static bool is_sound(const struct counter_plan *plan)
{
    bool sound = plan->counter_count <= PLAN_COUNTERS && plan->source_count <= PLAN_SOURCES;
    for (size_t i = 0; sound && i < plan->counter_count; i++) {
        const struct planned_counter *counter = &plan->counters[i];
        sound =
            IS_ENDED(counter->name) && IS_ENDED(counter->units) && IS_ENDED(counter->description);
    }
    for (size_t i = 0; sound && i < plan->source_count; i++) {
        const struct planned_source *source = &plan->sources[i];
        sound = source->counter < plan->counter_count && source->file.own < OWN_KINDS &&
                IS_ENDED(source->file.path) && IS_ENDED(source->file.key);
    }
    return sound;
}

bool plan_read(const char *text, struct counter_plan *plan)
{
    unsigned char *bytes = (unsigned char *)plan;
    size_t count = 0;
    while (*text && count < sizeof *plan) {
        if (*text == '@') {
            char *end;
            size_t zeros = strtoul(text + 1, &end, 10);
            if (*end != ',' || zeros > sizeof *plan)
                return false;
            count += zeros;
            text = end + 1;
        } else if (*text == '%' && text[1] && text[2]) {
            bytes[count++] = strtoul((char[]){text[1], text[2], 0}, NULL, 16);
            text += 3;
        } else {
            bytes[count++] = *text++;
        }
    }
    return count == sizeof *plan && !*text && is_sound(plan);
}
