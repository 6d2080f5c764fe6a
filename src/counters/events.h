/* Events by name, by code and in order. An event never changes or goes away, and one name always
 * gives the same one.
 *
 * A name is a preset (PAPI_TOT_CYC), "component:::event", or the event alone, for which the
 * components are asked in turn. Unit masks and modifiers follow after colons. */
#pragma once

#include "counters/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Codes are PAPI's: one of these bits and a number. Presets are numbered as in PAPI 7.2. */
#define EVENT_PRESET 0x80000000U
#define EVENT_NATIVE 0x40000000U

/* Values travel as long long; a double travels as its bits. The numbers are PAPI_DATATYPE_*. */
enum value_type { VALUE_INT64, VALUE_UINT64, VALUE_DOUBLE };

enum { EVENT_NAME_MAX = 1024, EVENT_TERMS = 8 };

/* What a component says about one of its events. */
struct event_facts {
    char description[EVENT_NAME_MAX];
    char units[64]; /* empty for a plain count */
    enum value_type type;
    bool instant;    /* a level, which is read as it is, and not as the change since the start */
    bool interrupts; /* the component reports its overflows; those of others are found by a timer */
    bool is_awaited; /* it may appear later, and is found only under its component's name */
    uint64_t key;    /* the component's own */
};

struct counter_event {
    const char *name;       /* as it was looked up, with "component:::" for all but perf_event */
    const char *local_name; /* without that */
    const char *description, *units;
    const char *label; /* a preset's short description; else the name */
    uint32_t code;
    int component;
    enum value_type type;
    bool instant, interrupts, is_awaited;
    uint64_t key;
    /* A preset is a weighted sum of native events, and has no terms where it cannot be counted. */
    size_t term_count;
    struct event_term {
        const struct counter_event *event;
        int factor;
    } terms[EVENT_TERMS];
};

static inline bool event_is_preset(const struct counter_event *event)
{
    return event->code & EVENT_PRESET;
}

/* Finds a known event, whether or not this machine can count it. */
int event_find(const char *name, const struct counter_event **event);
/* One that was awaited when it was found may have got another type since. */
enum value_type event_present_type(const struct counter_event *event);
bool event_is_still_awaited(const struct counter_event *event);
/* NULL if no event has the code. */
const struct counter_event *event_of_code(uint32_t code);
/* COUNTER_OK if the event can be added to an empty set now; else why not. */
int event_check(const struct counter_event *event);

/* All presets, countable or not: the codes are EVENT_PRESET | 0 to this, less one. */
size_t preset_count(void);

/* A component's native events that can be counted; NULL after the last. Each event_first takes in
 * those that have appeared since. */
const struct counter_event *event_first(int component);
const struct counter_event *event_next(const struct counter_event *event);
/* The event with its first unit mask or, given that, with the next. NULL after the last. */
const struct counter_event *event_next_mask(const struct counter_event *event);
