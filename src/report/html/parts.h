/* The parts of a page. Bulky ones are packed numbers, and the rest is JSON. */
#pragma once

#include "report/html/page.h"
#include "report/json_text.h"

/* A metric's values: for each path their sum and, unless the page would grow too large, each
 * location's; and then each location's sum. Also marks the paths that have or lead to any. */
packet *values_pack(const struct page *page, bool *is_used);

/* What each process sent to, or waited for, each other. */
packet matrix_pack(const struct profile *profile);

json_t *verdict_json(const struct profile *profile);
json_t *comparison_json(const struct page_comparison *comparison);

/* The functions of the used paths. Appends an account of them, for people, to `account`. */
json_t *source_json(const struct page *page, const bool *is_used, packet *account);

/* Lines, from 1, both included. */
struct line_range {
    uint32_t first, last;
};

struct source_text {
    const char *file;
    ARRAY(char *) lines;
};

/* The definition of a function that holds a line; or that line alone, if none is found. */
struct line_range definition_around(const struct source_text *source, const char *function,
                                    uint32_t line);
