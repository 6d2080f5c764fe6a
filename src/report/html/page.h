/* One self-contained HTML page: the viewer's code, and a call tree with metrics. A run's page also
 * has its verdict and timeline. viewer/src/data.js reads what is written here. */
#pragma once

#include "analysis/profile.h"

#include <stdio.h>

struct page_metric {
    struct metric_facts facts; /* its parent is among the page's, or METRIC_NONE */
    const char *unit;          /* of a counter's readings, or NULL */
};

struct page_location {
    uint32_t process, thread;
    const char *process_name, *host;
    bool is_helper;
};

/* A row of a comparison's first view, in words. */
struct page_change {
    uint32_t path;
    const char *table; /* the heading; a table's rows are together */
    const char *what, *where, *change, *percent, *before, *after;
    double size; /* signed, for its bar */
};

struct page_comparison {
    const char *runs[2], *verdict, *columns[3];
    ARRAY(struct page_change) changes;
    ARRAY(const char *) notes;
};

struct page {
    const char *title;
    const struct call_tree *tree;
    ARRAY(struct page_metric) metrics;
    uint32_t first_metric;  /* the one that is selected at first */
    const char *first_view; /* as in the URL, such as "view=explore&mode=flat"; or NULL */
    ARRAY(struct page_location) locations;
    ARRAY(struct row) rows; /* by location. Values may be negative, and are then coloured apart. */
    const char *source_run; /* whose hashes admit source files; NULL for no source */

    /* The page opens on one of these: a run's verdict, or else a comparison. */
    const struct profile *profile;
    const struct page_comparison *comparison;
};

/* The timeline is there if the profile has a chronicle. */
struct page page_of_profile(const struct profile *profile);

/* Writes the file whole or not at all, and tells on `log` which source it holds. */
void page_write(const char *path, const struct page *page, FILE *log);

/* What `print` prints, on the heap: for a page's text. */
char *page_capture(void (*print)(FILE *out, const void *context), const void *context);
