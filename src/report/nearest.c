#include "report/nearest.h"

#include "report/ratios.h"

#include <ctype.h>

enum { MOST_SUGGESTED = 3, LONGEST_COMPARED = 100 };

struct suggestion {
    const char *name;
    size_t edits, length;
};

/* The fewest edits that make `wanted` a part of the name, in any letter case. */
static size_t edits_into(const char *wanted, size_t length, const char *name)
{
    size_t column[LONGEST_COMPARED + 1], best = length;
    for (size_t i = 0; i <= length; i++)
        column[i] = i;
    for (; *name; name++) {
        size_t diagonal = 0;
        for (size_t i = 1; i <= length; i++) {
            bool differs = tolower((unsigned char)wanted[i - 1]) != tolower((unsigned char)*name);
            size_t edits = smaller(diagonal + differs, smaller(column[i], column[i - 1]) + 1);
            diagonal = column[i];
            column[i] = edits;
        }
        best = smaller(best, column[length]);
    }
    return best;
}

static int by_nearness(const void *left, const void *right)
{
    const struct suggestion *a = left, *b = right;
    return a->edits != b->edits     ? COMPARE(a->edits, b->edits)
           : a->length != b->length ? COMPARE(a->length, b->length)
                                    : strcmp(a->name, b->name);
}

const char *words_nearest(const char *wanted, const char *const *names, size_t count)
{
    size_t length = strnlen(wanted, LONGEST_COMPARED);
    ARRAY(struct suggestion) near = {0};
    for (size_t i = 0; i < count; i++) {
        size_t edits = edits_into(wanted, length, names[i]);
        if (*names[i] && 3 * edits <= length)
            PUSH(near, (struct suggestion){names[i], edits, strlen(names[i])});
    }
    SORT(near, by_nearness);
    const char *words = !near.count       ? ""
                        : near.count == 1 ? "; the nearest is"
                                          : "; the nearest are";
    for (size_t i = 0; i < near.count && i < MOST_SUGGESTED; i++)
        words = heap_printf("%s%s '%s'", words, i ? "," : "", near.at[i].name);
    RELEASE(near);
    return words;
}

enum metric metric_required(const struct trace *trace, const char *name)
{
    enum metric metric = metric_named(trace, name);
    if (metric != METRIC_NONE)
        return metric;
    struct run_ratio found = run_ratio_named(trace, name);
    if (found.ratio)
        fail("%s is a ratio, and ratios do not add up as this needs; use its counters, %s and %s, "
             "or see it with 'nacre report --metric'",
             found.ratio->name, metric_of_trace(trace, found.above).name,
             metric_of_trace(trace, found.below).name);
    const char **names = NEW(const char *, metrics_end(trace));
    for (size_t id = 0; id < metrics_end(trace); id++)
        names[id] = id == METRIC_NONE ? "" : metric_of_trace(trace, id).name;
    fail("%s has no metric '%s'%s; try 'nacre report --metric list'", trace->source, name,
         words_nearest(name, names, metrics_end(trace)));
}
