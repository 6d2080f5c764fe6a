#include "report/ratios.h"

#include "report/words.h"

#include <strings.h>

run_ratio_array run_ratios(const struct trace *trace)
{
    const char **names = NEW(const char *, trace->counters.count);
    for (size_t i = 0; i < trace->counters.count; i++)
        names[i] = trace->counters.at[i].kind == COUNTER_GAUGE ? "" : trace->counters.at[i].name;
    run_ratio_array found = {0};
    struct operands at;
    for (const struct ratio *ratio = ratios; ratio->name; ratio++)
        if (ratio_find_operands(ratio, names, trace->counters.count, &at))
            PUSH(found, (struct run_ratio){ratio, METRIC_FIRST_COUNTER + at.above,
                                           METRIC_FIRST_COUNTER + at.below});
    heap_free(names);
    return found;
}

struct run_ratio run_ratio_named(const struct trace *trace, const char *name)
{
    const struct ratio *ratio = ratios;
    while (ratio->name && strcasecmp(ratio->name, name) != 0)
        ratio++;
    if (!ratio->name || metric_named(trace, name) != METRIC_NONE)
        return (struct run_ratio){0};
    run_ratio_array all = run_ratios(trace);
    EACH (found, all)
        if (found->ratio == ratio)
            return *found;
    fail("%s lacks the counters for %s; record with '-e %s,%s'", trace->source, ratio->name,
         ratio->above[0], ratio->below[0]);
}

const char *words_ratio(const struct ratio *ratio, double above, double below)
{
    return below > 0 ? words_value(UNIT_READING, ratio->factor * above / below) : "";
}
