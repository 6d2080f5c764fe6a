#include "cli/stat.h"
#include "counters/ratios.h"
#include "report/json_text.h"
#include "report/words.h"

#include <string.h>

struct figure {
    const struct ratio *ratio;
    double value;
};

typedef ARRAY(struct figure) figure_array;

static figure_array figures_of(const struct tally *tally)
{
    const char *names[STAT_MOST_EVENTS];
    for (size_t i = 0; i < tally->count; i++)
        names[i] = tally->entries[i].name;
    figure_array figures = {0};
    for (const struct ratio *ratio = ratios; ratio->name; ratio++) {
        struct operands at;
        if (ratio_find_operands(ratio, names, tally->count, &at) &&
            tally->entries[at.below].value > 0)
            PUSH(figures,
                 (struct figure){ratio, ratio->factor * (double)tally->entries[at.above].value /
                                            (double)tally->entries[at.below].value});
    }
    return figures;
}

/* A move to another kind of core leaves a gap of some microseconds. */
static bool is_estimate(const struct tally *tally)
{
    return tally->missed_share > 0.01;
}

static const char *remark_on(const struct tally_entry *entry, double seconds)
{
    double value = (double)entry->value;
    if (strcmp(entry->units, "ns") == 0)
        return heap_printf("%s, %.2f CPUs", words_seconds(value / 1e9), value / 1e9 / seconds);
    if (strcmp(entry->units, "uJ") == 0 && !entry->is_level)
        return heap_printf("%.1f W, whoever used it", value / 1e6 / seconds);
    return entry->is_machine_wide ? "of the whole machine" : entry->is_level ? "at the end" : "";
}

static void print_line(FILE *out, const char *value, const char *units, const char *name,
                       const char *remark)
{
    fprintf(out, "%19s %-5s  %-*s%s\n", value, units, *remark ? 22 : 0,
            *remark ? heap_printf("%s  ", name) : name, remark);
}

void tally_print(FILE *out, const struct tally *tally, const char *whose)
{
    fprintf(out, "%s, %s\n", whose, words_seconds(tally->seconds));
    for (const struct tally_entry *entry = tally->entries; entry < tally->entries + tally->count;
         entry++)
        print_line(out, words_number((double)entry->value + entry->real_part),
                   words_plain(entry->units), words_plain(entry->name),
                   remark_on(entry, tally->seconds));
    figure_array figures = figures_of(tally);
    EACH (figure, figures)
        print_line(out, words_value(UNIT_READING, figure->value), "", figure->ratio->name,
                   figure->ratio->meaning);
    if (tally->lacks_kernel)
        fputs("Events in the kernel are left out: they need kernel.perf_event_paranoid at 1 or "
              "less.\n",
              out);
    if (tally->missed_share >= 1)
        fputs("Some hardware events never got a counter, so their values are too low.\n", out);
    else if (is_estimate(tally))
        fprintf(out, "Some hardware events counted for only %s of the time, and are scaled up.\n",
                words_share(1 - tally->missed_share, 1));
}

void tally_print_json(FILE *out, void *context)
{
    const struct tally *tally = context;
    json_t *events = json_object(), *derived = json_object();
    for (const struct tally_entry *entry = tally->entries; entry < tally->entries + tally->count;
         entry++)
        json_object_set_new(events, entry->name,
                            entry->real_part == 0
                                ? json_integer(entry->value)
                                : json_real((double)entry->value + entry->real_part));
    figure_array figures = figures_of(tally);
    EACH (figure, figures)
        json_object_set_new(derived, figure->ratio->name, json_real(figure->value));
    json_t *all =
        json_pack("{si sf sb sb so so}", "ranks", (int)tally->ranks, "seconds", tally->seconds,
                  "multiplexed", (int)is_estimate(tally), "user_mode_only",
                  (int)tally->lacks_kernel, "events", events, "derived", derived);
    json_dumpf(all, out, JSON_INDENT(1));
    fputc('\n', out);
    json_decref(all);
}
