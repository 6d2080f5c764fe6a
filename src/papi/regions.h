/* The high-level interface: what its threads gather, and its file holds at the end. */
#pragma once

#include "papi/library.h"

/* Every reading has these columns, and then one for each event. */
enum { COLUMN_CYCLES, COLUMN_REAL_NS, CLOCK_COLUMNS };

struct column {
    const char *name;                  /* as the user spelt it */
    const struct counter_event *event; /* NULL for a clock */
    enum value_type type;
    bool instant;    /* its value is wanted, and not its change */
    bool is_awaited; /* no reading has found it registered yet, so its type is not known */
};

struct columns {
    size_t count;
    struct column *at;
};

/* The values of a PAPI_hl_read. */
struct reading {
    struct reading *next;
    long long values[];
};

/* One visit. */
struct region {
    struct region *next, *parent;
    struct reading *readings, **end_of_readings;
    const char *name;
    size_t id;
    bool is_open;
    long long values[]; /* while it is open, those at its beginning; then its own */
};

struct region_thread {
    struct region_thread *next;
    struct event_set *events; /* NULL if there are none, or the thread has ended */
    bool is_counting;

    bool lock; /* for what follows: the process may exit while the thread goes on */
    struct region *regions, **end_of_regions, *innermost;
    size_t region_count;
};

/* regions_events.c */

/* Once: chooses from $PAPI_EVENTS, and says which events it has to leave out. */
int columns_choose(struct columns *columns);
/* A stopped set for the columns' events. */
int columns_open(const struct columns *columns, struct event_set **events);

/* regions_file.c */

/* Settles where the file will go, and moves an earlier run's files out of the way. */
int regions_file_prepare(void);
void regions_file_write(const struct columns *columns, struct region_thread *threads);
